//! The `consul` block as the Consul backend takes it. What is not given keeps the backend's default.

use std::path::PathBuf;
use std::time::Duration;

use super::environment::Lookup;
use super::resolve::{path, text};
use super::schema::Settings;
use super::servers::Tls;
use super::{Credential, Retry, SourceConfig};

pub(super) fn source(settings: &Settings, lookup: Lookup) -> SourceConfig {
    let given = &settings.consul;
    let (transport, tls) = (&given.transport, Tls::of(Some(&given.ssl)));
    let duration = |given: Option<Duration>| given.map(|it| format!("{}ns", it.as_nanos()));
    let count = |given: Option<i64>| given.map(|it| it.clamp(0, u32::MAX.into()).to_string());
    let file = |given: Option<PathBuf>| given.map(|it| it.to_string_lossy().into_owned());
    let retry = Retry::of(&given.retry);
    let options = [
        ("address", Some(text(&given.address).unwrap_or_else(|| "127.0.0.1:8500".into()))),
        // The variables are already merged in, by consul-template's rules.
        ("env", Some("false".into())),
        ("namespace", text(&given.namespace)),
        ("partition", lookup("CONSUL_PARTITION")),
        ("max-stale", duration(settings.max_stale)),
        ("wait", duration(settings.block_query_wait)),
        ("max-connections", given.max_connections.map(|most| most.to_string())),
        ("backoff", duration(given.retry.backoff)),
        ("max-backoff", duration(given.retry.max_backoff)),
        ("verify", Some(tls.verify.to_string())),
        ("ca-file", file(tls.ca_file)),
        ("ca-path", file(tls.ca_folder)),
        ("cert-file", file(tls.cert_file)),
        ("key-file", file(tls.key_file)),
        ("server-name", tls.server_name),
        ("dial-keep-alive", duration(transport.dial_keep_alive)),
        ("dial-timeout", duration(transport.dial_timeout)),
        ("disable-keep-alives", transport.disable_keep_alives.map(|on| on.to_string())),
        ("idle-conn-timeout", duration(transport.idle_conn_timeout)),
        ("max-idle-conns", count(transport.max_idle_conns)),
        ("max-idle-conns-per-host", count(transport.max_idle_conns_per_host)),
        ("max-conns-per-host", count(transport.max_conns_per_host)),
        ("tls-handshake-timeout", duration(transport.tls_handshake_timeout)),
    ];
    let value = |text: Option<String>| text.map(|text| Credential::Value(text.into()));
    let token = path(&given.token_file).map(Credential::File).or(value(text(&given.token)));
    let credentials =
        [("token", token), ("auth", value(given.auth.joined())), ("ca", value(tls.ca_pem))];
    SourceConfig {
        url: if given.ssl.is_on() { "consul+https://" } else { "consul://" }.into(),
        options: given_only(options),
        credentials: given_only(credentials),
        retry,
    }
}

fn given_only<T>(all: impl IntoIterator<Item = (&'static str, Option<T>)>) -> Vec<(String, T)> {
    all.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}
