//! What the user has said about a server: in the URL, in options and in the environment.

use std::collections::BTreeMap;

use http::HeaderValue;
use liveconf_core::backend::{BoxError, Config, secret_text};

use super::message::basic_auth;
use super::url::Url;
use super::{Endpoint, Settings};
use crate::options::flag;

/// The parameters that [`Given`] itself acts on.
const PARAMETERS: [&str; 3] = ["address", "prefix", "env"];
/// The credentials of every backend that speaks HTTP.
const CREDENTIALS: [&str; 3] = ["ca", "cert", "key"];

/// The names and defaults that one service's own clients use.
pub struct Conventions {
    /// The scheme of its URLs.
    pub name: &'static str,
    /// A URL's default port, for plain HTTP and for TLS.
    pub ports: [u16; 2],
    /// The backend's own parameters.
    pub parameters: &'static [&'static str],
    /// Its own credentials.
    pub credentials: &'static [&'static str],
    /// The variables that give the address. The first that is set wins.
    pub address_variables: &'static [&'static str],
    /// The address if none does.
    pub default_address: &'static str,
    /// A variable that forces TLS on that address.
    pub tls_variable: Option<&'static str>,
    /// The variables that stand for an option. Of two for one option, the later wins.
    pub variables: &'static [(&'static str, &'static str)],
    /// The variables that apply to any server, and not only to the environment's.
    pub anywhere: &'static [&'static str],
}

/// A backend's URL, options and variables, read by its [`Conventions`].
pub struct Given<'a> {
    /// The server: the URL's host, else the `address` option, else the environment's.
    pub endpoint: Endpoint,
    /// The `prefix` option, else the URL's path.
    pub prefix: String,
    /// The URL's `USER:PASSWORD`.
    pub url_login: Option<Vec<u8>>,
    conventions: &'a Conventions,
    config: &'a Config,
    parameters: BTreeMap<String, String>,
    /// None if it is to be ignored.
    environment: Option<Lookup<'a>>,
    /// The environment's credentials are for one server. Another must not get them, nor pass for it.
    is_ambient: bool,
}

type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Conventions {
    /// Finds the server. It fails for a parameter or a credential that is not known.
    pub fn read<'a>(
        &'a self,
        config: &'a Config,
        environment: Lookup<'a>,
    ) -> Result<Given<'a>, BoxError> {
        config.check_credentials(&[self.credentials, &CREDENTIALS].concat())?;
        let known = [&PARAMETERS[..], self.parameters, &Settings::PARAMETERS].concat();
        let mut parameters: BTreeMap<_, _> = config.parameters(&known)?.into_iter().collect();
        let [address, prefix, env] = PARAMETERS.map(|name| parameters.remove(name));
        let uses_environment = env.map_or(Ok(true), |value| named("env", flag(&value)))?;
        let environment = uses_environment.then_some(environment);

        let Url { address: host, secure, login, path } =
            Url::parse(&config.url, self.name, self.ports)?;
        let ambient = self.ambient_endpoint(secure, environment);
        let endpoint = match (host, address.filter(|it| !it.is_empty())) {
            (Some(_), Some(_)) => return Err("give a host or an address, not both".into()),
            (Some(address), None) => Endpoint { address, secure, base: String::new() },
            (None, Some(address)) => Endpoint::parse(&address, secure)?,
            (None, None) => ambient.clone()?,
        };
        let is_ambient = ambient.is_ok_and(|ambient| {
            ambient.address == endpoint.address && (endpoint.secure || !ambient.secure)
        });
        Ok(Given {
            endpoint,
            prefix: prefix.unwrap_or(path),
            url_login: login,
            conventions: self,
            config,
            parameters,
            environment,
            is_ambient,
        })
    }

    fn ambient_endpoint(
        &self,
        secure: bool,
        environment: Option<Lookup>,
    ) -> Result<Endpoint, String> {
        let find = |name| Some((name, value_of(name, environment)?));
        let forces_tls = self.tls_variable.and_then(find);
        let forces_tls = forces_tls.map_or(Ok(false), |(name, value)| named(name, flag(&value)))?;
        let found = self.address_variables.iter().copied().find_map(find);
        let (name, address) = found.unwrap_or(("address", self.default_address.into()));
        named(name, Endpoint::parse(&address, secure || forces_tls))
    }
}

impl Given<'_> {
    /// A variable that is set, and applies to this server.
    pub fn variable(&self, name: &str) -> Option<String> {
        let applies = self.is_ambient || self.conventions.anywhere.contains(&name);
        value_of(name, self.environment.filter(|_| applies))
    }

    /// Whether a parameter was given.
    pub fn has(&self, parameter: &str) -> bool {
        self.parameters.contains_key(parameter)
    }

    /// Basic auth: from the credential `auth`, else the URL, else a variable.
    pub fn login(&self, variable: &str) -> Option<HeaderValue> {
        let login = self.config.credential("auth").map(|auth| secret_text(&auth.value));
        let login = login.or_else(|| self.url_login.clone());
        login.or_else(|| self.variable(variable).map(Into::into)).as_deref().map(basic_auth)
    }

    /// Passes on each option and its value: the variables, and then the parameters, which win.
    pub fn apply(
        &self,
        mut set: impl FnMut(&str, &str) -> Result<(), String>,
    ) -> Result<(), String> {
        for (source, option) in self.conventions.variables {
            if let Some(value) = self.variable(source) {
                named(source, set(option, &value))?;
            }
        }
        self.parameters.iter().try_for_each(|(name, value)| named(name, set(name, value)))
    }
}

fn value_of(variable: &str, environment: Option<Lookup>) -> Option<String> {
    environment?(variable).filter(|value| !value.is_empty())
}

fn named<T>(source: &str, outcome: Result<T, String>) -> Result<T, String> {
    outcome.map_err(|cause| format!("{source}: {cause}"))
}
