//! Reads one `%` directive of a format.

use super::spec::Spec;
use super::text::runes;

/// Go refuses a width or precision beyond this.
pub(super) const LARGEST_NUMBER: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Directive {
    pub spec: Spec,
    /// What happens to the argument counter before the verb, in order.
    pub moves: Vec<Move>,
    /// Whether the format ends before the verb.
    pub unfinished: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Move {
    /// `[n]`, counted from 0 here.
    Select(usize),
    /// An index that is malformed or misplaced.
    BadIndex,
    /// `*`
    TakeWidth,
    /// `.*`
    TakePrecision,
}

impl Directive {
    /// Reads what follows a `%` from the front of `rest`.
    pub fn parse(rest: &mut &[u8]) -> Self {
        let mut directive = Self::default();
        directive.flags(rest);
        let mut indexed = directive.index(rest);
        if eat(rest, b'*') {
            directive.moves.push(Move::TakeWidth);
            indexed = false;
        } else if let Some(width) = number(rest) {
            directive.spec.width = width;
            directive.moves.extend(indexed.then_some(Move::BadIndex));
        }
        if rest.len() > 1 && eat(rest, b'.') {
            directive.moves.extend(indexed.then_some(Move::BadIndex));
            indexed = directive.index(rest);
            if eat(rest, b'*') {
                directive.moves.push(Move::TakePrecision);
                indexed = false;
            } else {
                directive.spec.precision = Some(number(rest).unwrap_or(0));
            }
        }
        if !indexed {
            directive.index(rest);
        }
        directive.verb(rest);
        directive
    }

    fn flags(&mut self, rest: &mut &[u8]) {
        loop {
            let flag = match rest.first() {
                Some(b'+') => &mut self.spec.plus,
                Some(b'-') => &mut self.spec.minus,
                Some(b'#') => &mut self.spec.sharp,
                Some(b' ') => &mut self.spec.space,
                Some(b'0') => &mut self.spec.zero,
                _ => return,
            };
            *flag = true;
            *rest = &rest[1..];
        }
    }

    /// Reads `[n]` if it comes next, and says whether it did and found a number.
    fn index(&mut self, rest: &mut &[u8]) -> bool {
        if !eat(rest, b'[') {
            return false;
        }
        let close = memchr::memchr(b']', rest).filter(|_| rest.len() > 1);
        let position = close.and_then(|close| {
            let mut inside = &rest[..close];
            *rest = &rest[close + 1..];
            number(&mut inside).filter(|_| inside.is_empty())
        });
        self.moves
            .push(position.and_then(|n| n.checked_sub(1)).map_or(Move::BadIndex, Move::Select));
        position.is_some()
    }

    fn verb(&mut self, rest: &mut &[u8]) {
        let Some((verb, bytes)) = runes(rest).next() else {
            self.unfinished = true;
            return;
        };
        *rest = &rest[bytes.len()..];
        let spec = &mut self.spec;
        spec.verb = verb;
        if matches!(verb, 'v' | 'w') {
            spec.go_syntax = std::mem::take(&mut spec.sharp);
            spec.field_names = std::mem::take(&mut spec.plus);
        }
    }
}

fn eat(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|after| *rest = after).is_some()
}

/// Reads digits. As in Go, far too many of them swallow all that follows.
fn number(rest: &mut &[u8]) -> Option<usize> {
    let mut number = None;
    while let [digit @ b'0'..=b'9', after @ ..] = *rest {
        if number > Some(LARGEST_NUMBER) {
            *rest = &[];
            return None;
        }
        number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
        *rest = after;
    }
    number
}
