//! A backend's URL, up to its query.

use percent_encoding::percent_decode_str;

use super::Address;

/// `NAME://USER:PASSWORD@HOST/PREFIX`, `NAME+https://…` or `NAME+unix://PATH`.
#[derive(Default)]
pub struct Url {
    pub address: Option<Address>,
    /// Whether the scheme asks for TLS.
    pub secure: bool,
    /// `USER:PASSWORD`.
    pub login: Option<Vec<u8>>,
    /// Without its first slash.
    pub path: String,
}

impl Url {
    /// Reads a URL of the backend `name`, whose default `ports` are for plain HTTP and for TLS.
    pub fn parse(url: &str, name: &str, ports: [u16; 2]) -> Result<Self, String> {
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let rest = rest.split('?').next().unwrap_or_default();
        let decoded = |text| {
            let decoded = percent_decode_str(text).decode_utf8();
            decoded.map(String::from).map_err(|_| "the URL's path is not UTF-8")
        };
        let secure = match scheme.strip_prefix(name) {
            Some("" | "+http") => false,
            Some("+https") => true,
            Some("+unix") if rest.is_empty() => return Err("the URL names no socket".into()),
            Some("+unix") => {
                let address = Some(Address::Unix(decoded(rest)?.into()));
                return Ok(Self { address, ..Self::default() });
            }
            _ => return Err(format!("the schemes are {name}, {name}+https and {name}+unix")),
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (login, host) = match authority.rsplit_once('@') {
            Some((login, host)) => (Some(percent_decode_str(login).collect()), host),
            None => (None, authority),
        };
        let port = ports[usize::from(secure)];
        let address = (!host.is_empty()).then(|| Address::tcp(host, port)).transpose()?;
        Ok(Self { address, secure, login, path: decoded(path)? })
    }
}
