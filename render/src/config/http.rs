//! The options that every HTTP backend takes. What is not given keeps the backend's default.

use std::path::PathBuf;
use std::time::Duration;

use super::schema::{Retry, Transport};
use super::servers::Tls;

/// The `retry`, `ssl` and `transport` blocks, apart from a CA that is given as text.
pub(super) fn options(retry: &Retry, tls: &Tls, transport: &Transport) -> Vec<(String, String)> {
    let count = |given: Option<i64>| given.map(|it| it.clamp(0, u32::MAX.into()).to_string());
    let file = |given: &Option<PathBuf>| given.as_ref().map(|it| it.to_string_lossy().into_owned());
    given_only([
        ("backoff", duration(retry.backoff)),
        ("max-backoff", duration(retry.max_backoff)),
        ("verify", Some(tls.verify.to_string())),
        ("ca-file", file(&tls.ca_file)),
        ("ca-path", file(&tls.ca_folder)),
        ("cert-file", file(&tls.cert_file)),
        ("key-file", file(&tls.key_file)),
        ("server-name", tls.server_name.clone()),
        ("dial-keep-alive", duration(transport.dial_keep_alive)),
        ("dial-timeout", duration(transport.dial_timeout)),
        ("disable-keep-alives", transport.disable_keep_alives.map(|on| on.to_string())),
        ("idle-conn-timeout", duration(transport.idle_conn_timeout)),
        ("max-idle-conns", count(transport.max_idle_conns)),
        ("max-idle-conns-per-host", count(transport.max_idle_conns_per_host)),
        ("max-conns-per-host", count(transport.max_conns_per_host)),
        ("tls-handshake-timeout", duration(transport.tls_handshake_timeout)),
    ])
}

pub(super) fn duration(given: Option<Duration>) -> Option<String> {
    given.map(|it| format!("{}ns", it.as_nanos()))
}

pub(super) fn given_only<T>(
    all: impl IntoIterator<Item = (&'static str, Option<T>)>,
) -> Vec<(String, T)> {
    all.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}
