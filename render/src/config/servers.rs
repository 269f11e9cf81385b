//! How Vault is reached, and the blocks that all servers have. What holds secrets cannot
//! be printed.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::environment::Lookup;
use super::resolve::{path, text};
use super::{Retry, schema};

#[derive(Clone, PartialEq)]
pub struct VaultConfig {
    pub address: String,
    pub namespace: Option<String>,
    /// From the config, the environment or `~/.vault-token`. `agent_token_file` beats it.
    pub token: Option<String>,
    pub agent_token_file: Option<PathBuf>,
    pub renew_token: bool,
    pub unwrap_token: bool,
    pub user_agent: Option<String>,
    pub default_lease_duration: Duration,
    pub lease_renewal_threshold: f64,
    /// For when there is no token.
    pub kubernetes: Option<KubernetesLogin>,
    /// Those of [`VAULT_CLIENT_VARIABLES`] that are set, unchecked.
    pub client_variables: Vec<(&'static str, String)>,
    pub retry: Retry,
    pub tls: Tls,
    pub transport: Transport,
}

/// What Vault's own clients obey, and no key sets.
const VAULT_CLIENT_VARIABLES: [&str; 5] = [
    "VAULT_AGENT_ADDR",
    "VAULT_CLIENT_TIMEOUT",
    "VAULT_MAX_RETRIES",
    "VAULT_RATE_LIMIT",
    "VAULT_WRAP_TTL",
];

#[derive(Clone, PartialEq)]
pub struct KubernetesLogin {
    pub role: String,
    pub mount: String,
    /// Beats `token_file`.
    pub token: Option<String>,
    pub token_file: PathBuf,
}

/// What applies if the address is an `https://` one.
#[derive(Clone, Debug, PartialEq)]
pub struct Tls {
    pub verify: bool,
    pub ca_file: Option<PathBuf>,
    pub ca_folder: Option<PathBuf>,
    pub ca_pem: Option<String>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub server_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Transport {
    pub dial_keep_alive: Duration,
    pub dial_timeout: Duration,
    pub disable_keep_alives: bool,
    pub idle_timeout: Duration,
    /// `None` is no limit, here and below.
    pub max_connections: Option<u64>,
    pub max_idle_connections: Option<u64>,
    pub tls_handshake_timeout: Duration,
}

impl VaultConfig {
    pub(super) fn of(given: &schema::Vault, lookup: Lookup) -> Self {
        let token = text(&given.token).or_else(|| {
            let saved = fs::read_to_string(Path::new(&lookup("HOME")?).join(".vault-token"));
            text(&saved.ok().map(|token| token.trim().into()))
        });
        let agent_token_file = path(&given.vault_agent_token_file);
        let kubernetes = text(&given.k8s_auth_role_name).map(|role| KubernetesLogin {
            role,
            mount: text(&given.k8s_service_mount_path).unwrap_or_else(|| "kubernetes".into()),
            token: text(&given.k8s_service_account_token),
            token_file: path(&given.k8s_service_account_token_path)
                .unwrap_or_else(|| "/run/secrets/kubernetes.io/serviceaccount/token".into()),
        });
        let variables = VAULT_CLIENT_VARIABLES.into_iter();
        Self {
            address: text(&given.address).unwrap_or_else(|| "https://127.0.0.1:8200".into()),
            namespace: text(&given.namespace),
            renew_token: given.renew_token.unwrap_or(token.is_some() && agent_token_file.is_none()),
            token,
            agent_token_file,
            unwrap_token: given.unwrap_token.unwrap_or(false),
            user_agent: text(&given.client_user_agent),
            default_lease_duration: given.default_lease_duration.unwrap_or(Duration::from_mins(5)),
            lease_renewal_threshold: given.lease_renewal_threshold.unwrap_or(0.9),
            kubernetes,
            client_variables: variables.filter_map(|name| Some((name, lookup(name)?))).collect(),
            retry: Retry::of(&given.retry),
            tls: Tls::of(Some(&given.ssl).filter(|ssl| ssl.enabled != Some(false))),
            transport: Transport::of(&given.transport),
        }
    }
}

impl Retry {
    pub(super) fn of(given: &schema::Retry) -> Self {
        let default = Self::default();
        let attempts = match (given.enabled, given.attempts) {
            (Some(false), _) => Some(0),
            (_, Some(attempts)) => u32::try_from(attempts).ok().filter(|attempts| *attempts > 0),
            (_, None) => default.attempts,
        };
        Self {
            attempts,
            explicit: given.enabled == Some(false) || given.attempts.is_some(),
            backoff: given.backoff.unwrap_or(default.backoff),
            max_backoff: given.max_backoff.unwrap_or(default.max_backoff),
        }
    }
}

impl Tls {
    pub(super) fn of(given: Option<&schema::Ssl>) -> Self {
        let given = given.cloned().unwrap_or_default();
        let cert_file = path(&given.cert);
        Self {
            verify: given.verify.unwrap_or(true),
            ca_file: path(&given.ca_cert),
            ca_folder: path(&given.ca_path),
            ca_pem: text(&given.ca_cert_bytes),
            key_file: cert_file.clone().map(|cert| path(&given.key).unwrap_or(cert)),
            cert_file,
            server_name: text(&given.server_name),
        }
    }
}

impl Transport {
    pub(super) fn of(given: &schema::Transport) -> Self {
        let limit = |given: Option<i64>| given.filter(|most| *most > 0).map(i64::unsigned_abs);
        let idle = [given.max_idle_conns, given.max_idle_conns_per_host.or(Some(100))];
        Self {
            dial_keep_alive: given.dial_keep_alive.unwrap_or(Duration::from_secs(30)),
            dial_timeout: given.dial_timeout.unwrap_or(Duration::from_secs(30)),
            disable_keep_alives: given.disable_keep_alives.unwrap_or(false),
            idle_timeout: given.idle_conn_timeout.unwrap_or(Duration::from_secs(5)),
            max_connections: limit(given.max_conns_per_host),
            // A client has one host.
            max_idle_connections: idle.into_iter().filter_map(limit).min(),
            tls_handshake_timeout: given.tls_handshake_timeout.unwrap_or(Duration::from_secs(10)),
        }
    }
}

impl schema::Auth {
    pub(super) fn is_on(&self) -> bool {
        self.enabled.unwrap_or(text(&self.username).or(text(&self.password)).is_some())
    }

    /// `USER[:PASSWORD]`, if it is on.
    pub(super) fn joined(&self) -> Option<String> {
        let user = self.is_on().then(|| self.username.clone().unwrap_or_default())?;
        Some(text(&self.password).map(|password| format!("{user}:{password}")).unwrap_or(user))
    }
}

impl schema::Ssl {
    /// For Consul and Nomad, any other field turns it on.
    pub(super) fn is_on(&self) -> bool {
        let files = [&self.ca_cert, &self.ca_path, &self.cert, &self.key];
        self.enabled.unwrap_or(
            self.verify.is_some()
                || files.into_iter().any(|file| path(file).is_some())
                || text(&self.ca_cert_bytes).or(text(&self.server_name)).is_some(),
        )
    }
}
