//! Why a read gave no data.

use std::time::Duration;

use liveconf_core::FaultCode;
use liveconf_plugin_support::http::{Error, Reply};

#[derive(Clone)]
pub struct Failure {
    pub code: FaultCode,
    pub cause: String,
    /// Whether any query would fail so. Those of many queries are reported as one.
    pub is_general: bool,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(code: FaultCode, cause: impl Into<String>) -> Self {
        Self { code, cause: cause.into(), is_general: false, retry_after: None }
    }

    pub fn general(code: FaultCode, cause: impl Into<String>) -> Self {
        Self { is_general: true, ..Self::new(code, cause) }
    }

    /// For a reply with an unwanted status.
    pub fn of(reply: &Reply) -> Self {
        let cause = reply.complaint();
        let failure = match reply.status.as_u16() {
            401 => Self::general(FaultCode::Denied, cause),
            403 => Self::new(FaultCode::Denied, cause),
            // A client agent may wrap its server's refusal.
            500 if cause.contains("Permission denied") || cause.contains("ACL token") => {
                Self::new(FaultCode::Denied, cause)
            }
            408 | 429 | 500.. => Self::general(FaultCode::Unavailable, cause),
            _ => Self::new(FaultCode::Invalid, cause),
        };
        Self { retry_after: reply.retry_after(), ..failure }
    }

    pub fn unexpected(cause: impl Into<String>) -> Self {
        Self::new(FaultCode::Unavailable, cause)
    }

    pub fn hidden() -> Self {
        Self::new(FaultCode::Denied, "the result is empty because the token's ACLs hide it")
    }

    pub fn state_lost() -> Self {
        let cause = "Nomad has lost its state; the last data is kept until there is some again";
        Self::general(FaultCode::Stale, cause)
    }
}

/// The parser's own message may quote a secret.
impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        let (line, column) = (error.line(), error.column());
        Self::unexpected(format!("the reply is not Nomad's JSON, at line {line}, column {column}"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::TooLarge(_) | Error::Unsendable(_) => {
                Self::new(FaultCode::Invalid, error.to_string())
            }
            _ => Self::general(FaultCode::Unavailable, error.to_string()),
        }
    }
}
