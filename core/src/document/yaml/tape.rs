//! Keeps the few nodes that must be read again: anchored ones, and those set aside.

use foldhash::HashMap;

use super::events::Event;
use super::scalar::{Scalar, Typing};

/// A recorded event.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub offset: u32,
    pub node: Node,
}

#[derive(Clone, Copy)]
pub(super) enum Node {
    /// Its text lies in the tape's buffer.
    Scalar {
        typing: Typing,
        start: u32,
        end: u32,
    },
    /// `after` is the index past its `End`, or 0 while it is open.
    Collection {
        mapping: bool,
        after: u32,
    },
    End,
    /// Resolved when recorded, because a name may be given to another node later.
    Alias {
        target: u32,
    },
    /// An alias that leads nowhere. It is an error once read, so it costs a List one item only.
    Broken {
        recursive: bool,
    },
}

#[derive(Default)]
pub(super) struct Tape {
    entries: Vec<Entry>,
    text: String,
    anchors: HashMap<String, u32>,
    /// The collections being recorded, innermost last.
    open: Vec<u32>,
}

impl Tape {
    /// How many collections are being recorded. Within one, every event must be.
    pub fn open_collections(&self) -> usize {
        self.open.len()
    }

    /// The index that the next entry will have.
    pub fn next_index(&self) -> u32 {
        self.entries.len() as u32
    }

    pub fn entry(&self, index: u32) -> Entry {
        self.entries[index as usize]
    }

    pub fn text(&self, start: u32, end: u32) -> &str {
        &self.text[start as usize..end as usize]
    }

    /// The index past the node that starts at `index`.
    pub fn after(&self, index: u32) -> u32 {
        match self.entry(index).node {
            Node::Collection { after, .. } => after,
            _ => index + 1,
        }
    }

    pub fn record(&mut self, event: &Event, anchor: Option<String>, offset: usize) {
        let index = self.next_index();
        let node = match event {
            Event::Scalar(Scalar { text, typing }) => {
                let start = self.text.len() as u32;
                self.text.push_str(text);
                Node::Scalar { typing: *typing, start, end: self.text.len() as u32 }
            }
            Event::Mapping | Event::Sequence => {
                self.open.push(index);
                Node::Collection { mapping: matches!(event, Event::Mapping), after: 0 }
            }
            Event::End => {
                if let Some(start) = self.open.pop()
                    && let Node::Collection { after, .. } = &mut self.entries[start as usize].node
                {
                    *after = index + 1;
                }
                Node::End
            }
        };
        self.anchors.extend(anchor.map(|name| (name, index)));
        self.entries.push(Entry { offset: offset as u32, node });
    }

    pub fn record_alias(&mut self, name: &str, offset: usize) {
        let node = match self.anchors.get(name) {
            Some(&target) if self.after(target) != 0 => Node::Alias { target },
            found => Node::Broken { recursive: found.is_some() },
        };
        self.entries.push(Entry { offset: offset as u32, node });
    }
}
