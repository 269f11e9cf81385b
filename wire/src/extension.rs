//! What liveconf ends add to both protocols. `proto/liveconf.proto` has the rules.

use std::fmt;

use liveconf_core::{FaultCode, Item, Selector};
use prost::Message;
use prost_types::value::Kind;
use serde_json::{Map, Value};

pub use crate::generated::liveconf::v1::fault::Code;
pub use crate::generated::liveconf::v1::{Document, Fault, Report};
use crate::mcp::SinkNode;
use crate::xds::Node;
use crate::{Any, from_timestamp};

/// The key and value by which a client announces itself.
pub const ANNOUNCEMENT: (&str, &str) = ("LIVECONF", "1");

/// The full name of [`Document`].
pub const DOCUMENT_MESSAGE: &str = "liveconf.v1.Document";

/// The pattern for every kind.
pub const EVERY_KIND: &str = "*/*/*";

impl SinkNode {
    /// Whether the client speaks the extension.
    pub fn is_liveconf(&self) -> bool {
        self.annotations.get(ANNOUNCEMENT.0).is_some_and(|value| value == ANNOUNCEMENT.1)
    }
}

impl Node {
    /// Whether the client speaks the extension.
    pub fn is_liveconf(&self) -> bool {
        let value = self.metadata.as_ref().and_then(|all| all.fields.get(ANNOUNCEMENT.0));
        let kind = value.and_then(|value| value.kind.as_ref());
        matches!(kind, Some(Kind::StringValue(text)) if text == ANNOUNCEMENT.1)
    }
}

/// A selector's group, version and kind as `group/version/Kind`.
pub fn to_pattern(selector: &Selector) -> String {
    let parts = [&selector.group, &selector.version, &selector.kind];
    parts.map(|part| if part.is_empty() { "*" } else { part }).join("/")
}

/// The selector that a pattern or an xDS type URL stands for.
pub fn from_pattern(pattern: &str) -> Option<Selector> {
    let mut parts = pattern.split('/').map(|part| if part == "*" { "" } else { part }.to_owned());
    let (group, version, kind) = (parts.next()?, parts.next()?, parts.next()?);
    parts.next().is_none().then(|| Selector { group, version, kind, ..Selector::default() })
}

impl Document {
    /// The document as a resource's body.
    pub fn to_any(&self) -> Any {
        Any::new(DOCUMENT_MESSAGE, self.encode_to_vec())
    }

    /// The document as a backend hands it to a store.
    pub fn as_item(&self) -> Result<Item<'_>, std::str::Utf8Error> {
        Ok(Item {
            api_version: &self.api_version,
            kind: &self.kind,
            namespace: &self.namespace,
            name: &self.name,
            metadata: str::from_utf8(&self.metadata)?,
            body: str::from_utf8(&self.body)?,
            revision: &self.revision,
            origin: &self.origin,
            line: self.line,
            created: from_timestamp(self.created),
            expires: from_timestamp(self.expires),
            sensitive: self.sensitive,
        })
    }
}

impl From<&liveconf_core::Resource> for Document {
    fn from(resource: &liveconf_core::Resource) -> Self {
        Self {
            api_version: resource.api_version().into(),
            kind: resource.kind().into(),
            namespace: resource.namespace().into(),
            name: resource.name().into(),
            metadata: metadata_json(resource).into(),
            body: resource.body().to_owned().into(),
            revision: resource.revision().into(),
            origin: resource.origin().into(),
            line: resource.line(),
            created: resource.created().map(Into::into),
            expires: resource.expires().map(Into::into),
            sensitive: resource.is_sensitive(),
        }
    }
}

/// The other metadata is spliced in as text, since a parse could round its numbers.
fn metadata_json(resource: &liveconf_core::Resource) -> String {
    let maps = [("annotations", resource.annotations()), ("labels", resource.labels())];
    let mut members = Vec::new();
    for (field, pairs) in maps.into_iter().filter(|(_, pairs)| !pairs.is_empty()) {
        let map: Map<_, _> = pairs.map(|(name, value)| (name.into(), value.into())).collect();
        members.push(format!("\"{field}\":{}", Value::Object(map)));
    }
    let other = resource.other_metadata();
    if other != "{}" {
        members.push(other[1..other.len() - 1].into());
    }
    format!("{{{}}}", members.join(","))
}

/// Only the key, since the rest may be secret.
impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Document({})", liveconf_core::Key::new(&self.kind, &self.namespace, &self.name))
    }
}

impl From<&liveconf_core::Fault> for Fault {
    fn from(fault: &liveconf_core::Fault) -> Self {
        let code = match fault.code {
            FaultCode::Absent => Code::Absent,
            FaultCode::Denied => Code::Denied,
            FaultCode::Unavailable | FaultCode::Stale => Code::Unavailable,
            FaultCode::Invalid => Code::Invalid,
            FaultCode::Collision => Code::Collision,
            FaultCode::Warning => Code::Warning,
        };
        let (place, cause) = (fault.place.clone(), fault.cause.clone());
        Self { code: code.into(), place, line: fault.line, cause }
    }
}

impl From<&Fault> for liveconf_core::Fault {
    fn from(fault: &Fault) -> Self {
        let code = match fault.code() {
            Code::Absent => FaultCode::Absent,
            Code::Denied => FaultCode::Denied,
            Code::Unavailable => FaultCode::Unavailable,
            Code::Invalid => FaultCode::Invalid,
            Code::Collision => FaultCode::Collision,
            Code::Warning => FaultCode::Warning,
        };
        Self::new(code, &fault.place, &fault.cause).at_line(fault.line)
    }
}
