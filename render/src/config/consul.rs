//! The `consul` block as the Consul backend takes it. What is not given keeps the backend's default.

use super::environment::Lookup;
use super::http::{self, duration, given_only};
use super::resolve::{path, text};
use super::schema::Settings;
use super::servers::Tls;
use super::{Credential, Retry, SourceConfig};

pub(super) fn source(settings: &Settings, lookup: Lookup) -> SourceConfig {
    let given = &settings.consul;
    let tls = Tls::of(Some(&given.ssl));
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
