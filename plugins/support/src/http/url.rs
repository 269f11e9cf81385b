//! A backend's URL, up to its query.

use percent_encoding::percent_decode_str;

use super::{Address, Endpoint};

/// `NAME://USER:PASSWORD@HOST/PREFIX`, `NAME+https://…` or `NAME+unix://PATH`.
#[derive(Default)]
pub struct Url {
    address: Option<Address>,
    /// Whether the scheme asks for TLS.
    pub secure: bool,
    /// `USER:PASSWORD`.
    pub login: Option<Vec<u8>>,
    /// The path, without its first slash.
    pub prefix: String,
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
        Ok(Self { address, secure, login, prefix: decoded(path)? })
    }

    /// The server: the URL's host, else the `address` option, else the environment's `ambient` one.
    ///
    /// It also says whether the environment's credentials apply. They are for one server, and
    /// another must not get them, nor pass for it.
    pub fn endpoint(
        &self,
        address: Option<&str>,
        ambient: Result<Endpoint, String>,
    ) -> Result<(Endpoint, bool), String> {
        let secure = self.secure;
        let endpoint = match (self.address.clone(), address.filter(|it| !it.is_empty())) {
            (Some(_), Some(_)) => return Err("give a host or an address, not both".into()),
            (Some(address), None) => Endpoint { address, secure, base: String::new() },
            (None, Some(address)) => Endpoint::parse(address, secure)?,
            (None, None) => ambient.clone()?,
        };
        let is_ambient = ambient.is_ok_and(|ambient| {
            ambient.address == endpoint.address && (endpoint.secure || !ambient.secure)
        });
        Ok((endpoint, is_ambient))
    }
}
