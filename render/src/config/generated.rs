//! The variables that tell commands how Consul and Vault are reached. Vault's token is never one.

use std::ffi::OsString;

use super::resolve::{path, text};
use super::schema::Settings;
use crate::process::Generated;

pub(super) fn variables(Settings { consul, vault, .. }: &Settings) -> Vec<Generated> {
    let switch = |on: bool| Some(OsString::from(on.to_string()));
    let text = |given| text(given).map(OsString::from);
    let path = |given| path(given).map(OsString::from);
    let open = [
        ("CONSUL_HTTP_ADDR", text(&consul.address)),
        ("CONSUL_HTTP_SSL", switch(consul.ssl.is_on())),
        ("CONSUL_HTTP_SSL_VERIFY", switch(consul.ssl.verify != Some(false))),
        ("VAULT_ADDR", text(&vault.address)),
        ("VAULT_SKIP_VERIFY", switch(true).filter(|_| vault.ssl.verify == Some(false))),
        ("VAULT_CLIENT_CERT", path(&vault.ssl.cert)),
        ("VAULT_CLIENT_KEY", path(&vault.ssl.key)),
        ("VAULT_CAPATH", path(&vault.ssl.ca_path)),
        ("VAULT_CACERT", path(&vault.ssl.ca_cert)),
        ("VAULT_CACERT_BYTES", text(&vault.ssl.ca_cert_bytes)),
        ("VAULT_TLS_SERVER_NAME", text(&vault.ssl.server_name)),
    ];
    let secret = [
        ("CONSUL_HTTP_AUTH", consul.auth.joined().map(OsString::from)),
        ("CONSUL_HTTP_TOKEN", text(&consul.token)),
        ("CONSUL_HTTP_TOKEN_FILE", path(&consul.token_file)),
    ];
    let all = open.map(|it| (it, false)).into_iter().chain(secret.map(|it| (it, true)));
    all.filter_map(|((name, value), secret)| Some(Generated { name, value: value?, secret }))
        .collect()
}
