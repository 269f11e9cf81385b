//! Turns a document into its results: one resource, or one for each item of a List.

use super::cursor::{Cursor, Shape};
use super::draft::Draft;
use super::error::{Fallible, Flaw};
use super::lines::Lines;
use super::{Document, Error, MAX_ERRORS};
use crate::json::Writer;

/// Each level reads its items again, so Lists within Lists have a limit of their own.
const MAX_NESTED_LISTS: usize = 8;

/// Gathers the results of one [`Source`](super::Source).
pub(super) struct Collector<'a> {
    pub lines: Lines<'a>,
    pub draft: Box<Draft>,
    pub results: Vec<Result<Document, Error>>,
    pub errors: usize,
}

/// The List around a document. The API server leaves the type out of the items of a `FooList`.
#[derive(Default)]
struct Parent {
    api_version: String,
    item_kind: String,
    depth: usize,
}

impl Collector<'_> {
    /// Reads the document at the cursor. An `Err` means that it did not parse.
    pub fn collect(&mut self, cursor: &mut impl Cursor) -> Fallible {
        self.collect_within(cursor, &Parent::default())
    }

    fn collect_within<C: Cursor>(&mut self, cursor: &mut C, parent: &Parent) -> Fallible {
        *cursor.rejected() = None;
        let (shape, at) = cursor.peek()?;
        if shape != Shape::Mapping {
            if parent.depth == 0 {
                // A syntax error further on is the better explanation.
                cursor.copy(&mut Writer::default())?;
            }
            let found = match shape {
                Shape::Null if parent.depth == 0 => return Ok(()),
                Shape::Null => "an empty item",
                Shape::Sequence => "a list, which belongs in the `items` of a `kind: List`",
                _ => "a single value",
            };
            let cause = format!("expected a mapping with `kind` and `metadata`, found {found}");
            return Err(Flaw::new(at, cause));
        }

        let items = self.draft.read(cursor, at)?;
        if self.draft.kind.is_empty() && !parent.item_kind.is_empty() {
            cursor.spend(parent.item_kind.len() + parent.api_version.len(), at)?;
            self.draft.kind.clone_from(&parent.item_kind);
            if self.draft.api_version.is_empty() {
                self.draft.api_version.clone_from(&parent.api_version);
            }
        }
        if self.draft.kind == "List" || (self.draft.kind.ends_with("List") && items.is_some()) {
            return self.collect_list(cursor, at, items, parent.depth + 1);
        }
        if let Some(items) = items {
            cursor.resume(items, |cursor| self.draft.keep_items(cursor))?;
        }

        let line = self.lines.number_at(at);
        let outcome = match cursor.rejected().take() {
            Some(flaw) => Err(flaw),
            None => self.draft.finish(line).map_err(|cause| Flaw::new(at, cause)),
        };
        match outcome {
            Ok(document) => self.results.push(Ok(document)),
            Err(flaw) => {
                self.report(*flaw, Some(self.draft.kind.clone()).filter(|kind| !kind.is_empty()))
            }
        }
        Ok(())
    }

    pub fn report(&mut self, flaw: Flaw, kind: Option<String>) {
        self.errors += 1;
        let located = |flaw: Flaw| flaw.locate(&self.lines);
        if self.errors <= MAX_ERRORS {
            self.results.push(Err(Error { kind, ..located(flaw) }));
        } else if self.errors == MAX_ERRORS + 1 {
            let cause = format!("more than {MAX_ERRORS} errors; those from here on are not listed");
            self.results.push(Err(located(Flaw { cause: cause.into(), ..flaw })));
        }
    }

    /// An error of the List itself has no kind, since items of any kind may be lost with it.
    fn collect_list<C: Cursor>(
        &mut self,
        cursor: &mut C,
        at: usize,
        items: Option<C::Deferred>,
        depth: usize,
    ) -> Fallible {
        if depth > MAX_NESTED_LISTS {
            return Err(Flaw::new(at, format!("more than {MAX_NESTED_LISTS} Lists are nested")));
        }
        if let Some(flaw) = cursor.rejected().take() {
            return Err(flaw);
        }
        let items = items.ok_or_else(|| Flaw::new(at, "the List has no `items`"))?;
        let items = cursor.resume(items, |cursor| match cursor.peek()? {
            (Shape::Sequence, _) => cursor.elements(),
            (Shape::Null, _) => Ok(Vec::new()),
            (_, at) => Err(Flaw::new(at, "the `items` of a List must be a list")),
        })?;
        let list = Parent {
            api_version: self.draft.api_version.clone(),
            item_kind: self.draft.kind.strip_suffix("List").unwrap_or_default().to_owned(),
            depth,
        };
        for item in items {
            if let Err(flaw) = cursor.resume(item, |cursor| self.collect_within(cursor, &list)) {
                self.report(*flaw, None);
            }
        }
        Ok(())
    }
}
