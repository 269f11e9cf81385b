//! Finds where fields are written.

use libyaml_safer::EventData;

use super::parser::Parser;
use crate::document::lines::Lines;
use crate::json::{MAX_DEPTH, Trail};

/// The line of every field of one document. Aliases are not followed.
#[derive(Default)]
pub(crate) struct Outline {
    /// Each before its children.
    nodes: Vec<Node>,
    /// The line on which each mapping starts, and its place in `nodes`.
    mappings: Vec<(u32, u32)>,
}

struct Node {
    /// What its path adds to its parent's, less any dot. Empty if no path leads to it.
    step: Box<str>,
    /// That of its key, if it has one.
    line: u32,
    /// The place past its last descendant.
    end: u32,
}

/// What names the next node of an open collection.
enum Next {
    Element(usize),
    Key,
    Value { step: String, line: u32 },
}

impl Outline {
    /// It covers `text` as far as that parses.
    pub(in crate::document) fn of(text: &str, lines: &Lines) -> Self {
        let (mut outline, mut parser) = (Self::default(), Parser::new(text, 0));
        let mut open = Vec::<(u32, Next)>::new();
        while let Ok((event, offset)) = parser.next()
            && open.len() <= MAX_DEPTH
        {
            let (place, line) = (outline.nodes.len() as u32, lines.number_at(offset));
            let first_child = match (&event, open.last_mut()) {
                (EventData::Scalar { value, .. }, Some((_, next @ Next::Key))) => {
                    *next = Next::Value { step: Trail::Root.key(value).to_string(), line };
                    continue;
                }
                (EventData::Scalar { .. } | EventData::Alias { .. }, _) => None,
                (EventData::SequenceStart { .. }, _) => Some(Next::Element(0)),
                (EventData::MappingStart { .. }, _) => {
                    outline.mappings.push((line, place));
                    Some(Next::Key)
                }
                (EventData::SequenceEnd | EventData::MappingEnd, Some((closed, _))) => {
                    outline.nodes[*closed as usize].end = place;
                    open.pop();
                    continue;
                }
                (EventData::StreamEnd, _) => break,
                _ => continue,
            };
            let named = open.last_mut().map(|(_, next)| next.take(line));
            let (step, line) = named.unwrap_or((String::new(), line));
            outline.nodes.push(Node { step: step.into(), line, end: place + 1 });
            open.extend(first_child.map(|next| (place, next)));
        }
        outline
    }

    /// The line of a `field` such as `spec.hosts[0]`, or else of its nearest written parent, in the
    /// mapping that starts on `resource_line`.
    pub(crate) fn line_of(&self, resource_line: u32, mut field: &str) -> Option<u32> {
        let first = self.mappings.partition_point(|(line, _)| *line < resource_line);
        let &(_, mut parent) = self.mappings.get(first).filter(|it| it.0 == resource_line)?;
        let mut found = None;
        // Of repeated keys, the last counts.
        while let Some((child, rest)) =
            self.children(parent).filter_map(|at| Some((at, self.node(at).after(field)?))).last()
        {
            (parent, field, found) = (child, rest, Some(self.node(child).line));
        }
        found
    }

    fn node(&self, place: u32) -> &Node {
        &self.nodes[place as usize]
    }

    fn children(&self, parent: u32) -> impl Iterator<Item = u32> {
        let within = move |place: u32| (place < self.node(parent).end).then_some(place);
        std::iter::successors(within(parent + 1), move |&place| within(self.node(place).end))
    }
}

impl Node {
    /// The rest of `path`, if it starts with this node's step.
    fn after<'a>(&self, path: &'a str) -> Option<&'a str> {
        let rest = path.strip_prefix(&*self.step).filter(|_| !self.step.is_empty())?;
        rest.strip_prefix('.').or((rest.is_empty() || rest.starts_with('[')).then_some(rest))
    }
}

impl Next {
    /// The step and the line of a node that starts on `line`.
    fn take(&mut self, line: u32) -> (String, u32) {
        let (named, next) = match std::mem::replace(self, Self::Key) {
            Self::Element(index) => {
                ((Trail::Root.index(index).to_string(), line), Self::Element(index + 1))
            }
            // The key is an alias or a collection.
            Self::Key => ((String::new(), line), Self::Value { step: String::new(), line }),
            Self::Value { step, line } => ((step, line), Self::Key),
        };
        *self = next;
        named
    }
}
