//! The URL, up to its query.

use liveconf_plugin_support::http::Address;
use percent_encoding::percent_decode_str;

#[derive(Default)]
pub struct Url {
    pub address: Option<Address>,
    pub secure: bool,
    pub login: Option<Vec<u8>>,
    pub prefix: String,
}

impl Url {
    pub fn parse(url: &str) -> Result<Self, String> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let rest = rest.split('?').next().unwrap_or_default();
        let decoded = |text| {
            let decoded = percent_decode_str(text).decode_utf8();
            decoded.map(String::from).map_err(|_| "the URL's path is not UTF-8")
        };
        let secure = match scheme {
            "consul" | "consul+http" => false,
            "consul+https" => true,
            "consul+unix" if rest.is_empty() => return Err("the URL names no socket".into()),
            "consul+unix" => {
                let address = Some(Address::Unix(decoded(rest)?.into()));
                return Ok(Self { address, ..Self::default() });
            }
            _ => return Err("the schemes are consul, consul+https and consul+unix".into()),
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, host) = match authority.rsplit_once('@') {
            Some((login, host)) => (Some(percent_decode_str(login).collect()), host),
            None => (None, authority),
        };
        let port = if secure { 8501 } else { 8500 };
        let address = (!host.is_empty()).then(|| Address::tcp(host, port)).transpose()?;
        Ok(Self { address, secure, login, prefix: decoded(path)? })
    }
}
