//! What the host's checks made of a resource's content.

use std::any::Any;
use std::fmt;

use crate::FaultCode;

/// Shared by every copy of the content, so that nothing is worked out twice.
#[derive(Default)]
pub(crate) struct Attachments {
    /// The spec as the host's own types.
    pub specs: Vec<Box<dyn Any + Send + Sync>>,
    pub warnings: Vec<Finding>,
}

/// A fault that has no place yet, since equal content can move between files and lines.
pub(crate) struct Finding {
    pub code: FaultCode,
    /// A path from the document's root, or empty for the whole.
    pub field: String,
    pub cause: String,
}

impl Finding {
    /// A refusal of the resource as a whole.
    pub fn invalid(cause: impl fmt::Display) -> Self {
        Self { code: FaultCode::Invalid, field: String::new(), cause: cause.to_string() }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.field.as_str() {
            "" => f.write_str(&self.cause),
            field => write!(f, "{field}: {}", self.cause),
        }
    }
}
