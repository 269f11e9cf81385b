//! The environment variables, which only fill what the config leaves unset or empty.

use super::schema::{Auth, Reader, Setting, Settings, Ssl, parse_bool};
use super::syntax::{Node, Value};

/// Gives a variable's value, unless it is unset or blank.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Variables and their keys. Of several for one key, the first that is set wins.
type Table = &'static [(&'static str, &'static str)];

const VARIABLES: Table = &[
    ("CT_LOG", "log_level"),
    ("CONSUL_TEMPLATE_LOG", "log_level"),
    ("CONSUL_TEMPLATE_LOG_LEVEL", "log_level"),
    ("CONSUL_HTTP_ADDR", "consul.address"),
    ("CONSUL_NAMESPACE", "consul.namespace"),
    ("CONSUL_TOKEN", "consul.token"),
    ("CONSUL_HTTP_TOKEN", "consul.token"),
    ("CONSUL_TOKEN_FILE", "consul.token_file"),
    ("CONSUL_HTTP_TOKEN_FILE", "consul.token_file"),
    ("VAULT_ADDR", "vault.address"),
    ("VAULT_NAMESPACE", "vault.namespace"),
    ("VAULT_TOKEN", "vault.token"),
    ("VAULT_RENEW_TOKEN", "vault.renew_token"),
    ("VAULT_UNWRAP_TOKEN", "vault.unwrap_token"),
    ("VAULT_CACERT", "vault.ssl.ca_cert"),
    ("VAULT_CACERT_BYTES", "vault.ssl.ca_cert_bytes"),
    ("VAULT_CAPATH", "vault.ssl.ca_path"),
    ("VAULT_CLIENT_CERT", "vault.ssl.cert"),
    ("VAULT_CLIENT_KEY", "vault.ssl.key"),
    ("VAULT_TLS_SERVER_NAME", "vault.ssl.server_name"),
    ("VAULT_K8S_AUTH_ROLE_NAME", "vault.k8s_auth_role_name"),
    ("VAULT_K8S_SERVICE_ACCOUNT_TOKEN", "vault.k8s_service_account_token"),
    ("VAULT_K8S_SERVICE_ACCOUNT_TOKEN_PATH", "vault.k8s_service_account_token_path"),
    ("VAULT_K8S_SERVICE_MOUNT_PATH", "vault.k8s_service_mount_path"),
    ("NOMAD_ADDR", "nomad.address"),
    ("NOMAD_NAMESPACE", "nomad.namespace"),
    ("NOMAD_TOKEN", "nomad.token"),
];

/// These stand in for `consul.auth` while it is off.
const CONSUL_AUTH: Table = &[("CONSUL_HTTP_AUTH", "consul.auth")];

/// These stand in for `consul.ssl` while it is off. Only the first turns it on.
const CONSUL_SSL: Table = &[
    ("CONSUL_HTTP_SSL", "consul.ssl.enabled"),
    ("CONSUL_HTTP_SSL_VERIFY", "consul.ssl.verify"),
    ("CONSUL_CACERT", "consul.ssl.ca_cert"),
    ("CONSUL_CAPATH", "consul.ssl.ca_path"),
    ("CONSUL_CLIENT_CERT", "consul.ssl.cert"),
    ("CONSUL_CLIENT_KEY", "consul.ssl.key"),
    ("CONSUL_TLS_SERVER_NAME", "consul.ssl.server_name"),
];

/// A variable's trimmed value. A blank one counts as unset.
pub fn setting(variable: &str) -> Option<String> {
    let value = std::env::var_os(variable)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

/// A variable that makes no sense is passed over with a warning, since other programs share it.
pub(super) fn fill(settings: &mut Settings, lookup: Lookup, warnings: &mut Vec<String>) {
    let mut fill = |settings: &mut Settings, table: Table| {
        for (name, key) in table {
            let Some(value) = lookup(name) else { continue };
            let mut reader = Reader::new(name);
            reader.fill_only = true;
            let merged = settings.merge(&Node::at_key(key, Value::Word(value.into())), &mut reader);
            warnings.extend(merged.err().map(|problem| format!("{problem}; it is ignored")));
        }
    };
    fill(settings, VARIABLES);
    if !settings.consul.auth.is_on() {
        settings.consul.auth = Auth::default();
        fill(settings, CONSUL_AUTH);
    }
    if !settings.consul.ssl.is_on() {
        settings.consul.ssl = Ssl::default();
        fill(settings, CONSUL_SSL);
        settings.consul.ssl.enabled.get_or_insert(false);
    }
    let skip_verify = lookup("VAULT_SKIP_VERIFY").and_then(|text| parse_bool(text.as_bytes()));
    let verify = &mut settings.vault.ssl.verify;
    *verify = verify.or(skip_verify.map(|skip| !skip));
}
