//! The requests that tests make of their servers.

use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderMap, Request};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::PATIENCE;

/// Makes requests of one server, with one bearer token.
pub struct Http {
    agent: Agent,
    url: String,
    authorization: String,
}

/// What a server answered.
pub struct Answer {
    /// The HTTP status.
    pub status: u16,
    /// The headers.
    pub headers: HeaderMap,
    /// The body.
    pub body: Vec<u8>,
}

impl Http {
    /// A client of `url`, a scheme and an address. It trusts only the `authority` certificate.
    pub fn new(url: String, authority: Option<&str>, token: &str) -> Self {
        let roots = authority.map(|pem| Certificate::from_pem(pem.as_bytes()).unwrap());
        // ureq's own choice would be a second provider in the build, and kube cannot pick from two.
        #[allow(deprecated, reason = "it is the provider that the product uses")]
        let provider = rustls::crypto::ring::default_provider().into();
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        let config = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(PATIENCE))
            // A kept connection still works when others have filled the server's limit.
            .max_idle_age(PATIENCE)
            .tls_config(tls.root_certs(RootCerts::from(roots)).build());
        Self { agent: config.build().new_agent(), url, authorization: format!("Bearer {token}") }
    }

    /// Sends any bytes. It fails only if no answer came.
    pub fn request(&self, method: &str, path: &str, body: &[u8]) -> Result<Answer, String> {
        self.request_as("*/*", method, path, body)
    }

    /// The same, for an answer of the media type `accept`.
    pub fn request_as(
        &self,
        accept: &str,
        method: &str,
        path: &str,
        body: &[u8],
    ) -> Result<Answer, String> {
        let content = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("authorization", &self.authorization)
            .header("accept", accept)
            .header("content-type", format!("application/{content}"))
            .body(body);
        let response = self.agent.run(request.unwrap()).map_err(|error| error.to_string())?;
        let (head, mut body) = response.into_parts();
        let body = body.with_config().read_to_vec().map_err(|error| error.to_string())?;
        Ok(Answer { status: head.status.as_u16(), headers: head.headers, body })
    }

    /// The answer, or null if it is not JSON. An error starts with the HTTP status, if one came.
    pub fn send(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value, String> {
        let body = body.map(Value::to_string).unwrap_or_default();
        self.request(method, path, body.as_bytes())?.json()
    }
}

impl Answer {
    /// The body, or null if it is not JSON. A failure is its status and its text.
    pub fn json(&self) -> Result<Value, String> {
        match self.status {
            200..300 => Ok(serde_json::from_slice(&self.body).unwrap_or_default()),
            status => Err(format!("{status}: {}", String::from_utf8_lossy(&self.body))),
        }
    }
}
