//! gRPC streams over one HTTP/2 connection.
//!
//! This sits on `h2` rather than on a gRPC client, which would ping by the clock even while the
//! server's own pings prove it alive, hide why it went away, and keep a buffer as large as the
//! largest message.

mod call;
mod link;

use std::fmt;

pub use call::Call;
pub use link::Link;
use liveconf_core::FaultCode;
use tonic::Code;

/// Why a stream ended, or never began.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The server cannot be reached.
    Network(String),
    /// One side refused the other's certificate.
    Tls(String),
    /// The server ended the stream.
    Status(Code, String),
    /// A response cannot be read, so it is not known which collection it was for.
    Unreadable(String),
}

impl Failure {
    /// `h2` keeps only the text of an I/O error, so that is all there is to go by.
    fn of_connection(cause: impl fmt::Display) -> Self {
        let cause = cause.to_string();
        if cause.contains("fatal alert") || cause.contains("peer certificate") {
            Self::Tls(cause)
        } else if cause.contains("InvalidContentType") {
            Self::Network(format!("{cause}; if the server has no TLS, use mcp:// or xds://"))
        } else {
            Self::Network(cause)
        }
    }

    pub fn fault_code(&self) -> FaultCode {
        match self {
            Self::Tls(_) | Self::Status(Code::Unauthenticated | Code::PermissionDenied, _) => {
                FaultCode::Denied
            }
            _ => FaultCode::Unavailable,
        }
    }

    /// Whether one collection could be the cause.
    pub fn may_be_one_collection(&self) -> bool {
        use Code::{Cancelled, Ok, Unauthenticated, Unavailable, Unimplemented};
        match self {
            Self::Network(_) | Self::Tls(_) => false,
            Self::Status(Ok | Cancelled | Unauthenticated | Unavailable | Unimplemented, _) => {
                false
            }
            Self::Status(..) | Self::Unreadable(_) => true,
        }
    }

    /// Whether the server's message names the collection.
    pub fn names(&self, collection: &str) -> bool {
        let Self::Status(_, message) = self else { return false };
        let mut words = message.split(|c: char| c.is_whitespace() || "\"'`:,;()[]".contains(c));
        words.any(|word| word == collection)
    }

    /// Whether the server says that it has no such collection.
    pub fn is_refusal_of(&self, collection: &str) -> bool {
        match self {
            Self::Status(Code::NotFound, _) => true,
            Self::Status(Code::InvalidArgument, message) => {
                self.names(collection) || message.contains("collection")
            }
            _ => false,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Network(cause) | Self::Unreadable(cause) => f.write_str(cause),
            Self::Tls(cause) => write!(f, "TLS failed: {cause}"),
            Self::Status(Code::Ok, _) => f.write_str("the server ended the stream"),
            Self::Status(Code::Unimplemented, message) => write!(
                f,
                "the server lacks this protocol (Galley speaks mcp://, istiod xds://): {message}"
            ),
            Self::Status(code, message) => {
                write!(f, "the server ended the stream with {code:?}: {message}")
            }
        }
    }
}
