//! The safe side of the backend ABI: everything that the author of a Rust backend needs.
//!
//! A backend only fetches. It hands what it finds to its [`Host`] in batches, and the store does
//! the filtering, diffing, validation and health.
//!
//! ```
//! use liveconf_core::backend::{Backend, BoxError, Config, Host, Subscription};
//! use liveconf_core::{Item, Registry, Store, SubscriptionId};
//!
//! struct Greeter(Host);
//!
//! fn open(_config: Config, host: Host) -> Result<Greeter, BoxError> {
//!     Ok(Greeter(host))
//! }
//!
//! impl Backend for Greeter {
//!     fn subscribe(&self, subscriptions: Vec<Subscription>) {
//!         let body = r#"{"spec":{"text":"hello"}}"#;
//!         let batch = self.0.batch();
//!         for Subscription { id, .. } in subscriptions {
//!             batch.put(id, &Item { kind: "greeting", name: "en", body, ..Item::default() });
//!             batch.synced(id);
//!         }
//!         batch.commit();
//!     }
//!
//!     fn unsubscribe(&self, _id: SubscriptionId) {}
//! }
//!
//! // Built as a `cdylib` named `liveconf_plugin_greeter`, this serves `greeter://`.
//! liveconf_core::export_backend!(greeter, open);
//!
//! # fn main() -> Result<(), liveconf_core::Error> {
//! let registry = Registry::new().link(&PLUGIN);
//! let store = Store::builder("greeter://").open(&registry)?;
//! assert!(store.snapshot().get("greeting", "", "en").is_some());
//! # Ok(())
//! # }
//! ```

mod guarded;
mod host;

use std::path::PathBuf;

pub(crate) use guarded::Guarded;
pub use host::{Batch, Host};
pub use log::Level;

use crate::{Selector, SubscriptionId};

/// Any error. Its message must not quote a secret.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// A source of resources.
///
/// Dropping it closes it, and must end its threads. A panic in any method becomes a fault.
pub trait Backend: Send + Sync + 'static {
    /// Starts to mirror each subscription, without waiting for the source.
    ///
    /// Each must in time get either [`Batch::synced`] or a fault that says why not.
    fn subscribe(&self, subscriptions: Vec<Subscription>);

    /// Stops mirroring one subscription.
    fn unsubscribe(&self, id: SubscriptionId);

    /// Runs an action that only this source has, such as a write.
    fn call(&self, action: &str, input: &[u8]) -> Result<Vec<u8>, BoxError> {
        let _ = (action, input);
        Err(NO_ACTIONS.into())
    }
}

pub(crate) const NO_ACTIONS: &str = "this backend has no actions";

/// A request for a set of resources.
#[derive(Clone, Debug)]
pub struct Subscription {
    /// Names the set in batches.
    pub id: SubscriptionId,
    /// What belongs in it. The store drops whatever else a backend sends.
    pub selector: Selector,
}

/// What a backend is opened with. It holds secrets, so it cannot be printed.
#[derive(Clone, Default)]
pub struct Config {
    /// The whole URL, scheme included.
    pub url: String,
    /// Settings that the host gave apart from the URL.
    pub options: Vec<(String, String)>,
    /// Secrets that the host gave.
    pub credentials: Vec<Credential>,
    /// The host reads the first load and closes, so the backend need not watch.
    pub once: bool,
}

/// A named secret.
#[derive(Clone)]
pub struct Credential {
    /// What the secret is for, such as `token`.
    pub name: String,
    /// The secret.
    pub value: Vec<u8>,
    /// The file that it came from. Read it again to follow a rotation.
    pub file: Option<PathBuf>,
}

/// A token or a password, as a file holds it: without the blanks around it or a byte order mark, and
/// in UTF-8 if the mark says UTF-16. Other bytes stay as they are.
pub fn secret_text(saved: &[u8]) -> Vec<u8> {
    match crate::document::decode(saved) {
        Ok(text) => text.trim().into(),
        Err(_) => saved.trim_ascii().into(),
    }
}

impl Config {
    /// The URL between `://` and `?`, with its percent escapes decoded.
    pub fn location(&self) -> Vec<u8> {
        percent_encoding::percent_decode_str(self.split_url().0).collect()
    }

    /// The URL's query parameters, then the options. One that is not `known` is an error.
    pub fn parameters(&self, known: &[&str]) -> Result<Vec<(String, String)>, BoxError> {
        let query = url::form_urlencoded::parse(self.split_url().1.as_bytes()).into_owned();
        let all: Vec<_> = query.chain(self.options.iter().cloned()).collect();
        refuse_unknown("parameter", all.iter().map(|(name, _)| name), known)?;
        Ok(all)
    }

    /// Fails for a credential that is not `known`, since a default would quietly take its place.
    pub fn check_credentials(&self, known: &[&str]) -> Result<(), BoxError> {
        refuse_unknown("credential", self.credentials.iter().map(|it| &it.name), known)
    }

    /// The credential with this name.
    pub fn credential(&self, name: &str) -> Option<&Credential> {
        self.credentials.iter().rfind(|credential| credential.name == name)
    }

    fn split_url(&self) -> (&str, &str) {
        let rest = self.url.split_once("://").map_or("", |(_, rest)| rest);
        rest.split_once('?').unwrap_or((rest, ""))
    }
}

fn refuse_unknown<'a>(
    what: &str,
    mut names: impl Iterator<Item = &'a String>,
    known: &[&str],
) -> Result<(), BoxError> {
    let Some(name) = names.find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
    Err(format!("unknown {what} {name:?}; the known ones are: {}", known.join(", ")).into())
}
