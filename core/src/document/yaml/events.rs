//! The parser's events, with aliases expanded and the limits enforced.

use libyaml_safer::{EventData, ScalarStyle};

use super::parser::Parser;
use super::scalar::{Scalar, Typing};
use super::syntax;
use super::tape::{Node, Tape};
use crate::document::budget::Allowance;
use crate::document::error::{Fallible, Flaw};
use crate::json::MAX_DEPTH;

/// What repeating an event costs beyond its text, in bytes: about the memory that it can take.
const EVENT_COST: usize = 16;

/// The same for an element that is set aside, which may become a resource or an error.
const ELEMENT_COST: usize = 256;

pub(super) enum Event {
    Scalar(Scalar),
    Mapping,
    Sequence,
    /// Closes either collection.
    End,
}

/// A node on the tape.
#[derive(Clone, Copy)]
pub(in crate::document) struct Bookmark {
    index: u32,
    /// The offset of the outermost alias that led to it, if any did.
    alias: Option<u32>,
}

/// A stretch of the tape that is being read.
struct Replay {
    next: Bookmark,
    end: u32,
}

/// The state to return to after reading a bookmarked node.
pub(super) struct Outer {
    replays: usize,
    depth: usize,
}

pub(super) struct Events<'a, 'b> {
    pub allowance: &'a mut Allowance<'b>,
    parser: Parser<'a>,
    tape: Tape,
    replays: Vec<Replay>,
    put_back: Option<Event>,
    offset: usize,
    depth: usize,
}

impl<'a, 'b> Events<'a, 'b> {
    /// Stands before the root node of the document that fills `text` from `start`.
    pub fn open(text: &'a str, start: usize, allowance: &'a mut Allowance<'b>) -> Fallible<Self> {
        let mut events = Self {
            allowance,
            parser: Parser::new(text, start),
            tape: Tape::default(),
            replays: Vec::new(),
            put_back: None,
            offset: start,
            depth: 0,
        };
        // The start of the stream, and of the document.
        events.parse()?;
        events.parse()?;
        Ok(events)
    }

    /// Checks that nothing lies between the root node and `end`. kubectl drops such text in silence.
    pub fn close(mut self, end: usize) -> Fallible {
        self.parse()?;
        self.parser.recycle();
        if self.offset < end {
            let cause = "text follows the end of the document; check the indentation, or add `---`";
            return Err(Flaw::new(self.offset, cause));
        }
        Ok(())
    }

    /// Where the latest event is written. For one that an alias repeats, that is the alias.
    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn next(&mut self) -> Fallible<Event> {
        if let Some(event) = self.put_back.take() {
            return Ok(event);
        }
        let event = loop {
            let event = match self.next_replayed() {
                Some(at) => self.replay(at)?,
                None => self.read(false)?,
            };
            if let Some(event) = event {
                break event;
            }
        };
        match event {
            Event::Scalar(_) => {}
            Event::End => self.depth -= 1,
            _ if self.depth == MAX_DEPTH => return Err(Flaw::too_deep(self.offset)),
            _ => self.depth += 1,
        }
        Ok(event)
    }

    /// Makes the latest event come again.
    pub fn put_back(&mut self, event: Event) {
        self.put_back = Some(event);
    }

    /// Passes over the next node, expanding nothing.
    pub fn defer(&mut self) -> Fallible<Bookmark> {
        if let Some(at) = self.next_replayed() {
            if let Some(replay) = self.replays.last_mut() {
                replay.next.index = self.tape.after(at.index);
            }
            return Ok(at);
        }
        let index = self.tape.next_index();
        let outside = self.tape.open_collections();
        loop {
            self.read(true)?;
            match self.tape.open_collections() - outside {
                0 => return Ok(Bookmark { index, alias: None }),
                MAX_DEPTH.. => return Err(Flaw::too_deep(self.offset)),
                _ => {}
            }
        }
    }

    /// Passes over each element of the replayed sequence whose start was put back.
    pub fn elements(&mut self) -> Fallible<Vec<Bookmark>> {
        self.next()?;
        let mut elements = Vec::new();
        loop {
            let at = self.defer()?;
            if let Node::End = self.tape.entry(at.index).node {
                return Ok(elements);
            }
            if let Some(alias) = at.alias {
                self.allowance.spend(ELEMENT_COST, alias as usize)?;
            }
            elements.push(at);
        }
    }

    /// Makes a bookmarked node come next.
    pub fn enter(&mut self, at: Bookmark) -> Outer {
        let outer = Outer { replays: self.replays.len(), depth: self.depth };
        self.replays.push(Replay { next: at, end: self.tape.after(at.index) });
        outer
    }

    /// Drops whatever is left of that node.
    pub fn leave(&mut self, outer: Outer) {
        self.replays.truncate(outer.replays);
        self.depth = outer.depth;
        self.put_back = None;
    }

    /// Takes the next entry to replay, if there is one.
    fn next_replayed(&mut self) -> Option<Bookmark> {
        while let Some(replay) = self.replays.last_mut() {
            if replay.next.index < replay.end {
                let at = replay.next;
                replay.next.index += 1;
                return Some(at);
            }
            self.replays.pop();
        }
        None
    }

    /// The event of a tape entry, or `None` for an alias, whose node then comes next.
    #[inline(never)]
    fn replay(&mut self, at: Bookmark) -> Fallible<Option<Event>> {
        let entry = self.tape.entry(at.index);
        let offset = at.alias.unwrap_or(entry.offset);
        self.offset = offset as usize;
        if at.alias.is_some() {
            let text = match entry.node {
                Node::Scalar { start, end, .. } => self.tape.text(start, end),
                _ => "",
            };
            // The length is paid first, so that a refused text is not searched.
            self.allowance.spend(EVENT_COST + text.len(), self.offset)?;
            self.allowance.spend(escape_overhead(text), self.offset)?;
        }
        Ok(Some(match entry.node {
            Node::Scalar { typing, start, end } => {
                Event::Scalar(Scalar { text: self.tape.text(start, end).to_owned(), typing })
            }
            Node::Collection { mapping: true, .. } => Event::Mapping,
            Node::Collection { mapping: false, .. } => Event::Sequence,
            Node::End => Event::End,
            Node::Alias { target } => {
                self.enter(Bookmark { index: target, alias: Some(offset) });
                return Ok(None);
            }
            Node::Broken { recursive } => return Err(syntax::broken_alias(recursive, self.offset)),
        }))
    }

    /// The parser's next event, or `None` for an alias. Unless it is being deferred, the alias
    /// then comes next from the tape.
    #[inline(always)]
    fn read(&mut self, deferring: bool) -> Fallible<Option<Event>> {
        let (event, anchor) = match self.parse()? {
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let typing = Typing::new(tag.as_deref(), style == ScalarStyle::Plain);
                (Event::Scalar(Scalar { text: value, typing }), anchor)
            }
            EventData::MappingStart { anchor, .. } => (Event::Mapping, anchor),
            EventData::SequenceStart { anchor, .. } => (Event::Sequence, anchor),
            EventData::MappingEnd | EventData::SequenceEnd => (Event::End, None),
            EventData::Alias { anchor } => {
                let index = self.tape.next_index();
                self.tape.record_alias(&anchor, self.offset);
                if !deferring {
                    self.enter(Bookmark { index, alias: None });
                }
                return Ok(None);
            }
            _ => return Err(Flaw::new(self.offset, "expected a value")),
        };
        if deferring || anchor.is_some() || self.tape.open_collections() > 0 {
            self.tape.record(&event, anchor, self.offset);
        }
        Ok(Some(event))
    }

    #[inline(always)]
    fn parse(&mut self) -> Fallible<EventData> {
        let (event, offset) = self.parser.next()?;
        self.offset = offset;
        Ok(event)
    }
}

/// At most how many bytes escapes add to `text` in JSON.
fn escape_overhead(text: &str) -> usize {
    let overhead = |byte| match byte {
        b'\n' | b'\t' | b'"' | b'\\' => 1,
        ..b' ' => 5,
        _ => 0,
    };
    text.bytes().map(overhead).sum()
}
