//! The `vault` block as the Vault backend takes it. What is not given keeps the backend's default.

use std::fs;
use std::path::{Path, PathBuf};

use liveconf_core::backend::secret_text;

use super::environment::Lookup;
use super::http::{self, duration, given_only};
use super::resolve::{path, text};
use super::schema::Vault;
use super::servers::Tls;
use super::{Credential, Retry, SourceConfig};

/// What the runner itself needs of the block.
#[derive(Clone, Copy, PartialEq)]
pub struct VaultConfig {
    /// The share of its life after which a reused certificate is replaced.
    pub renewal_threshold: f64,
    /// Whether there is a token to renew, even if no template reads from Vault.
    pub keeps_token_alive: bool,
}

impl VaultConfig {
    pub(super) fn of(given: &Vault, lookup: Lookup) -> Self {
        let has_file = path(&given.vault_agent_token_file).is_some();
        Self {
            renewal_threshold: given.lease_renewal_threshold.unwrap_or(0.9),
            keeps_token_alive: address(given, lookup).is_some()
                && given.renew_token.unwrap_or(!has_file)
                && (has_file || token(given, lookup).is_some()),
        }
    }
}

pub(super) fn source(given: &Vault, lookup: Lookup) -> SourceConfig {
    let tls = Tls::of(Some(&given.ssl).filter(|ssl| ssl.enabled != Some(false)));
    let in_seconds = |text: String| if text.parse::<u64>().is_ok() { text + "s" } else { text };
    let file = |given: Option<PathBuf>| given.map(|it| it.to_string_lossy().into_owned());
    let value = |given: Option<String>| given.map(|text| Credential::Value(text.into()));
    let address = address(given, lookup).unwrap_or_else(|| "127.0.0.1:8200".into());
    let address = if address.contains("://") { address } else { format!("https://{address}") };
    let options = [
        ("address", Some(address)),
        // The variables are already merged in, by consul-template's rules.
        ("env", Some("false".into())),
        ("namespace", text(&given.namespace)),
        ("token-file", file(path(&given.vault_agent_token_file))),
        ("renew-token", given.renew_token.map(|on| on.to_string())),
        ("unwrap-token", given.unwrap_token.filter(|on| *on).map(|on| on.to_string())),
        ("user-agent", text(&given.client_user_agent)),
        ("default-lease-duration", duration(given.default_lease_duration)),
        ("lease-renewal-threshold", given.lease_renewal_threshold.map(|it| it.to_string())),
        ("k8s-auth-role-name", text(&given.k8s_auth_role_name)),
        ("k8s-service-mount-path", text(&given.k8s_service_mount_path)),
        ("k8s-service-account-token-path", file(path(&given.k8s_service_account_token_path))),
        ("timeout", lookup("VAULT_CLIENT_TIMEOUT").map(in_seconds)),
        ("max-retries", lookup("VAULT_MAX_RETRIES")),
        ("rate-limit", lookup("VAULT_RATE_LIMIT")),
        ("wrap-ttl", lookup("VAULT_WRAP_TTL")),
        ("disable-redirects", lookup("VAULT_DISABLE_REDIRECTS")),
        ("srv-lookup", lookup("VAULT_SRV_LOOKUP")),
    ];
    let credentials = [
        ("token", value(token(given, lookup))),
        ("jwt", value(text(&given.k8s_service_account_token))),
        ("ca", value(tls.ca_pem.clone())),
        ("headers", value(lookup("VAULT_HEADERS"))),
    ];
    SourceConfig {
        url: "vault://".into(),
        options: [given_only(options), http::options(&given.retry, &tls, &given.transport)]
            .concat(),
        credentials: given_only(credentials),
        retry: Retry::of(&given.retry),
    }
}

/// As in Vault's own clients, an agent's address comes first.
fn address(given: &Vault, lookup: Lookup) -> Option<String> {
    lookup("VAULT_AGENT_ADDR").or_else(|| text(&given.address))
}

fn token(given: &Vault, lookup: Lookup) -> Option<String> {
    text(&given.token).or_else(|| {
        let saved = fs::read(Path::new(&lookup("HOME")?).join(".vault-token"));
        text(&saved.ok().and_then(|token| String::from_utf8(secret_text(&token)).ok()))
    })
}
