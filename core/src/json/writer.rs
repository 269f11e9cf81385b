//! Writes canonical JSON from a stream of values, with no tree in between.

use std::cmp::Ordering;
use std::fmt::Write as _;

use super::check::plain_length;

/// How deeply objects and arrays may nest.
pub const MAX_DEPTH: usize = 100;

/// A value nests more deeply than [`MAX_DEPTH`].
#[derive(Debug, thiserror::Error)]
#[error("nested more than {MAX_DEPTH} levels deep")]
pub struct TooDeep;

/// Builds one canonical JSON text. Keys may come in any order; of equal keys, the last stays.
#[derive(Default)]
pub struct Writer {
    out: String,
    open: Vec<Container>,
    /// The members of every open object, innermost last.
    members: Vec<Member>,
    /// The members' keys that took an escape, as they were given. Keys sort by that text.
    escaped_keys: String,
    scratch: String,
}

struct Container {
    first_member: usize,
    first_escaped_key: usize,
    sorted: bool,
}

/// Where a member's `"key":value` lies in the output.
#[derive(Clone, Copy)]
struct Member {
    start: usize,
    end: usize,
    /// The key's place in the output or, if `escaped`, in `escaped_keys`.
    key: (usize, usize),
    escaped: bool,
    /// The key's first bytes, which mostly decide a comparison alone.
    lead: u64,
}

impl Member {
    #[inline]
    fn compare(&self, other: &Self, out: &str, escaped_keys: &str) -> Ordering {
        let key = |member: &Self| {
            &if member.escaped { escaped_keys } else { out }.as_bytes()[member.key.0..member.key.1]
        };
        self.lead.cmp(&other.lead).then_with(|| key(self).cmp(key(other)))
    }
}

impl Writer {
    /// The text so far.
    pub fn as_str(&self) -> &str {
        &self.out
    }

    /// Starts again, keeping the buffers.
    pub fn clear(&mut self) {
        self.out.clear();
        self.open.clear();
        self.members.clear();
        self.escaped_keys.clear();
    }

    /// Opens an object.
    pub fn begin_object(&mut self) -> Result<(), TooDeep> {
        self.begin('{')
    }

    /// Names the next value of the open object.
    pub fn key(&mut self, key: &str) {
        let previous_end = self.out.len();
        self.separate();
        let start = self.out.len();
        let escaped = push_quoted(&mut self.out, key);
        let key_start = if escaped { self.escaped_keys.len() } else { start + 1 };
        if escaped {
            self.escaped_keys.push_str(key);
        }
        self.out.push(':');
        let place = (key_start, key_start + key.len());
        let member = Member { start, end: 0, key: place, escaped, lead: lead(key.as_bytes()) };
        if let Some(object) = self.open.last_mut()
            && let Some(previous) = self.members[object.first_member..].last_mut()
        {
            previous.end = previous_end;
            object.sorted =
                object.sorted && previous.compare(&member, &self.out, &self.escaped_keys).is_lt();
        }
        self.members.push(member);
    }

    /// Closes the open object.
    pub fn end_object(&mut self) {
        if let Some(object) = self.open.pop() {
            if !object.sorted {
                self.sort_members(object.first_member);
            }
            self.members.truncate(object.first_member);
            self.escaped_keys.truncate(object.first_escaped_key);
            self.out.push('}');
        }
    }

    /// Opens an array.
    pub fn begin_array(&mut self) -> Result<(), TooDeep> {
        self.begin('[')
    }

    /// Closes the open array.
    pub fn end_array(&mut self) {
        self.open.pop();
        self.out.push(']');
    }

    /// Writes a string.
    pub fn string(&mut self, text: &str) {
        self.separate();
        push_quoted(&mut self.out, text);
    }

    /// Writes an integer.
    pub fn integer(&mut self, number: impl itoa::Integer) {
        self.raw(itoa::Buffer::new().format(number));
    }

    /// Writes a finite number. A whole one has no fraction, so `1.0` equals `1`.
    pub fn float(&mut self, number: f64) {
        self.separate();
        // Adding zero turns -0 into 0. Writing to a String cannot fail.
        let _ = if number == 0.0 || (1e-6..1e21).contains(&number.abs()) {
            write!(self.out, "{}", number + 0.0)
        } else {
            write!(self.out, "{number:e}")
        };
    }

    /// Writes a value that is canonical already, such as `null` or `true`.
    pub fn raw(&mut self, json: &str) {
        self.separate();
        self.out.push_str(json);
    }

    fn begin(&mut self, bracket: char) -> Result<(), TooDeep> {
        if self.open.len() == MAX_DEPTH {
            return Err(TooDeep);
        }
        self.separate();
        self.out.push(bracket);
        self.open.push(Container {
            first_member: self.members.len(),
            first_escaped_key: self.escaped_keys.len(),
            sorted: true,
        });
        Ok(())
    }

    fn separate(&mut self) {
        if !matches!(self.out.as_bytes().last(), None | Some(b'{' | b'[' | b':')) {
            self.out.push(',');
        }
    }

    fn sort_members(&mut self, first: usize) {
        let members = &mut self.members[first..];
        let Some(last) = members.last_mut() else { return };
        last.end = self.out.len();
        let start = members[0].start;
        members.sort_by(|a, b| a.compare(b, &self.out, &self.escaped_keys));

        self.scratch.clear();
        for equal in members.chunk_by(|a, b| a.compare(b, &self.out, &self.escaped_keys).is_eq()) {
            let kept = equal[equal.len() - 1];
            self.scratch.push_str(&self.out[kept.start..kept.end]);
            self.scratch.push(',');
        }
        self.scratch.pop();
        self.out.truncate(start);
        self.out.push_str(&self.scratch);
    }
}

/// The first eight bytes, padded with zeros, as a number that sorts as they do.
#[inline]
fn lead(key: &[u8]) -> u64 {
    match key.first_chunk() {
        Some(bytes) => u64::from_be_bytes(*bytes),
        None => key.iter().rev().fold(0, |lead, &byte| lead >> 8 | u64::from(byte) << 56),
    }
}

/// Appends `text` as a JSON string, and says whether that took any escape.
pub(crate) fn push_quoted(out: &mut String, text: &str) -> bool {
    let escaped = plain_length(text.as_bytes()) < text.len();
    if escaped {
        out.push_str(&serde_json::to_string(text).unwrap_or_default());
    } else {
        out.reserve(text.len() + 2);
        out.push('"');
        out.push_str(text);
        out.push('"');
    }
    escaped
}
