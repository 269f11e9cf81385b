//! What the URL, the options and the `VAULT_*` variables say.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use liveconf_core::backend::{BoxError, Config, secret_text};
use liveconf_plugin_support::http::{self, Conventions, Endpoint, HeaderValue, header};
use liveconf_plugin_support::options;

use crate::token::{Login, Source, Text};

const CONVENTIONS: Conventions = Conventions {
    name: "vault",
    ports: [8200; 2],
    parameters: &[
        "namespace",
        "token",
        "token-file",
        "renew-token",
        "unwrap-token",
        "k8s-auth-role-name",
        "k8s-service-account-token",
        "k8s-service-account-token-path",
        "k8s-service-mount-path",
        "default-lease-duration",
        "lease-renewal-threshold",
        "user-agent",
        "wrap-ttl",
        "max-connections",
        "max-retries",
        "rate-limit",
        "disable-redirects",
        "proxy",
        "srv-lookup",
    ],
    credentials: &["token", "jwt", "headers"],
    address_variables: &["VAULT_AGENT_ADDR", "VAULT_ADDR"],
    default_address: "https://127.0.0.1:8200",
    tls_variable: None,
    variables: &[
        ("VAULT_NAMESPACE", "namespace"),
        ("VAULT_TOKEN", "token"),
        ("VAULT_RENEW_TOKEN", "renew-token"),
        ("VAULT_UNWRAP_TOKEN", "unwrap-token"),
        ("VAULT_CACERT", "ca-file"),
        ("VAULT_CAPATH", "ca-path"),
        ("VAULT_CLIENT_CERT", "cert-file"),
        ("VAULT_CLIENT_KEY", "key-file"),
        ("VAULT_TLS_SERVER_NAME", "server-name"),
        ("VAULT_K8S_AUTH_ROLE_NAME", "k8s-auth-role-name"),
        ("VAULT_K8S_SERVICE_ACCOUNT_TOKEN", "k8s-service-account-token"),
        ("VAULT_K8S_SERVICE_ACCOUNT_TOKEN_PATH", "k8s-service-account-token-path"),
        ("VAULT_K8S_SERVICE_MOUNT_PATH", "k8s-service-mount-path"),
        ("VAULT_MAX_RETRIES", "max-retries"),
        ("VAULT_CLIENT_TIMEOUT", "timeout"),
        ("VAULT_RATE_LIMIT", "rate-limit"),
        ("VAULT_WRAP_TTL", "wrap-ttl"),
        ("VAULT_DISABLE_REDIRECTS", "disable-redirects"),
        ("VAULT_SKIP_VERIFY", "skip-verify"),
        ("VAULT_HEADERS", "headers"),
        ("VAULT_MFA", "mfa"),
        ("VAULT_HTTP_PROXY", "proxy"),
        ("VAULT_PROXY_ADDR", "proxy"),
        ("VAULT_SRV_LOOKUP", "srv-lookup"),
    ],
    anywhere: &[
        "VAULT_NAMESPACE",
        "VAULT_CACERT",
        "VAULT_CACERT_BYTES",
        "VAULT_CAPATH",
        "VAULT_MAX_RETRIES",
        "VAULT_CLIENT_TIMEOUT",
        "VAULT_RATE_LIMIT",
        "VAULT_HTTP_PROXY",
        "VAULT_PROXY_ADDR",
    ],
};
const DEFAULT_LEASE: Duration = Duration::from_mins(5);

pub struct Settings {
    pub endpoint: Endpoint,
    pub http: http::Settings,
    /// What every request carries.
    pub headers: header::HeaderMap,
    pub wrap_ttl: Option<HeaderValue>,
    /// The secrets for a selector that names none.
    pub prefix: String,
    token: Option<Text>,
    token_file: Option<PathBuf>,
    login: Login,
    renew_token: Option<bool>,
    pub unwrap_token: bool,
    /// The life of whatever states none.
    pub default_lease: Duration,
    /// The share of its life after which something that cannot be renewed is replaced.
    pub threshold: f64,
    pub max_connections: usize,
    pub max_retries: usize,
    /// Requests a second, and how many may go at once.
    pub rate_limit: Option<(f64, u32)>,
    pub disable_redirects: bool,
    /// Asked for, and never done.
    pub srv_lookup: bool,
    pub once: bool,
}

impl Settings {
    pub fn new(
        config: &Config,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, BoxError> {
        let given = CONVENTIONS.read(config, &variable)?;
        if given.url_login.is_some() {
            return Err("Vault takes no user or password in the URL".into());
        }
        let mut settings = Self {
            endpoint: given.endpoint.clone(),
            http: http::Settings::default(),
            headers: header::HeaderMap::new(),
            wrap_ttl: None,
            prefix: given.prefix.clone(),
            token: None,
            token_file: None,
            login: Login::default(),
            renew_token: None,
            unwrap_token: false,
            default_lease: DEFAULT_LEASE,
            threshold: 0.9,
            max_connections: 8,
            max_retries: 2,
            rate_limit: None,
            disable_redirects: false,
            srv_lookup: false,
            once: config.once,
        };
        settings.headers.insert("x-vault-request", HeaderValue::from_static("true"));
        given.apply(|name, value| settings.set(name, value))?;
        if let Some(headers) = config.credential("headers") {
            let json = String::from_utf8_lossy(&secret_text(&headers.value)).into_owned();
            settings.set("headers", &json).map_err(|cause| format!("headers: {cause}"))?;
        }
        let names_authority = given.has("ca-file")
            || given.has("ca-path")
            || given.variable("VAULT_CACERT").is_some();
        if let Some(text) = given.variable("VAULT_CACERT_BYTES").filter(|_| !names_authority) {
            settings.http.trust(text.into());
        }
        let in_home =
            || std::fs::read(Path::new(&given.variable("HOME")?).join(".vault-token")).ok();
        let in_home = || in_home().filter(|text| !secret_text(text).is_empty()).map(Text::Fixed);
        settings.token =
            config.credential("token").map(Text::from).or(settings.token).or_else(in_home);
        settings.login.jwt = config.credential("jwt").map(Text::from).or(settings.login.jwt);
        settings.http.take_credentials(config);
        settings.max_connections = settings.max_connections.min(settings.http.max_connections);
        Ok(settings)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let header = || private_header(value).ok_or("it is not fit for a header");
        match name {
            "namespace" if value.is_empty() => drop(self.headers.remove("x-vault-namespace")),
            _ if value.is_empty() && CONVENTIONS.parameters.contains(&name) => {}
            "namespace" => drop(self.headers.insert("x-vault-namespace", header()?)),
            "user-agent" => drop(self.headers.insert(header::USER_AGENT, header()?)),
            "mfa" => drop(self.headers.insert("x-vault-mfa", header()?)),
            "headers" => {
                let expected = "expected a JSON object of headers, none of them X-Vault-*";
                self.headers.extend(own_headers(value).ok_or(expected)?);
            }
            "srv-lookup" => self.srv_lookup = options::flag(value)?,
            "timeout" if value.parse::<u64>().is_ok() => {
                self.http.set(name, &format!("{value}s"))?
            }
            "wrap-ttl" => self.wrap_ttl = Some(header()?),
            "token" => self.token = Some(Text::Fixed(value.into())),
            "token-file" => self.token_file = Some(value.into()),
            "renew-token" => self.renew_token = Some(options::flag(value)?),
            "disable-redirects" => self.disable_redirects = options::flag(value)?,
            "unwrap-token" => self.unwrap_token = options::flag(value)?,
            "k8s-auth-role-name" => self.login.role = value.into(),
            "k8s-service-account-token" => self.login.jwt = Some(Text::Fixed(value.into())),
            "k8s-service-account-token-path" => self.login.jwt_file = value.into(),
            "k8s-service-mount-path" => self.login.mount = value.trim_matches('/').into(),
            "default-lease-duration" => {
                let lease = options::duration(value)?;
                self.default_lease = if lease.is_zero() { DEFAULT_LEASE } else { lease };
            }
            "lease-renewal-threshold" => {
                let share = value.parse().ok().filter(|share| *share > 0.0 && *share <= 1.0);
                self.threshold = share.ok_or("expected a number above 0 and at most 1")?;
            }
            "max-connections" => self.max_connections = options::number(value, 1..=100_000)?,
            "max-retries" => self.max_retries = options::number(value, 0..=100)?,
            "rate-limit" => {
                self.rate_limit = Some(rate_limit(value).ok_or("expected RATE or RATE:BURST")?)
            }
            _ => self.http.set(name, value)?,
        }
        Ok(())
    }

    pub fn token_source(&self) -> Source<'_> {
        match (&self.token_file, &self.token) {
            (Some(file), _) => Source::Given(Text::File(file.clone())),
            (None, Some(text)) => Source::Given(text.clone()),
            (None, None) if !self.login.role.is_empty() => Source::Login(&self.login),
            (None, None) => Source::Nothing,
        }
    }

    /// Whoever writes a token file is taken to renew its token.
    pub fn renews_token(&self) -> bool {
        !self.once && self.renew_token.unwrap_or(self.token_file.is_none())
    }
}

/// They are for a gateway in front of Vault.
fn own_headers(json: &str) -> Option<header::HeaderMap> {
    let header = |(name, value): (String, String)| {
        let name = header::HeaderName::try_from(name).ok()?;
        (!name.as_str().starts_with("x-vault-")).then_some((name, private_header(&value)?))
    };
    serde_json::from_str::<BTreeMap<String, String>>(json).ok()?.into_iter().map(header).collect()
}

/// Any value that the user gives may be a credential.
fn private_header(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok()?;
    value.set_sensitive(true);
    Some(value)
}

fn rate_limit(text: &str) -> Option<(f64, u32)> {
    let (rate, burst) = text.split_once(':').map_or((text, None), |(a, b)| (a, Some(b)));
    let rate: f64 = rate.parse().ok().filter(|rate| (0.001..=1e9).contains(rate))?;
    Some((rate, burst.map_or(Some(rate as u32), |burst| burst.parse().ok())?.max(1)))
}

#[cfg(test)]
mod tests;
