//! Why a read gave no data.

use std::time::Duration;

use liveconf_core::FaultCode;
use liveconf_plugin_support::http::{Error, Reply};

#[derive(Clone, Debug)]
pub struct Failure {
    pub code: FaultCode,
    pub cause: String,
    pub reach: Reach,
    pub retry_after: Option<Duration>,
}

/// Whom a failure concerns. Those of many queries are reported as one.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    Query,
    /// The agent would answer any query so.
    Agent,
    /// The agent wants fewer requests.
    Rate,
    /// The agent did not answer.
    Link(Error),
}

impl Failure {
    pub fn new(code: FaultCode, reach: Reach, cause: impl Into<String>) -> Self {
        Self { code, cause: cause.into(), reach, retry_after: None }
    }

    /// For a reply with an unwanted status.
    pub fn of(reply: &Reply) -> Self {
        let cause = reply.complaint();
        let (code, reach) = match reply.status.as_u16() {
            401 => (FaultCode::Denied, Reach::Agent),
            // A client agent wraps its server's refusal in a 500.
            403 | 500 if cause.contains("ACL not found") => (FaultCode::Denied, Reach::Agent),
            500 if cause.contains("Permission denied") => (FaultCode::Denied, Reach::Query),
            403 => (FaultCode::Denied, Reach::Query),
            429 => (FaultCode::Unavailable, Reach::Rate),
            // The leader's own limit, which no other server could lift.
            503 if cause.contains("rate limit exceeded") => (FaultCode::Unavailable, Reach::Rate),
            408 | 500.. => (FaultCode::Unavailable, Reach::Agent),
            _ => (FaultCode::Invalid, Reach::Query),
        };
        Self { code, cause, reach, retry_after: reply.retry_after() }
    }

    pub fn unexpected(cause: impl Into<String>) -> Self {
        Self::new(FaultCode::Unavailable, Reach::Query, cause)
    }

    /// The parser's own message may quote a secret.
    pub fn malformed(error: serde_json::Error) -> Self {
        let (line, column) = (error.line(), error.column());
        Self::unexpected(format!("the reply is not Consul's JSON, at line {line}, column {column}"))
    }

    pub fn hidden() -> Self {
        let cause = "the result is empty because the token's ACLs hide it";
        Self::new(FaultCode::Denied, Reach::Query, cause)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let cause = error.to_string();
        match error {
            Error::TooLarge(_) | Error::Unsendable(_) => {
                Self::new(FaultCode::Invalid, Reach::Query, cause)
            }
            _ => Self::new(FaultCode::Unavailable, Reach::Link(error), cause),
        }
    }
}
