//! Finds where a field is written.

use libyaml_safer::EventData;

use super::parser::Parser;
use crate::document::lines::Lines;
use crate::json::{MAX_DEPTH, Trail};

/// The line of `field`, or else of its nearest written parent, in the mapping that starts on
/// `resource_line`. Aliases are not followed.
pub(in crate::document) fn line_of(
    text: &str,
    lines: &Lines,
    resource_line: u32,
    field: &str,
) -> Option<u32> {
    let mut search = Search { parser: Parser::new(text, 0), field, found: None };
    loop {
        match search.next()? {
            (EventData::StreamEnd, _) => return None,
            (event @ EventData::MappingStart { .. }, at)
                if lines.number_at(at) == resource_line =>
            {
                search.walk(event, &Trail::Root, MAX_DEPTH)?;
                return search.found.map(|offset| lines.number_at(offset));
            }
            _ => {}
        }
    }
}

struct Search<'a> {
    parser: Parser<'a>,
    field: &'a str,
    found: Option<usize>,
}

impl Search<'_> {
    fn next(&mut self) -> Option<(EventData, usize)> {
        self.parser.next().ok()
    }

    /// Consumes the value that starts with `first`.
    fn walk(&mut self, first: EventData, at: &Trail, depth_left: usize) -> Option<()> {
        let is_mapping = matches!(first, EventData::MappingStart { .. });
        if !is_mapping && !matches!(first, EventData::SequenceStart { .. }) {
            return Some(());
        }
        let depth_left = depth_left.checked_sub(1)?;
        for index in 0.. {
            match self.next()? {
                (EventData::MappingEnd | EventData::SequenceEnd, _) => break,
                (EventData::Scalar { value: key, .. }, offset) if is_mapping => {
                    self.visit(&at.key(&key), offset);
                    let (value, _) = self.next()?;
                    self.walk(value, &at.key(&key), depth_left)?;
                }
                _ if is_mapping => return None,
                (element, offset) => {
                    self.visit(&at.index(index), offset);
                    self.walk(element, &at.index(index), depth_left)?;
                }
            }
        }
        Some(())
    }

    fn visit(&mut self, at: &Trail, offset: usize) {
        let rest = self.field.strip_prefix(&at.to_string());
        if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '['])) {
            self.found = Some(offset);
        }
    }
}
