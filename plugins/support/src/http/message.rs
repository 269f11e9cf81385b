//! Requests, replies and what can go wrong between them.

use std::fmt::{self, Write};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const IN_PATH: &AsciiSet = &IN_QUERY.remove(b'/');

/// How much of an error's body is quoted, in characters.
const MAX_QUOTE: usize = 200;
/// A shorter credential may be part of the words by which an error is told.
const SHORTEST_ECHO: usize = 8;

/// A request to the client's server.
#[derive(Clone, Default)]
pub struct Request {
    pub(super) method: Method,
    pub(super) target: String,
    /// Any besides `Host` and `User-Agent`.
    pub headers: HeaderMap,
    /// Empty for none.
    pub body: Bytes,
    /// How long the server may hold the request on purpose. The timeout comes on top.
    pub hold: Duration,
    /// A limit on the reply's size, below the client's own.
    pub max_size: Option<usize>,
    /// Forbids a second try when a new connection is closed, as the server may have acted first.
    pub only_once: bool,
}

impl Request {
    /// A request for a path, which is escaped here.
    pub fn new(method: Method, path: &str) -> Self {
        Self { method, target: utf8_percent_encode(path, IN_PATH).to_string(), ..Self::default() }
    }

    /// Adds a query parameter, which is escaped here. An empty value gives the bare name.
    #[must_use]
    pub fn param(mut self, name: &str, value: &str) -> Self {
        let lead = if self.target.contains('?') { '&' } else { '?' };
        let equals = if value.is_empty() { "" } else { "=" };
        let [name, value] = [name, value].map(|text| utf8_percent_encode(text, IN_QUERY));
        let _ = write!(self.target, "{lead}{name}{equals}{value}");
        self
    }
}

/// The value of an `Authorization` header, from `USER:PASSWORD` or a bare user.
pub fn basic_auth(login: &[u8]) -> HeaderValue {
    let colon: &[u8] = if login.contains(&b':') { b"" } else { b":" };
    let text = format!("Basic {}", BASE64_STANDARD.encode([login, colon].concat()));
    let mut header = HeaderValue::try_from(text).expect("base64 is fit for a header");
    header.set_sensitive(true);
    header
}

/// A whole reply, of any status. Redirects are not followed.
pub struct Reply {
    /// The status.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Vec<u8>,
}

impl Reply {
    /// A header that holds a number.
    pub fn number(&self, header: &str) -> Option<u64> {
        self.headers.get(header)?.to_str().ok()?.parse().ok()
    }

    /// How long the server asks to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        self.number("retry-after").map(Duration::from_secs)
    }

    /// A gateway's error page may repeat the request's credentials, and errors are quoted.
    pub(super) fn withhold_echoes(&mut self, request: &Request) {
        if self.status.is_success() {
            return;
        }
        let values = request.headers.values().filter(|value| value.is_sensitive());
        let secrets = values.filter_map(|value| value.to_str().ok()?.rsplit(' ').next());
        for secret in secrets.filter(|secret| secret.len() >= SHORTEST_ECHO) {
            self.body = String::from_utf8_lossy(&self.body).replace(secret, "[withheld]").into();
        }
    }

    /// The status and the start of the body, on one line.
    pub fn complaint(&self) -> String {
        let start = String::from_utf8_lossy(&self.body[..self.body.len().min(4 * MAX_QUOTE)]);
        let plain = |c: char| if c.is_control() { ' ' } else { c };
        match start.trim().chars().take(MAX_QUOTE).map(plain).collect::<String>().as_str() {
            "" => self.status.to_string(),
            quote => format!("{}: {quote}", self.status),
        }
    }
}

/// Why there is no reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// No connection could be made.
    Unreachable(String),
    /// A new connection was closed at once, as a server does at its limit for one client.
    TurnedAway(String),
    /// The connection was lost.
    Cut(String),
    /// The deadline passed.
    Silent,
    /// The reply has more than this many bytes.
    TooLarge(usize),
    /// The request cannot be written, as when its path is too long.
    Unsendable(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreachable(cause) => f.write_str(cause),
            Self::TurnedAway(cause) => write!(f, "a new connection was turned away: {cause}"),
            Self::Cut(cause) => write!(f, "the connection was lost: {cause}"),
            Self::Silent => f.write_str("the server did not answer in time"),
            Self::TooLarge(limit) => write!(f, "the reply is over the limit of {limit} bytes"),
            Self::Unsendable(cause) => write!(f, "the request cannot be sent: {cause}"),
        }
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let request =
            Request::new(Method::GET, "/kv/a b?c#d%é+").param("x", "1&y=/").param("z", "");
        assert_eq!(request.target, "/kv/a%20b%3Fc%23d%25%C3%A9%2B?x=1%26y%3D%2F&z");
    }
}
