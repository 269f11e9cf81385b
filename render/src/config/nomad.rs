//! The `nomad` block as the Nomad backend takes it. What is not given keeps the backend's default.

use super::environment::Lookup;
use super::http::{self, duration, given_only};
use super::resolve::text;
use super::schema::{Auth, Settings, Ssl, parse_bool};
use super::servers::Tls;
use super::{Credential, Retry, SourceConfig};

pub(super) fn source(settings: &Settings, lookup: Lookup) -> SourceConfig {
    let given = &settings.nomad;
    let ssl = if given.ssl.is_on() { given.ssl.clone() } else { ambient_ssl(lookup) };
    let tls = Tls::of(Some(&ssl));
    let own = given_only([
        ("address", Some(text(&given.address).unwrap_or_else(|| "http://127.0.0.1:4646".into()))),
        // The variables are already merged in, by consul-template's rules.
        ("env", Some("false".into())),
        ("namespace", text(&given.namespace)),
        ("region", lookup("NOMAD_REGION")),
        ("wait", duration(settings.block_query_wait)),
    ]);
    let options = [own, http::options(&given.retry, &tls, &given.transport)].concat();
    let (username, password) = (given.auth_username.clone(), given.auth_password.clone());
    let auth = Auth { enabled: None, username, password }.joined();
    let auth = auth.or_else(|| lookup("NOMAD_HTTP_AUTH"));
    let credentials = [("token", text(&given.token)), ("auth", auth), ("ca", tls.ca_pem)]
        .map(|(name, value)| (name, value.map(|text| Credential::Value(text.into()))));
    SourceConfig {
        url: "nomad://".into(),
        options,
        credentials: given_only(credentials),
        retry: Retry::of(&given.retry),
    }
}

/// What Nomad's own clients obey.
fn ambient_ssl(lookup: Lookup) -> Ssl {
    let file = |name| lookup(name).map(Into::into);
    Ssl {
        verify: lookup("NOMAD_SKIP_VERIFY")
            .and_then(|it| parse_bool(it.as_bytes()))
            .map(|skip| !skip),
        ca_cert: file("NOMAD_CACERT"),
        ca_path: file("NOMAD_CAPATH"),
        cert: file("NOMAD_CLIENT_CERT"),
        key: file("NOMAD_CLIENT_KEY"),
        server_name: lookup("NOMAD_TLS_SERVER_NAME"),
        ..Ssl::default()
    }
}
