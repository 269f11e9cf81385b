//! Checks an item from a backend and packs it into a resource.

use std::cell::Cell;
use std::num::NonZeroI64;

use sha2::{Digest, Sha256};
use triomphe::Arc;

use super::{Header, Item, PARTS, Part, Resource, pairs, to_unix_nanos};
use crate::json::{self, Writer};

/// The largest resource that the store accepts, in bytes of JSON.
pub const MAX_RESOURCE_SIZE: usize = 256 << 20;

/// Buffers for larger resources are not worth keeping.
const MAX_KEPT_BUFFER: usize = 64 << 10;

/// Why an item is not a resource. It never quotes a value.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(String);

/// Reused, so that building a resource allocates once.
#[derive(Default)]
struct Packer {
    text: String,
    ends: [u32; PARTS],
    json: Writer,
    other_metadata: Writer,
}

thread_local!(static PACKER: Cell<Option<Packer>> = const { Cell::new(None) });

impl TryFrom<&Item<'_>> for Resource {
    type Error = Malformed;

    fn try_from(item: &Item<'_>) -> Result<Self, Malformed> {
        check_envelope(item)?;
        let mut packer = PACKER.take().unwrap_or_default();
        let resource = packer.pack(item)?;
        if resource.size() <= MAX_KEPT_BUFFER {
            PACKER.set(Some(packer));
        }
        Ok(resource)
    }
}

fn check_envelope(item: &Item) -> Result<(), Malformed> {
    let names = [item.kind, item.namespace, item.name, item.api_version];
    let rest = [item.metadata, item.body, item.revision, item.origin];
    let size: usize = names.iter().chain(&rest).map(|text| text.len()).sum();
    let cause = if item.kind.is_empty() {
        "it has no kind".into()
    } else if item.name.is_empty() {
        "it has no name".into()
    } else if names.iter().any(|name| name.contains('\0')) {
        "its key or apiVersion holds a NUL character".into()
    } else if size > MAX_RESOURCE_SIZE {
        format!("it has {size} bytes, and the limit is {MAX_RESOURCE_SIZE}")
    } else {
        return Ok(());
    };
    Err(Malformed(cause))
}

impl Packer {
    fn pack(&mut self, item: &Item) -> Result<Resource, Malformed> {
        self.text.clear();
        self.push(Part::Kind, item.kind);
        self.push(Part::Namespace, item.namespace);
        self.push(Part::Name, item.name);
        self.push(Part::ApiVersion, item.api_version);
        self.push_metadata(item.metadata)?;
        let reserved = ["apiVersion", "kind", "metadata"];
        self.text.push_str(canonical("body", item.body, &reserved, &mut self.json)?);
        self.end(Part::Body);
        let digest = Sha256::digest(&self.text).into();
        self.push(Part::Revision, item.revision);
        self.push(Part::Origin, item.origin);

        let kubernetes_secret =
            item.kind.eq_ignore_ascii_case("Secret") && matches!(item.api_version, "" | "v1");
        let header = Header {
            attachments: None,
            digest,
            created: NonZeroI64::new(to_unix_nanos(item.created)),
            expires: NonZeroI64::new(to_unix_nanos(item.expires)),
            line: item.line,
            sensitive: item.sensitive || kubernetes_secret,
            ends: self.ends,
        };
        Ok(Resource(Arc::from_header_and_str(header, &self.text)))
    }

    fn push_metadata(&mut self, metadata: &str) -> Result<(), Malformed> {
        let reserved = ["name", "namespace", "revision"];
        let metadata = canonical("metadata", metadata, &reserved, &mut self.json)?;
        let (mut labels, mut annotations) = ("{}", "{}");
        let other = &mut self.other_metadata;
        other.clear();
        other.begin_object().map_err(|error| Malformed(error.to_string()))?;
        json::for_each_member(metadata, |key, value| match (&*key, value) {
            // An empty `labels` is kept as it was written, like any other field.
            (_, "{}" | "null") => push_member(other, &key, value),
            ("labels", _) => labels = value,
            ("annotations", _) => annotations = value,
            _ => push_member(other, &key, value),
        });
        other.end_object();

        let maps =
            [(Part::Labels, "labels", labels), (Part::Annotations, "annotations", annotations)];
        for (part, field, object) in maps {
            pairs::encode(object, &mut self.text)
                .ok_or_else(|| Malformed(format!("metadata.{field} must map names to strings")))?;
            self.ends[part as usize] = terminate(&mut self.text);
        }
        self.text.push_str(self.other_metadata.as_str());
        self.end(Part::OtherMetadata);
        Ok(())
    }

    fn push(&mut self, part: Part, text: &str) {
        self.text.push_str(text);
        self.end(part);
    }

    fn end(&mut self, part: Part) {
        self.ends[part as usize] = terminate(&mut self.text);
    }
}

fn canonical<'a>(
    what: &str,
    json: &'a str,
    reserved: &[&str],
    scratch: &'a mut Writer,
) -> Result<&'a str, Malformed> {
    json::canonicalize_object(if json.is_empty() { "{}" } else { json }, reserved, scratch)
        .map_err(|error| Malformed(format!("malformed JSON in its {what}: {error}")))
}

fn push_member(object: &mut Writer, key: &str, value: &str) {
    object.key(key);
    object.raw(value);
}

fn terminate(text: &mut String) -> u32 {
    // Canonical form is at most six times the checked size, so this cannot overflow.
    let end = text.len() as u32;
    text.push('\0');
    end
}
