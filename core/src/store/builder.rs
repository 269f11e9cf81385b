//! Describes a store and opens it.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::checks::Checks;
use super::mirror::Logger;
use super::{Attached, Inspection, Mirror, Store};
use crate::backend::{Config, Credential};
use crate::plugin::host_table::Connection;
use crate::{Error, Registry, Resource, Selector, SourceUrl};

/// The settings of a store that is not open yet.
///
/// With no kind and no selector, the store asks for every kind, which some sources refuse.
#[derive(Clone)]
#[must_use]
pub struct StoreBuilder {
    url: SourceUrl,
    config: Config,
    /// `None` asks for every kind.
    selectors: Option<Vec<Selector>>,
    group: String,
    version: String,
    checks: Checks,
    logger: Logger,
}

impl StoreBuilder {
    pub(super) fn new(url: SourceUrl) -> Self {
        Self {
            config: Config { url: url.expose().into(), ..Config::default() },
            url,
            selectors: None,
            group: String::new(),
            version: String::new(),
            checks: Checks::default(),
            logger: Arc::new(|record| {
                if record.level() <= log::max_level() {
                    log::logger().log(record);
                }
            }),
        }
    }

    pub(crate) fn scheme(&self) -> &str {
        self.url.scheme()
    }

    /// Mirrors a kind. Resources of kinds that nobody asked for are ignored.
    pub fn kind(self, kind: impl Into<String>) -> Self {
        self.select([Selector::kind(kind)])
    }

    /// Mirrors a kind, and stays unsynced while the source does not define it.
    pub fn critical_kind(self, kind: impl Into<String>) -> Self {
        self.select([Selector::kind(kind).critical()])
    }

    /// Mirrors what each selector covers. Give none to open a store that subscribes later.
    pub fn select(mut self, selectors: impl IntoIterator<Item = Selector>) -> Self {
        self.selectors.get_or_insert_default().extend(selectors);
        self
    }

    /// Narrows every subscription that names no API group to this one.
    pub fn group(self, group: impl Into<String>) -> Self {
        Self { group: group.into(), ..self }
    }

    /// Narrows every subscription that names no API version to `version` or `group/version`.
    pub fn api_version(self, api_version: &str) -> Self {
        match api_version.split_once('/') {
            Some((group, version)) => Self { group: group.into(), version: version.into(), ..self },
            None => Self { version: api_version.into(), ..self },
        }
    }

    /// Says that only the first load will be read, which spares the backend setting up watches.
    pub fn once(mut self) -> Self {
        self.config.once = true;
        self
    }

    /// Gives the backend a setting, as a URL parameter would.
    pub fn option(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.config.options.push((name.into(), value.into()));
        self
    }

    /// Gives the backend a secret.
    pub fn credential(mut self, name: impl Into<String>, value: impl Into<Vec<u8>>) -> Self {
        let credential = Credential { name: name.into(), value: value.into(), file: None };
        self.config.credentials.push(credential);
        self
    }

    /// Gives the backend the secret in a file, and the file's path so that it can follow rotation.
    pub fn credential_file(mut self, name: impl Into<String>, file: impl Into<PathBuf>) -> Self {
        let credential =
            Credential { name: name.into(), value: Vec::new(), file: Some(file.into()) };
        self.config.credentials.push(credential);
        self
    }

    /// Mirrors a kind and decodes each `spec` as a `T`, once per change, for [`Resource::spec`].
    ///
    /// An update that does not decode is a fault, and the last valid version stays. A missing
    /// `spec` reads as an empty one.
    pub fn typed<T: DeserializeOwned + Send + Sync + 'static>(self, kind: &str) -> Self {
        self.typed_with(kind, |_: &T| Ok::<(), &str>(()))
    }

    /// As [`typed`](Self::typed), and an update must also pass `validate`.
    pub fn typed_with<T: DeserializeOwned + Send + Sync + 'static, E: Display>(
        mut self,
        kind: &str,
        validate: impl Fn(&T) -> Result<(), E> + Send + Sync + 'static,
    ) -> Self {
        self.checks.add_typed(kind, validate);
        self
    }

    /// Checks every new version of every resource. One that fails is a fault, and the last valid
    /// version stays.
    ///
    /// Validators run on the backend's threads, several at once.
    pub fn validator<E: Display>(
        mut self,
        validate: impl Fn(&Resource) -> Result<(), E> + Send + Sync + 'static,
    ) -> Self {
        self.checks.add_validator(validate);
        self
    }

    /// Shows every new version of every resource to `inspect`, which can attach a typed spec, warn
    /// about fields, or refuse it. Inspectors run before validators, and on the same threads.
    pub fn inspector(mut self, inspect: impl Fn(&mut Inspection) + Send + Sync + 'static) -> Self {
        self.checks.inspectors.push(Arc::new(inspect));
        self
    }

    /// Mirrors a kind unless a selector covers some of it, as [`typed`](Self::typed) does.
    pub fn ensure_kind(mut self, kind: impl Into<String>) -> Self {
        self.checks.needed_kinds.insert(kind.into());
        self
    }

    /// Takes the store's log records, which otherwise go to the `log` crate.
    ///
    /// Faults are logged under the target `liveconf::fault`, and all else under `liveconf`.
    pub fn logger(self, logger: impl Fn(&log::Record) + Send + Sync + 'static) -> Self {
        Self { logger: Arc::new(logger), ..self }
    }

    /// Opens the backend and subscribes. It does not wait for data.
    pub fn open(mut self, registry: &Registry) -> Result<Store, Error> {
        let open = registry.opener(self.url.scheme())?;
        self.config.credentials.iter_mut().try_for_each(read_file)?;
        let selectors = first_selectors(self.selectors, &self.checks);

        let defaults = Selector { group: self.group, version: self.version, ..Selector::all() };
        let mirror = Arc::new(Mirror::new(self.url, defaults, self.checks, self.logger));
        let connection = Connection::new(mirror.clone());
        let backend = open(self.config, connection.host()).map_err(|cause| Error::Open {
            url: mirror.url.to_string(),
            cause: mirror.url.redact(cause),
        })?;

        let attached = Some(Attached { backend, _connection: connection }).into();
        let store = Store { mirror, attached, control: ().into() };
        if !selectors.is_empty() {
            store.subscribe_all(selectors)?;
        }
        Ok(store)
    }
}

fn read_file(Credential { name, value, file }: &mut Credential) -> Result<(), Error> {
    let Some(path) = file else { return Ok(()) };
    let fail = |cause| Error::Credential { name: name.clone(), path: path.clone(), cause };
    *value = std::fs::read(&path).map_err(fail)?;
    // The host may change its working directory before the file is read again.
    *path = std::path::absolute(&path).map_err(fail)?;
    // A pipe gives its content only once.
    file.take_if(|path| !path.is_file());
    Ok(())
}

/// Adds the needed kinds that no selector covers, and makes one of selectors that say the same.
fn first_selectors(given: Option<Vec<Selector>>, checks: &Checks) -> Vec<Selector> {
    if given.is_none() && checks.needed_kinds.is_empty() {
        return vec![Selector::all()];
    }
    let mut selectors = given.unwrap_or_default();
    for kind in &checks.needed_kinds {
        if !selectors.iter().any(|selector| selector.kind.is_empty() || selector.kind == *kind) {
            selectors.push(Selector::kind(kind));
        }
    }
    selectors.sort_by_key(|selector| !selector.critical);
    selectors.into_iter().unique_by(|selector| selector.clone().critical()).collect()
}
