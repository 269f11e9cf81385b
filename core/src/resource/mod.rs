//! The resource model: what the store holds, and how one is named and selected.

mod attachments;
mod build;
mod item;
mod key;
mod labels;
mod near_kind;
mod pairs;
mod selector;

use std::any::Any;
use std::fmt;
use std::num::NonZeroI64;
use std::time::SystemTime;

pub(crate) use attachments::{Attachments, Finding};
pub use build::{MAX_RESOURCE_SIZE, Malformed};
pub use item::Item;
pub(crate) use item::{from_unix_nanos, to_unix_nanos};
pub use key::{Key, KeyBuf};
pub use labels::LabelSelector;
pub use near_kind::NearKind;
pub use pairs::Pairs;
pub use selector::Selector;
use triomphe::{Arc, HeaderSlice};

use crate::json::{at_path, push_quoted};

/// An immutable document, cheap to clone.
///
/// Each string that it lends is followed in memory by a NUL, so C can borrow it as it is.
/// Two resources are equal when their content is, whatever their revision or origin.
#[derive(Clone)]
pub struct Resource(Arc<HeaderSlice<Header, str>>);

/// The parts of a resource's text, in order, each ending in a NUL.
/// The digest covers everything up to the end of `Body`.
#[derive(Clone, Copy)]
enum Part {
    Kind,
    Namespace,
    Name,
    ApiVersion,
    Labels,
    Annotations,
    OtherMetadata,
    Body,
    Revision,
    Origin,
}

const PARTS: usize = Part::Origin as usize + 1;

// The C layout keeps `ends` next to the text, so a key lookup touches adjacent memory.
#[repr(C)]
struct Header {
    attachments: Option<std::sync::Arc<Attachments>>,
    digest: [u8; 32],
    created: Option<NonZeroI64>,
    expires: Option<NonZeroI64>,
    line: u32,
    sensitive: bool,
    ends: [u32; PARTS],
}

impl Resource {
    #[inline]
    fn part(&self, part: Part) -> &str {
        let ends = &self.0.header.ends;
        let start = (part as usize).checked_sub(1).map_or(0, |before| ends[before] as usize + 1);
        &self.0.slice[start..ends[part as usize] as usize]
    }

    /// Bytes that sort as the key does.
    #[inline]
    pub(crate) fn sort_key(&self) -> &[u8] {
        &self.0.slice.as_bytes()[..self.0.header.ends[Part::Name as usize] as usize]
    }

    #[inline]
    pub(crate) fn key_bytes(&self) -> [&[u8]; 3] {
        let (text, ends) = (self.0.slice.as_bytes(), &self.0.header.ends);
        let [kind, namespace, name] = [ends[0], ends[1], ends[2]].map(|end| end as usize);
        [&text[..kind], &text[kind + 1..namespace], &text[namespace + 1..name]]
    }

    /// The kind, namespace and name.
    #[inline]
    pub fn key(&self) -> Key<'_> {
        Key::new(self.kind(), self.namespace(), self.name())
    }

    /// What sort of resource this is.
    #[inline]
    pub fn kind(&self) -> &str {
        self.part(Part::Kind)
    }

    /// Empty for a resource outside any namespace.
    #[inline]
    pub fn namespace(&self) -> &str {
        self.part(Part::Namespace)
    }

    /// Unique within the kind and namespace.
    #[inline]
    pub fn name(&self) -> &str {
        self.part(Part::Name)
    }

    /// `group/version`, a bare version, or empty.
    pub fn api_version(&self) -> &str {
        self.part(Part::ApiVersion)
    }

    /// The labels, sorted by name.
    pub fn labels(&self) -> Pairs<'_> {
        Pairs::new(self.part(Part::Labels))
    }

    /// The annotations, sorted by name.
    pub fn annotations(&self) -> Pairs<'_> {
        Pairs::new(self.part(Part::Annotations))
    }

    /// The metadata that has no accessor of its own, such as `uid`, as a JSON object.
    pub fn other_metadata(&self) -> &str {
        self.part(Part::OtherMetadata)
    }

    /// `spec` and every other top-level field, as a canonical JSON object.
    #[inline]
    pub fn body(&self) -> &str {
        self.part(Part::Body)
    }

    /// The source's own version of the resource, or empty.
    pub fn revision(&self) -> &str {
        self.part(Part::Revision)
    }

    /// The file or address that the resource came from, or empty.
    pub fn origin(&self) -> &str {
        self.part(Part::Origin)
    }

    /// The line within [`origin`](Self::origin), from 1; 0 if there is none.
    pub fn line(&self) -> u32 {
        self.0.header.line
    }

    /// When the source created the resource.
    pub fn created(&self) -> Option<SystemTime> {
        from_unix_nanos(self.0.header.created?.get())
    }

    /// When the resource stops being valid.
    pub fn expires(&self) -> Option<SystemTime> {
        from_unix_nanos(self.0.header.expires?.get())
    }

    /// Whether the values must stay out of logs, errors and listings.
    pub fn is_sensitive(&self) -> bool {
        self.0.header.sensitive
    }

    /// The SHA-256 of the content: everything but revision, origin, times and sensitivity.
    pub fn digest(&self) -> &[u8; 32] {
        &self.0.header.digest
    }

    /// The JSON text of `spec`, unless that is missing or null.
    pub fn spec_json(&self) -> Option<&str> {
        at_path(self.body(), "spec").filter(|spec| *spec != "null")
    }

    /// The spec as the type that was given to [`StoreBuilder::typed`](crate::StoreBuilder::typed)
    /// for this kind, or that an inspector attached. It was decoded when the resource arrived, so
    /// this costs nothing.
    pub fn spec<T: Any>(&self) -> Option<&T> {
        self.attachments()?.specs.iter().find_map(|spec| spec.downcast_ref())
    }

    /// The whole document as one line of JSON.
    pub fn to_json(&self) -> String {
        let mut out = String::with_capacity(self.size() + 64);
        out.push('{');
        push_text_member(&mut out, "apiVersion", self.api_version());
        push_text_member(&mut out, "kind", self.kind());
        push_key(&mut out, "metadata");
        out.push('{');
        push_text_member(&mut out, "name", self.name());
        push_text_member(&mut out, "namespace", self.namespace());
        for (field, pairs) in [("labels", self.labels()), ("annotations", self.annotations())] {
            if !pairs.is_empty() {
                push_key(&mut out, field);
                out.push('{');
                for (name, value) in pairs {
                    push_key(&mut out, name);
                    push_quoted(&mut out, value);
                }
                out.push('}');
            }
        }
        push_text_member(&mut out, "revision", self.revision());
        close_with_members(&mut out, self.other_metadata());
        close_with_members(&mut out, self.body());
        out
    }

    pub(crate) fn size(&self) -> usize {
        self.0.slice.len()
    }

    pub(crate) fn attachments(&self) -> Option<&std::sync::Arc<Attachments>> {
        self.0.header.attachments.as_ref()
    }

    /// Sets the attachments of a resource that is not shared yet.
    pub(crate) fn attach(&mut self, attachments: Option<std::sync::Arc<Attachments>>) {
        if let Some(inner) = Arc::get_mut(&mut self.0) {
            inner.header.attachments = attachments;
        }
    }

    /// Whether the two are equal outside their digests too.
    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        let extras = |h: &Header| (h.created, h.expires, h.line, h.sensitive);
        self == other
            && extras(&self.0.header) == extras(&other.0.header)
            && self.revision() == other.revision()
            && self.origin() == other.origin()
    }
}

fn push_key(out: &mut String, key: &str) {
    if !out.ends_with('{') {
        out.push(',');
    }
    push_quoted(out, key);
    out.push(':');
}

fn push_text_member(out: &mut String, key: &str, text: &str) {
    if !text.is_empty() {
        push_key(out, key);
        push_quoted(out, text);
    }
}

/// Ends the open object with the members of another.
fn close_with_members(out: &mut String, object: &str) {
    if object != "{}" {
        out.push(',');
    }
    out.push_str(&object[1..]);
}

impl PartialEq for Resource {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.digest() == other.digest()
    }
}

impl Eq for Resource {}

impl fmt::Debug for Resource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_sensitive() {
            write!(f, "{} (sensitive)", self.key())
        } else {
            f.write_str(&self.to_json())
        }
    }
}
