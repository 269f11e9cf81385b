//! Names, times and wrapping in the envelope that both protocols use.

use std::time::SystemTime;

use bytes::Bytes;
use prost::Message;
use prost_types::Timestamp;

use crate::{Any, Protocol, Resource};

/// The message that each entry of an xDS response holds.
pub const RESOURCE_MESSAGE: &str = "istio.mcp.v1alpha1.Resource";

impl Any {
    /// Wraps the encoding of the message with this full name.
    pub fn new(message: &str, value: impl Into<Bytes>) -> Self {
        Self { type_url: format!("type.googleapis.com/{message}"), value: value.into() }
    }

    /// The full name of the message inside.
    pub fn message_name(&self) -> &str {
        self.type_url.rsplit_once('/').map_or(&self.type_url, |(_, name)| name)
    }
}

impl Resource {
    /// Encodes it as an entry of a response's `resources`.
    pub fn to_entry(&self, protocol: Protocol) -> Bytes {
        let encoded = self.encode_to_vec();
        match protocol {
            Protocol::Mcp => encoded.into(),
            Protocol::Xds => Any::new(RESOURCE_MESSAGE, encoded).encode_to_vec().into(),
        }
    }

    /// Decodes an entry of a response's `resources`. The body shares the entry's memory.
    pub fn from_entry(protocol: Protocol, mut entry: Bytes) -> Result<Self, String> {
        if protocol == Protocol::Xds {
            let outer = Any::decode(entry).map_err(|error| error.to_string())?;
            if outer.message_name() != RESOURCE_MESSAGE {
                return Err(format!("it is a {:?}, not an MCP resource", outer.message_name()));
            }
            entry = outer.value;
        }
        Self::decode(entry).map_err(|error| error.to_string())
    }
}

/// The name that Istio's ends know a resource by.
pub fn join_name(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { name.into() } else { format!("{namespace}/{name}") }
}

/// The namespace and the name. A namespace holds no slash, though a name may.
pub fn split_name(name: &str) -> (&str, &str) {
    name.split_once('/').unwrap_or(("", name))
}

/// A time that is set. Galley writes the year 1 for none, and istiod 1970.
pub fn from_timestamp(time: Option<Timestamp>) -> Option<SystemTime> {
    SystemTime::try_from(time?).ok().filter(|time| *time > SystemTime::UNIX_EPOCH)
}
