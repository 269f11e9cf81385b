//! What the URL, the options and the `NOMAD_*` variables say.

use std::time::Duration;

use liveconf_core::backend::{BoxError, Config};
use liveconf_plugin_support::http::{self, Conventions, Endpoint, HeaderValue};
use liveconf_plugin_support::{Secret, options};

use crate::query::Scope;

const CONVENTIONS: Conventions = Conventions {
    name: "nomad",
    ports: [4646; 2],
    parameters: &[
        "token",
        "token-file",
        "namespace",
        "region",
        "wait",
        "max-connections",
        "reread-rate",
        "page-size",
    ],
    credentials: &["token", "auth"],
    address_variables: &["NOMAD_ADDR"],
    default_address: "127.0.0.1:4646",
    tls_variable: None,
    variables: &[
        ("NOMAD_TOKEN", "token"),
        ("NOMAD_NAMESPACE", "namespace"),
        ("NOMAD_REGION", "region"),
        ("NOMAD_CACERT", "ca-file"),
        ("NOMAD_CAPATH", "ca-path"),
        ("NOMAD_CLIENT_CERT", "cert-file"),
        ("NOMAD_CLIENT_KEY", "key-file"),
        ("NOMAD_TLS_SERVER_NAME", "server-name"),
        ("NOMAD_SKIP_VERIFY", "skip-verify"),
    ],
    anywhere: &["NOMAD_NAMESPACE", "NOMAD_REGION", "NOMAD_CACERT", "NOMAD_CAPATH"],
};
const LONGEST_WAIT: Duration = Duration::from_mins(5);

pub struct Settings {
    pub endpoint: Endpoint,
    pub http: http::Settings,
    pub token: Option<Secret>,
    pub login: Option<HeaderValue>,
    /// The variables for a selector that names none.
    pub prefix: String,
    /// For a selector that names none.
    pub scope: Scope,
    pub wait: Duration,
    pub max_connections: usize,
    /// Requests a second, on average, that one signal may cause.
    pub reread_rate: usize,
    pub page_size: usize,
    pub once: bool,
}

impl Settings {
    pub fn new(
        config: &Config,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, BoxError> {
        let given = CONVENTIONS.read(config, &variable)?;
        let mut settings = Self {
            endpoint: given.endpoint.clone(),
            http: http::Settings::default(),
            token: None,
            login: given.login("NOMAD_HTTP_AUTH"),
            prefix: given.prefix.clone(),
            scope: Scope { namespace: "default".into(), region: String::new() },
            wait: Duration::from_mins(1),
            max_connections: 70,
            reread_rate: 400,
            page_size: 1000,
            once: config.once,
        };
        given.apply(|name, value| settings.set(name, value))?;
        settings.token = config.credential("token").map(Secret::from).or(settings.token);
        settings.http.take_credentials(config);
        settings.max_connections = settings.max_connections.min(settings.http.max_connections);
        Ok(settings)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        match name {
            "token" | "token-file" | "namespace" if value.is_empty() => {}
            "token" => self.token = Some(Secret::fixed(value)),
            "token-file" => self.token = Some(Secret::in_file(value)),
            "namespace" => self.scope.namespace = value.into(),
            "region" => self.scope.region = value.into(),
            "wait" => {
                let wait = options::time_limit(value)?;
                self.wait = wait.clamp(Duration::from_millis(100), LONGEST_WAIT);
            }
            "max-connections" => self.max_connections = options::number(value, 1..=100_000)?,
            "reread-rate" => self.reread_rate = options::number(value, 1..=1_000_000)?,
            "page-size" => self.page_size = options::number(value, 1..=1_000_000)?,
            _ => self.http.set(name, value)?,
        }
        Ok(())
    }

    /// How many plain reads may be in flight.
    pub fn readers(&self) -> usize {
        (self.max_connections / 8).clamp(1, 6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str) -> Result<Settings, BoxError> {
        let variable = |name: &str| match name {
            "NOMAD_ADDR" => Some("https://agent.test:4646".into()),
            "NOMAD_TOKEN" | "NOMAD_HTTP_AUTH" => Some("ambient".into()),
            "NOMAD_REGION" => Some("eu".into()),
            _ => None,
        };
        Settings::new(&Config { url: url.into(), ..Config::default() }, variable)
    }

    #[test]
    fn the_environments_credentials_go_only_to_the_environments_agent() {
        let cases = [
            ("nomad://", "https://agent.test:4646", true, "eu"),
            ("nomad+https://Agent.test/app?region=us", "https://agent.test:4646", true, "us"),
            ("nomad://agent.test", "http://agent.test:4646", false, "eu"),
            ("nomad+https://other.test", "https://other.test:4646", false, "eu"),
            ("nomad+unix:///api.sock", "unix:///api.sock", false, "eu"),
            ("nomad://?env=false", "http://127.0.0.1:4646", false, ""),
        ];
        for (url, endpoint, is_trusted, region) in cases {
            let settings = read(url).unwrap();
            assert_eq!(settings.endpoint.to_string(), endpoint, "{url}");
            assert_eq!([settings.token.is_some(), settings.login.is_some()], [is_trusted; 2]);
            assert_eq!(settings.scope.region, region, "{url}");
        }
    }

    #[test]
    fn an_error_names_the_option() {
        for option in ["wait=soon", "page-size=0", "verify=maybe", "colour=red", "env=2"] {
            let error = read(&format!("nomad://?{option}")).err().unwrap().to_string();
            assert!(error.contains(option.split('=').next().unwrap()), "{error}");
        }
    }
}
