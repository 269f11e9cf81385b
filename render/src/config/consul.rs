//! The `consul` block as the Consul backend takes it. What is not given keeps the backend's default,
//! but for `max_stale` and `block_query_wait`.

use std::time::Duration;

use super::environment::Lookup;
use super::http::{self, duration, given_only};
use super::resolve::{QUERY_WAIT, lasting, path, text};
use super::schema::Settings;
use super::servers::Tls;
use super::{Credential, Retry, SourceConfig};

/// consul-template's default. It is always passed on, so the backend's own need not be the same.
const MAX_STALE: Duration = Duration::from_secs(2);

pub(super) fn source(settings: &Settings, lookup: Lookup) -> SourceConfig {
    let given = &settings.consul;
    let tls = Tls::of(Some(&given.ssl));
    let retry = Retry::of(&given.retry);
    // De-duplication reads through the same store, so the shorter of two settings serves both.
    let shared = Some(&settings.deduplicate).filter(|it| it.is_on());
    let shorter = |own: Option<Duration>, default, other: Option<Duration>| {
        duration(other.into_iter().chain([own.unwrap_or(default)]).min())
    };
    let max_stale = shorter(settings.max_stale, MAX_STALE, shared.and_then(|it| it.max_stale));
    let wait = shared.and_then(|it| lasting(it.block_query_wait));
    let options = [
        ("address", Some(text(&given.address).unwrap_or_else(|| "127.0.0.1:8500".into()))),
        // The variables are already merged in, by consul-template's rules.
        ("env", Some("false".into())),
        ("namespace", text(&given.namespace)),
        ("partition", lookup("CONSUL_PARTITION")),
        ("max-stale", max_stale),
        ("wait", shorter(settings.block_query_wait, QUERY_WAIT, wait)),
        ("max-connections", given.max_connections.map(|most| most.to_string())),
    ];
    let options =
        [given_only(options), http::options(&given.retry, &tls, &given.transport)].concat();
    let value = |text: Option<String>| text.map(|text| Credential::Value(text.into()));
    let token = path(&given.token_file).map(Credential::File).or(value(text(&given.token)));
    let credentials =
        [("token", token), ("auth", value(given.auth.joined())), ("ca", value(tls.ca_pem))];
    SourceConfig {
        url: if given.ssl.is_on() { "consul+https://" } else { "consul://" }.into(),
        options,
        credentials: given_only(credentials),
        retry,
    }
}
