//! Faults: what is wrong with a source, as data.

use std::fmt;

use liveconf_abi as abi;

/// Something that is wrong at present. It lasts until its cause is mended.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fault {
    /// The file, address or resource at fault.
    pub place: String,
    /// The line within `place`, from 1; 0 if there is none.
    pub line: u32,
    /// What sort of fault it is.
    pub code: FaultCode,
    /// What is wrong, for a person to read. It must not quote a secret.
    pub cause: String,
}

/// The sorts of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u32)]
pub enum FaultCode {
    /// The source does not define what was asked for.
    Absent = abi::FAULT_ABSENT,
    /// The source refuses the credentials, or they lack a right.
    Denied = abi::FAULT_DENIED,
    /// The source cannot be reached or read at present.
    Unavailable = abi::FAULT_UNAVAILABLE,
    /// The data or the request is wrong, and retrying will not help.
    Invalid = abi::FAULT_INVALID,
    /// Two resources share a key, and one of them is served.
    Collision = abi::FAULT_COLLISION,
    /// A resource is served although something in it is doubtful, such as an unknown field.
    Warning = abi::FAULT_WARNING,
    /// The source is itself serving its last good data, which is whole but may be behind.
    Stale = abi::FAULT_STALE,
}

impl Fault {
    /// A fault with no line.
    pub fn new(code: FaultCode, place: impl Into<String>, cause: impl fmt::Display) -> Self {
        Self { place: place.into(), line: 0, code, cause: cause.to_string() }
    }

    /// Sets the line.
    #[must_use]
    pub fn at_line(self, line: u32) -> Self {
        Self { line, ..self }
    }
}

impl FaultCode {
    /// The code's name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Absent => "absent",
            Self::Denied => "denied",
            Self::Unavailable => "unavailable",
            Self::Invalid => "invalid",
            Self::Collision => "collision",
            Self::Warning => "warning",
            Self::Stale => "stale",
        }
    }

    /// Whether data is missing or out of date because of it.
    pub fn affects_status(self) -> bool {
        !matches!(self, Self::Collision | Self::Warning)
    }

    /// A code from a later revision of the ABI reads as a passing failure.
    pub(crate) fn from_abi(code: u32) -> Self {
        [Self::Absent, Self::Denied, Self::Invalid, Self::Collision, Self::Warning, Self::Stale]
            .into_iter()
            .find(|known| *known as u32 == code)
            .unwrap_or(Self::Unavailable)
    }
}

/// `place:line: cause`, as compilers write it.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.place.as_str(), self.line) {
            ("", _) => f.write_str(&self.cause),
            (place, 0) => write!(f, "{place}: {}", self.cause),
            (place, line) => write!(f, "{place}:{line}: {}", self.cause),
        }
    }
}
