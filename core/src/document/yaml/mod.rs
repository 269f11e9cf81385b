//! Reads a YAML document by streaming the parser's events into JSON.

mod events;
mod outline;
mod parser;
mod scalar;
mod syntax;
mod tape;

use std::borrow::Cow;

use self::events::{Bookmark, Event, Events};
pub(crate) use self::outline::Outline;
use super::budget::Allowance;
use super::cursor::{Cursor, Key, Shape};
use super::error::{Fallible, Flaw};
use super::list::Collector;
use crate::json::Writer;

/// How often a document is mended and read again. Each time mends one scalar.
const MAX_MENDS: usize = 16;

/// Reads the document that fills `text` from `start`. On an `Err`, nothing of it is collected.
pub(super) fn read(
    text: &str,
    start: usize,
    allowance: &mut Allowance,
    collector: &mut Collector,
) -> Fallible {
    let (collected, errors) = (collector.results.len(), collector.errors);
    with_mends(text, |text| {
        let outcome = traverse(text, start, allowance, |cursor| collector.collect(cursor));
        outcome.inspect_err(|_| {
            collector.results.truncate(collected);
            collector.errors = errors;
        })
    })
}

/// Writes the document that fills `text` from `start` as JSON, whatever its shape.
pub(super) fn copy(
    text: &str,
    start: usize,
    allowance: &mut Allowance,
    writer: &mut Writer,
) -> Fallible {
    with_mends(text, |text| {
        writer.clear();
        traverse(text, start, allowance, |cursor| {
            cursor.copy(writer)?;
            cursor.rejected.take().map_or(Ok(()), Err)
        })
    })
}

/// Runs `attempt` again for as long as it fails on something that `kubectl` accepts.
fn with_mends(text: &str, mut attempt: impl FnMut(&str) -> Fallible) -> Fallible {
    let mut mends = 0;
    let mut text = Cow::Borrowed(text);
    while let Err(flaw) = attempt(&text) {
        let mendable = mends < MAX_MENDS && flaw.cause == syntax::UNKNOWN_ESCAPE;
        match mendable.then(|| parser::without_escaped_apostrophes(&text, flaw.offset)).flatten() {
            Some(mended) => text = mended.into(),
            None => return Err(syntax::add_hint(flaw, &text)),
        }
        mends += 1;
    }
    Ok(())
}

/// Lets `visit` consume the root node, and checks that nothing follows it.
fn traverse(
    text: &str,
    start: usize,
    allowance: &mut Allowance,
    visit: impl FnOnce(&mut YamlCursor) -> Fallible,
) -> Fallible {
    let events = Events::open(text, start, allowance)?;
    let mut cursor = YamlCursor { text, events, rejected: None };
    visit(&mut cursor)?;
    cursor.events.close(text.len())
}

struct YamlCursor<'a, 'b> {
    text: &'a str,
    events: Events<'a, 'b>,
    rejected: Option<Box<Flaw>>,
}

impl YamlCursor<'_, '_> {
    /// Visits the members of a mapping that has been opened. Merged members come where the merge
    /// key stands, so they replace earlier keys, as they do in `kubectl`.
    fn visit_members<F>(&mut self, merged: bool, visit: &mut F) -> Fallible
    where
        F: FnMut(&mut Self, Key) -> Fallible,
    {
        loop {
            let event = self.events.next()?;
            let offset = self.events.offset();
            match event {
                Event::End => return Ok(()),
                Event::Scalar(key) if key.is_merge_key() => self.merge(visit)?,
                Event::Scalar(key) => {
                    let text = self.accept(key.into_key()).unwrap_or_default();
                    visit(self, Key { text: &text, offset, merged })?;
                }
                collection => {
                    self.reject(syntax::collection_as_key(self.text, offset));
                    self.copy_event(collection, &mut Writer::default())?;
                    self.events.defer()?;
                }
            }
        }
    }

    fn merge(&mut self, visit: &mut impl FnMut(&mut Self, Key) -> Fallible) -> Fallible {
        let value = self.events.defer()?;
        let mappings = self.resume(value, |cursor| match cursor.peek()? {
            (Shape::Sequence, _) => cursor.elements(),
            _ => Ok(vec![value]),
        })?;
        // The first mapping has priority, and the last key wins.
        mappings.into_iter().rev().try_for_each(|at| self.resume(at, |it| it.merge_mapping(visit)))
    }

    fn merge_mapping(&mut self, visit: &mut impl FnMut(&mut Self, Key) -> Fallible) -> Fallible {
        match self.peek()? {
            (Shape::Mapping, _) => {
                self.events.next()?;
                self.visit_members(true, visit)
            }
            (_, at) => {
                self.reject(Flaw::new(at, "`<<` takes a mapping or a list of mappings"));
                Ok(())
            }
        }
    }

    fn copy_event(&mut self, event: Event, writer: &mut Writer) -> Fallible {
        let at = self.events.offset();
        match event {
            Event::Scalar(scalar) => {
                if self.accept(scalar.write(writer)).is_none() {
                    writer.raw("null");
                }
            }
            Event::Mapping => {
                writer.begin_object().map_err(|_| Flaw::too_deep(at))?;
                self.copy_members(writer)?;
                writer.end_object();
            }
            Event::Sequence => {
                writer.begin_array().map_err(|_| Flaw::too_deep(at))?;
                loop {
                    match self.events.next()? {
                        Event::End => break,
                        element => self.copy_event(element, writer)?,
                    }
                }
                writer.end_array();
            }
            Event::End => return Err(Flaw::new(at, "a value is missing")),
        }
        Ok(())
    }

    fn copy_members(&mut self, writer: &mut Writer) -> Fallible {
        self.visit_members(false, &mut |cursor, key| {
            writer.key(key.text);
            cursor.copy(writer)
        })
    }

    /// Notes why the latest scalar is unacceptable, if it is.
    fn accept<T>(&mut self, outcome: Result<T, &'static str>) -> Option<T> {
        outcome.map_err(|cause| self.reject(Flaw::new(self.events.offset(), cause))).ok()
    }
}

impl Cursor for YamlCursor<'_, '_> {
    type Deferred = Bookmark;

    fn peek(&mut self) -> Fallible<(Shape, usize)> {
        let event = self.events.next()?;
        let shape = match &event {
            Event::Mapping => Shape::Mapping,
            Event::Sequence => Shape::Sequence,
            Event::Scalar(scalar) if !scalar.is_null() => Shape::Scalar,
            _ => Shape::Null,
        };
        self.events.put_back(event);
        Ok((shape, self.events.offset()))
    }

    fn members(&mut self, visit: &mut impl FnMut(&mut Self, Key) -> Fallible) -> Fallible {
        self.events.next()?;
        self.visit_members(false, visit)
    }

    fn text(&mut self) -> Fallible<String> {
        match self.events.next()? {
            Event::Scalar(scalar) => Ok(self.accept(scalar.into_text()).unwrap_or_default()),
            _ => Err(Flaw::new(self.events.offset(), "expected text")),
        }
    }

    fn copy(&mut self, writer: &mut Writer) -> Fallible {
        let event = self.events.next()?;
        self.copy_event(event, writer)
    }

    fn defer(&mut self) -> Fallible<Bookmark> {
        self.events.defer()
    }

    fn resume<T>(&mut self, value: Bookmark, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.events.enter(value);
        let outcome = read(self);
        self.events.leave(outer);
        outcome
    }

    fn elements(&mut self) -> Fallible<Vec<Bookmark>> {
        self.events.elements()
    }

    fn spend(&mut self, bytes: usize, offset: usize) -> Fallible {
        self.events.allowance.spend(bytes, offset)
    }

    fn rejected(&mut self) -> &mut Option<Box<Flaw>> {
        &mut self.rejected
    }
}
