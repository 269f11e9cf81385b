//! The ways that a request fails.

use std::fmt;
use std::time::Duration;

use http::StatusCode;
use liveconf_core::FaultCode;
use liveconf_plugin_support::root_cause;
use serde::Deserialize;

use super::access::describe_auth_error;

const MAX_MESSAGE_CHARS: usize = 400;

#[derive(Clone)]
pub enum Failure {
    /// No credentials could be had.
    Credentials(String),
    /// No answer came, or only part of one.
    Connection(String),
    /// The answer made no sense.
    Malformed(String),
    /// The server said no, by an HTTP status or in a watch's ERROR event.
    Refused { code: StatusCode, message: String, retry_after: Option<Duration> },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: u16,
    message: String,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    retry_after_seconds: Option<u64>,
}

impl Failure {
    /// `body` is a Status object or plain text. An ERROR event has no HTTP `code` of its own.
    pub fn refused(code: Option<StatusCode>, retry_after: Option<u64>, body: &str) -> Self {
        let plain = |_| Status {
            message: body.trim().lines().next().unwrap_or_default().into(),
            ..Status::default()
        };
        let status = serde_json::from_str(body).unwrap_or_else(plain);
        let code = code.or(StatusCode::from_u16(status.code).ok());
        Self::Refused {
            code: code.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR),
            message: status.message.chars().take(MAX_MESSAGE_CHARS).collect(),
            retry_after: retry_after
                .or(status.details.retry_after_seconds)
                .map(Duration::from_secs),
        }
    }

    pub fn code(&self) -> Option<StatusCode> {
        if let Self::Refused { code, .. } = self { Some(*code) } else { None }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        if let Self::Refused { retry_after, .. } = self { *retry_after } else { None }
    }

    /// Whether the server cannot serve the version that was asked for: it is too old or, after a
    /// restore from backup, too new.
    pub fn is_version_lost(&self) -> bool {
        matches!(self, Self::Refused { code, message, .. }
            if *code == StatusCode::GONE || message.contains("Too large resource version"))
    }

    /// Whether a healthy server says this once in a while: a page has expired, or the cache of a
    /// kind is filling after its CRD was written.
    pub fn is_routine(&self) -> bool {
        self.is_version_lost()
            || matches!(self, Self::Refused { message, .. } if message.contains("(re)initializing"))
    }

    pub fn fault_code(&self) -> FaultCode {
        match (self, self.code().map(|code| code.as_u16())) {
            (Self::Credentials(_), _) | (_, Some(401 | 403)) => FaultCode::Denied,
            (_, Some(400 | 405 | 422)) => FaultCode::Invalid,
            _ => FaultCode::Unavailable,
        }
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        let mut causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        match causes.find_map(|cause| cause.downcast_ref()) {
            Some(auth) => Self::Credentials(describe_auth_error(auth)),
            None => Self::Connection(root_cause(&error)),
        }
    }
}

/// serde's own message may quote a value.
impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(format!(
            "unexpected JSON at line {} column {}",
            error.line(),
            error.column()
        ))
    }
}

impl From<std::str::Utf8Error> for Failure {
    fn from(_: std::str::Utf8Error) -> Self {
        Self::Malformed("it is not UTF-8".into())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Credentials(cause) | Self::Connection(cause) => f.write_str(cause),
            Self::Malformed(cause) => write!(f, "the answer is malformed: {cause}"),
            Self::Refused { code, message, .. } if message.is_empty() => code.fmt(f),
            Self::Refused { code, message, .. } => write!(f, "{code}: {message}"),
        }
    }
}
