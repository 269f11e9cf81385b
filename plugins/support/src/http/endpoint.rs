//! Where a server is.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;

use http::uri::{Authority, PathAndQuery};

/// What to connect to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// A host, in lower case and in brackets if it is IPv6, and a port.
    Tcp(String, u16),
    /// A Unix socket.
    Unix(PathBuf),
}

/// A server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// What to connect to.
    pub address: Address,
    /// Whether to speak TLS.
    pub secure: bool,
    /// What goes before every path, for a server behind a reverse proxy.
    pub base: String,
}

impl Address {
    /// Reads `HOST` or `HOST:PORT`. The error does not quote it, as it may hold a password.
    pub fn tcp(text: &str, default_port: u16) -> Result<Self, String> {
        let bad = || "the address is not HOST or HOST:PORT".to_owned();
        let local = text.starts_with(':').then(|| format!("127.0.0.1{text}"));
        let authority: Authority = local.as_deref().unwrap_or(text).parse().map_err(|_| bad())?;
        let host = authority.host();
        let port = match authority.as_str().strip_prefix(host).ok_or_else(bad)? {
            "" => default_port,
            rest => rest.strip_prefix(':').and_then(|port| port.parse().ok()).ok_or_else(bad)?,
        };
        Ok(Self::Tcp(host.to_ascii_lowercase(), port))
    }

    /// The host as a resolver or a certificate has it.
    pub(super) fn host(&self) -> &str {
        match self {
            Self::Tcp(host, _) => host.trim_matches(['[', ']']),
            Self::Unix(_) => "localhost",
        }
    }

    pub(super) fn is_local(&self) -> bool {
        self.host() == "localhost" || self.host().parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }
}

impl Endpoint {
    /// Reads `HOST:PORT`, `http://…`, `https://…` or `unix://PATH`. `secure` forces TLS.
    pub fn parse(text: &str, secure: bool) -> Result<Self, String> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
        let secure = match scheme.to_ascii_lowercase().as_str() {
            "http" => secure,
            "https" => true,
            "unix" => {
                let address = Address::Unix(rest.into());
                return Ok(Self { address, secure, base: String::new() });
            }
            _ => return Err("the address's scheme is not http, https or unix".into()),
        };
        let (host, base) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let base = base.trim_end_matches('/');
        if !base.is_empty() && !base.parse().is_ok_and(|path: PathAndQuery| path.path() == base) {
            return Err("the address's path is not a plain URL path".into());
        }
        let address = Address::tcp(host, if secure { 443 } else { 80 })?;
        Ok(Self { address, secure, base: base.into() })
    }

    pub(super) fn scheme(&self) -> &'static str {
        if self.secure { "https" } else { "http" }
    }

    /// The `Host` header.
    pub(super) fn authority(&self) -> String {
        match &self.address {
            Address::Tcp(host, port) if *port == if self.secure { 443 } else { 80 } => host.clone(),
            Address::Tcp(host, port) => format!("{host}:{port}"),
            Address::Unix(_) => "localhost".into(),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.address {
            Address::Tcp(..) => write!(f, "{}://{}{}", self.scheme(), self.authority(), self.base),
            Address::Unix(path) => write!(f, "unix://{}", path.display()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_of_address() {
        let cases = [
            ("Agent:8500", "http://agent:8500"),
            (":8500", "http://127.0.0.1:8500"),
            ("https://[::1]:8501/", "https://[::1]:8501"),
            ("https://edge/inner/", "https://edge/inner"),
            ("unix:///run/agent.sock", "unix:///run/agent.sock"),
        ];
        for (text, shown) in cases {
            assert_eq!(Endpoint::parse(text, false).unwrap().to_string(), shown);
        }
    }

    #[test]
    fn refuses_the_rest_without_quoting_it() {
        for text in ["", "a:b", "a:99999", "ftp://a", "me:hunter2@a", "a b", "http://a/b?c"] {
            assert!(!Endpoint::parse(text, false).unwrap_err().contains("hunter2"), "{text}");
        }
    }
}
