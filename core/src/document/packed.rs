//! A finished resource, in one allocation.

use std::fmt;

use crate::Item;

/// One resource of a file.
#[derive(Clone, PartialEq, Eq)]
pub struct Document {
    /// The fields, end to end.
    text: Box<str>,
    ends: [u32; 7],
    line: u32,
}

impl Document {
    pub(super) fn new(item: &Item) -> Self {
        let Item { api_version, kind, namespace, name, metadata, body, revision, line, .. } = *item;
        let fields = [api_version, kind, namespace, name, metadata, body, revision];
        let mut text = String::with_capacity(fields.iter().map(|field| field.len()).sum());
        // The limits on size and expansion keep a document below 4 GiB.
        let ends = fields.map(|field| {
            text.push_str(field);
            text.len() as u32
        });
        Self { text: text.into(), ends, line }
    }

    /// The resource, with canonical JSON for its metadata and body. The caller adds the origin.
    pub fn item(&self) -> Item<'_> {
        let mut start = 0;
        let [api_version, kind, namespace, name, metadata, body, revision] =
            self.ends.map(|end| &self.text[std::mem::replace(&mut start, end as usize)..start]);
        let line = self.line;
        Item {
            api_version,
            kind,
            namespace,
            name,
            metadata,
            body,
            revision,
            line,
            ..Item::default()
        }
    }
}

/// Leaves out the values, which may be secret.
impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Item { kind, namespace, name, line, .. } = self.item();
        f.debug_struct("Document")
            .field("kind", &kind)
            .field("namespace", &namespace)
            .field("name", &name)
            .field("line", &line)
            .finish_non_exhaustive()
    }
}
