//! What the URL, the options and the `CONSUL_*` variables say.

use std::time::Duration;

use liveconf_core::backend::{BoxError, Config};
use liveconf_plugin_support::http::{self, Conventions, Endpoint, HeaderValue};
use liveconf_plugin_support::{Secret, options};

use crate::query::Params;

const CONVENTIONS: Conventions = Conventions {
    name: "consul",
    ports: [8500, 8501],
    parameters: &[
        "token",
        "token-file",
        "dc",
        "namespace",
        "ns",
        "partition",
        "max-stale",
        "wait",
        "max-connections",
        "reread-rate",
    ],
    credentials: &["token", "auth"],
    address_variables: &["CONSUL_HTTP_ADDR"],
    default_address: "127.0.0.1:8500",
    tls_variable: Some("CONSUL_HTTP_SSL"),
    variables: &[
        ("CONSUL_TOKEN", "token"),
        ("CONSUL_HTTP_TOKEN", "token"),
        ("CONSUL_TOKEN_FILE", "token-file"),
        ("CONSUL_HTTP_TOKEN_FILE", "token-file"),
        ("CONSUL_NAMESPACE", "namespace"),
        ("CONSUL_PARTITION", "partition"),
        ("CONSUL_CACERT", "ca-file"),
        ("CONSUL_CAPATH", "ca-path"),
        ("CONSUL_CLIENT_CERT", "cert-file"),
        ("CONSUL_CLIENT_KEY", "key-file"),
        ("CONSUL_TLS_SERVER_NAME", "server-name"),
        ("CONSUL_HTTP_SSL_VERIFY", "verify"),
    ],
    anywhere: &["CONSUL_NAMESPACE", "CONSUL_PARTITION", "CONSUL_CACERT", "CONSUL_CAPATH"],
};

pub struct Settings {
    pub endpoint: Endpoint,
    pub http: http::Settings,
    pub token: Option<Secret>,
    pub login: Option<HeaderValue>,
    /// The keys for a selector that names none.
    pub prefix: String,
    /// The datacenter, namespace and partition for a selector that names none.
    pub scope: Params,
    /// Zero turns stale reads off.
    pub max_stale: Duration,
    pub wait: Duration,
    pub max_connections: usize,
    /// Requests a second, on average, for queries that have no watch of their own.
    pub reread_rate: usize,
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
            login: given.login("CONSUL_HTTP_AUTH"),
            prefix: given.prefix.clone(),
            scope: Params::default(),
            max_stale: Duration::from_secs(2),
            wait: Duration::from_mins(1),
            max_connections: 150,
            reread_rate: 400,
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
            "token" | "token-file" if value.is_empty() => {}
            "token" => self.token = Some(Secret::fixed(value)),
            "token-file" => self.token = Some(Secret::in_file(value)),
            "dc" => self.scope.set("dc", value),
            "namespace" | "ns" => self.scope.set("ns", value),
            "partition" => self.scope.set("partition", value),
            "max-stale" => self.max_stale = options::duration(value)?,
            "wait" => self.wait = wait(options::duration(value)?),
            "max-connections" => self.max_connections = options::number(value, 1..=100_000)?,
            "reread-rate" => self.reread_rate = options::number(value, 1..=1_000_000)?,
            _ => self.http.set(name, value)?,
        }
        Ok(())
    }

    /// How many plain reads may be in flight.
    pub fn readers(&self) -> usize {
        (self.max_connections / 8).clamp(1, 6)
    }

    /// The connections that watches may not use: the readers', and one for actions.
    pub fn reserved_connections(&self) -> usize {
        self.readers() + usize::from(self.max_connections > 2)
    }
}

/// As Consul takes it: five minutes for none, and ten at most.
fn wait(asked: Duration) -> Duration {
    let asked = if asked.is_zero() { Duration::from_mins(5) } else { asked };
    asked.clamp(Duration::from_millis(100), Duration::from_mins(10))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str) -> Result<Settings, BoxError> {
        let variable = |name: &str| match name {
            "CONSUL_HTTP_ADDR" => Some("https://agent.test:8501".into()),
            "CONSUL_HTTP_TOKEN" => Some("ambient".into()),
            _ => None,
        };
        Settings::new(&Config { url: url.into(), ..Config::default() }, variable)
    }

    #[test]
    fn the_environments_token_goes_only_to_the_environments_agent() {
        let cases = [
            ("consul://", "https://agent.test:8501", Some("ambient")),
            ("consul+https://Agent.test/app", "https://agent.test:8501", Some("ambient")),
            ("consul://?token=own", "https://agent.test:8501", Some("own")),
            ("consul://agent.test:8501", "http://agent.test:8501", None),
            ("consul+https://other.test", "https://other.test:8501", None),
            ("consul://?address=unix:///a.sock", "unix:///a.sock", None),
            ("consul+unix:///a.sock?prefix=app", "unix:///a.sock", None),
            ("consul://?env=false", "http://127.0.0.1:8500", None),
        ];
        for (url, endpoint, token) in cases {
            let settings = read(url).unwrap();
            assert_eq!(settings.endpoint.to_string(), endpoint, "{url}");
            let header = settings.token.map(|token| token.header().unwrap());
            assert_eq!(header.as_ref().map(|it| it.to_str().unwrap()), token, "{url}");
        }
    }

    #[test]
    fn an_error_names_the_option() {
        for option in ["wait=soon", "max-connections=0", "verify=maybe", "colour=red", "env=2"] {
            let error = read(&format!("consul://?{option}")).err().unwrap().to_string();
            assert!(error.contains(option.split('=').next().unwrap()), "{error}");
        }
    }
}
