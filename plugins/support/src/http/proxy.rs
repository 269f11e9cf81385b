//! Forward proxies, as an option or `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY` name them.

use std::io;

use http::{HeaderValue, Uri};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{Address, Endpoint};

const MAX_ANSWER: usize = 16 << 10;

#[derive(Clone)]
pub struct Proxy {
    pub address: Address,
    pub authorization: Option<HeaderValue>,
}

impl Proxy {
    /// Reads a proxy's URL. The error does not quote it, as it may hold a password.
    pub fn parse(url: &str) -> Result<Self, String> {
        let matcher = Matcher::builder().all(url).build_lossy();
        let proxy = matcher.intercept(&Uri::from_static("http://any"));
        proxy.as_ref().and_then(Self::of).ok_or_else(|| "expected an http:// URL".into())
    }

    /// The environment's proxy for a server. This machine is always reached directly.
    pub fn find(
        endpoint: &Endpoint,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, String> {
        if endpoint.address.is_local() {
            return Ok(None);
        }
        let either = |name: &str| {
            let set = |name: &str| variable(name).filter(|value| !value.is_empty());
            set(name).or_else(|| set(&name.to_ascii_lowercase())).unwrap_or_default()
        };
        let name = if endpoint.secure { "HTTPS_PROXY" } else { "HTTP_PROXY" };
        let matcher = Matcher::builder().all(either(name)).no(either("NO_PROXY")).build_lossy();
        let server = endpoint.to_string().parse().map_err(|_| "the address is not a URL")?;
        let Some(proxy) = matcher.intercept(&server) else { return Ok(None) };
        Self::of(&proxy).map(Some).ok_or_else(|| format!("{name} must be an http:// URL"))
    }

    fn of(proxy: &Intercept) -> Option<Self> {
        let uri = proxy.uri();
        let authority = uri.authority().filter(|_| uri.scheme_str() == Some("http"))?;
        let address = Address::tcp(authority.as_str(), 80).ok()?;
        Some(Self { address, authorization: proxy.basic_auth().cloned() })
    }

    /// Asks for a tunnel to `server`, on a new connection to the proxy.
    pub async fn tunnel(&self, socket: &mut TcpStream, server: &str) -> io::Result<()> {
        let mut request = format!("CONNECT {server} HTTP/1.1\r\nHost: {server}\r\n").into_bytes();
        if let Some(authorization) = &self.authorization {
            request.extend([b"Proxy-Authorization: ", authorization.as_bytes(), b"\r\n"].concat());
        }
        request.extend(b"\r\n");
        socket.write_all(&request).await?;

        // In TLS the client speaks first, so nothing follows the answer.
        let mut answer = Vec::new();
        while !answer.ends_with(b"\r\n\r\n") {
            if answer.len() > MAX_ANSWER || socket.read_buf(&mut answer).await? == 0 {
                break;
            }
        }
        let answer = String::from_utf8_lossy(&answer);
        match answer.split_whitespace().nth(1).and_then(|status| status.parse::<u16>().ok()) {
            Some(200..300) => Ok(()),
            Some(status) => Err(io::Error::other(format!("the proxy answered {status}"))),
            None => Err(io::Error::other("the proxy gave no answer")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_variables_except_for_this_machine() {
        let variable = |name: &str| match name {
            "http_proxy" => Some("plain.test:3128".into()),
            "HTTPS_PROXY" => Some("http://me:pw@secure.test".into()),
            "NO_PROXY" => Some(".inner.test".into()),
            _ => None,
        };
        let find = |server| {
            let proxy = Proxy::find(&Endpoint::parse(server, false).unwrap(), variable).unwrap();
            proxy.map(|proxy| (proxy.address, proxy.authorization.is_some()))
        };
        assert_eq!(find("a.test:1"), Some((Address::Tcp("plain.test".into(), 3128), false)));
        assert_eq!(find("https://a.test"), Some((Address::Tcp("secure.test".into(), 80), true)));
        for direct in ["a.inner.test", "localhost:1", "127.0.0.2:1", "[::1]:1", "unix:///a"] {
            assert_eq!(find(direct), None, "{direct}");
        }
    }
}
