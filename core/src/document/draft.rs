//! Sorts the fields of one document into the parts of a resource.

use super::Document;
use super::cursor::{Cursor, Key, Shape};
use super::error::{Fallible, Flaw};
use crate::Item;
use crate::json::Writer;

const TOP_KEYS: [&str; 4] = ["apiVersion", "kind", "metadata", "spec"];
const METADATA_KEYS: [&str; 5] = ["name", "namespace", "labels", "annotations", "revision"];

/// A resource being read. Its buffers serve one document after another.
#[derive(Default)]
pub(super) struct Draft {
    pub api_version: String,
    pub kind: String,
    metadata: Metadata,
    body: Writer,
}

#[derive(Default)]
struct Metadata {
    name: String,
    namespace: String,
    revision: String,
    rest: Writer,
}

impl Draft {
    /// Reads a mapping. Its `items` are returned unread, as their meaning depends on the kind,
    /// which may come after them.
    pub fn read<C: Cursor>(&mut self, cursor: &mut C, at: usize) -> Fallible<Option<C::Deferred>> {
        self.api_version.clear();
        self.kind.clear();
        self.metadata.clear();
        self.body.clear();
        self.body.begin_object().map_err(|_| Flaw::too_deep(at))?;

        let mut items = None;
        let mut repeats = Repeats::default();
        members_in_any_case(cursor, &TOP_KEYS, |cursor, key| {
            repeats.note(key);
            match key.text {
                "apiVersion" => self.api_version = text(cursor, "apiVersion")?,
                "kind" => self.kind = text(cursor, "kind")?,
                "metadata" => self.metadata.read(cursor)?,
                "items" => items = Some(cursor.defer()?),
                other => {
                    self.body.key(other);
                    cursor.copy(&mut self.body)?;
                }
            }
            Ok(())
        })?;
        repeats.check().map(|()| items)
    }

    /// Reads the `items` of a document that is not a List.
    pub fn keep_items(&mut self, cursor: &mut impl Cursor) -> Fallible {
        self.body.key("items");
        cursor.copy(&mut self.body)
    }

    /// The resource, or what it lacks.
    pub fn finish(&mut self, line: u32) -> Result<Document, &'static str> {
        let Metadata { name, namespace, revision, rest } = &self.metadata;
        if self.kind.is_empty() {
            return Err("`kind` is missing");
        }
        if name.is_empty() {
            return Err("`metadata.name` is missing");
        }
        self.body.end_object();
        Ok(Document::new(&Item {
            api_version: &self.api_version,
            kind: &self.kind,
            namespace,
            name,
            metadata: if rest.as_str() == "{}" { "" } else { rest.as_str() },
            body: self.body.as_str(),
            revision,
            line,
            ..Item::default()
        }))
    }
}

impl Metadata {
    fn clear(&mut self) {
        self.name.clear();
        self.namespace.clear();
        self.revision.clear();
        self.rest.clear();
    }

    fn read(&mut self, cursor: &mut impl Cursor) -> Fallible {
        self.clear();
        let at = match cursor.peek()? {
            (Shape::Mapping, at) => at,
            (Shape::Null, _) => return cursor.text().map(drop),
            (_, at) => return refuse(cursor, at, "`metadata` must be a mapping".into()),
        };
        self.rest.begin_object().map_err(|_| Flaw::too_deep(at))?;
        members_in_any_case(cursor, &METADATA_KEYS, |cursor, key| {
            match key.text {
                "name" => self.name = text(cursor, "metadata.name")?,
                "namespace" => self.namespace = text(cursor, "metadata.namespace")?,
                "revision" => self.revision = text(cursor, "metadata.revision")?,
                "labels" | "annotations" => copy_texts(cursor, key.text, &mut self.rest)?,
                other => {
                    self.rest.key(other);
                    cursor.copy(&mut self.rest)?;
                }
            }
            Ok(())
        })?;
        self.rest.end_object();
        Ok(())
    }
}

/// Notices two documents run together, where keeping the last of each key would lose the first.
#[derive(Default)]
struct Repeats {
    counts: [u32; 4],
    first_repeat: Option<usize>,
}

impl Repeats {
    const KEYS: [&str; 4] = ["apiVersion", "kind", "metadata", "items"];

    fn note(&mut self, key: Key) {
        if let Some(index) = Self::KEYS.iter().position(|&name| name == key.text && !key.merged) {
            self.counts[index] += 1;
            if self.counts[index] > 1 {
                self.first_repeat.get_or_insert(key.offset);
            }
        }
    }

    fn check(&self) -> Fallible {
        let (field, offset) = match (self.counts, self.first_repeat) {
            ([_, (2..), (2..), _], Some(offset)) => ("metadata", offset),
            ([_, (2..), _, (2..)], Some(offset)) => ("items", offset),
            _ => return Ok(()),
        };
        Err(Flaw::new(offset, format!("`kind` and `{field}` appear twice; is a `---` missing?")))
    }
}

/// Visits a mapping's members. A key that differs from one of `names` in case alone is given that
/// name, unless the mapping has the proper spelling too.
fn members_in_any_case<C: Cursor, const N: usize>(
    cursor: &mut C,
    names: &[&str; N],
    mut visit: impl FnMut(&mut C, Key) -> Fallible,
) -> Fallible {
    let mut present = [false; N];
    let mut variants = Vec::new();
    cursor.members(&mut |cursor, key| {
        match names.iter().position(|name| name.eq_ignore_ascii_case(key.text)) {
            Some(index) if names[index] == key.text => present[index] = true,
            Some(index) => {
                variants.push((
                    index,
                    key.text.to_owned(),
                    key.offset,
                    key.merged,
                    cursor.defer()?,
                ));
                return Ok(());
            }
            None => {}
        }
        visit(cursor, key)
    })?;
    variants.into_iter().try_for_each(|(index, written, offset, merged, value)| {
        let text = if present[index] { &written } else { names[index] };
        cursor.resume(value, |cursor| visit(cursor, Key { text, offset, merged }))
    })
}

/// Copies labels or annotations, whose values are text whatever they look like.
fn copy_texts(cursor: &mut impl Cursor, field: &str, writer: &mut Writer) -> Fallible {
    writer.key(field);
    let at = match cursor.peek()? {
        (Shape::Mapping, at) => at,
        (Shape::Null, _) => return cursor.copy(writer),
        (_, at) => return refuse(cursor, at, format!("`metadata.{field}` must be a mapping")),
    };
    writer.begin_object().map_err(|_| Flaw::too_deep(at))?;
    cursor.members(&mut |cursor, key| {
        writer.key(key.text);
        writer.string(&text(cursor, format_args!("metadata.{field}.{:.80}", key.text))?);
        Ok(())
    })?;
    writer.end_object();
    Ok(())
}

fn text(cursor: &mut impl Cursor, field: impl std::fmt::Display) -> Fallible<String> {
    let (found, at) = match cursor.peek()? {
        (Shape::Null | Shape::Scalar, _) => return cursor.text(),
        (Shape::Mapping, at) => ("a mapping", at),
        (Shape::Sequence, at) => ("a list", at),
    };
    let field = field.to_string();
    refuse(cursor, at, format!("`{}` must be text, not {found}", field.escape_debug()))?;
    Ok(String::new())
}

/// Passes over a value of the wrong shape.
fn refuse(cursor: &mut impl Cursor, at: usize, cause: String) -> Fallible {
    // A flaw within the value says more: `name: {{ x }}` is an unrendered template.
    cursor.copy(&mut Writer::default())?;
    cursor.reject(Flaw::new(at, cause));
    Ok(())
}
