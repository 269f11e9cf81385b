//! Go's strings: immutable bytes that need not be UTF-8.

use std::borrow::{Borrow, Cow};
use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use super::heap;

const INLINE: usize = 23;

/// A byte string. Short ones need no allocation, and clones of long ones share their bytes.
#[derive(Clone)]
pub struct Str(Repr);

// With a tag of one byte, values are moved in overlapping pieces, which stalls the processor.
#[derive(Clone)]
#[repr(u64)]
enum Repr {
    Inline(Inline),
    Shared(Shared),
}

/// The text, zeros, and its length in the last byte.
#[derive(Clone, Copy, PartialEq)]
struct Inline([u8; INLINE + 1]);

impl Inline {
    #[inline]
    fn len(&self) -> usize {
        usize::from(self.0[INLINE]).min(INLINE)
    }
}

#[derive(Clone)]
struct Shared(Rc<[u8]>);

impl Drop for Shared {
    #[inline]
    fn drop(&mut self) {
        if Rc::strong_count(&self.0) == 1 {
            heap::release(self.0.len());
        }
    }
}

impl Str {
    /// The empty string.
    pub const EMPTY: Self = Self(Repr::Inline(Inline([0; INLINE + 1])));

    /// The string that `write` puts in an empty buffer. The buffer is reused, so a short string
    /// costs no allocation.
    #[inline]
    pub fn build<E>(write: impl FnOnce(&mut Vec<u8>) -> Result<(), E>) -> Result<Self, E> {
        const LARGEST_KEPT: usize = 64 << 10;
        thread_local!(static SPARE: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
        let mut buffer = SPARE.take();
        let built = write(&mut buffer).map(|()| buffer.as_slice().into());
        if buffer.capacity() <= LARGEST_KEPT {
            buffer.clear();
            SPARE.set(buffer);
        }
        built
    }

    /// The bytes.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Repr::Inline(inline) => &inline.0[..inline.len()],
            Repr::Shared(shared) => &shared.0,
        }
    }

    /// The text, with U+FFFD for what is not UTF-8.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self)
    }

    /// Appends the bytes to `out`.
    #[inline]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        match &self.0 {
            // A copy of fixed size is two moves, where one of varying size is a call.
            Repr::Inline(inline) => {
                let end = out.len() + inline.len();
                out.extend_from_slice(&inline.0);
                out.truncate(end);
            }
            Repr::Shared(shared) => out.extend_from_slice(&shared.0),
        }
    }
}

impl From<&[u8]> for Str {
    #[inline]
    fn from(text: &[u8]) -> Self {
        if text.len() > INLINE {
            heap::claim(text.len());
            return Self(Repr::Shared(Shared(text.into())));
        }
        let mut bytes = [0; INLINE + 1];
        bytes[INLINE] = text.len() as u8;
        bytes[..text.len()].copy_from_slice(text);
        Self(Repr::Inline(Inline(bytes)))
    }
}

macro_rules! from_bytes {
    ($($source:ty => $bytes:ident),*) => {$(
        impl From<$source> for Str {
            #[inline]
            fn from(text: $source) -> Self {
                let bytes: &[u8] = text.$bytes();
                bytes.into()
            }
        }
    )*};
}

from_bytes!(&str => as_bytes, String => as_bytes, Cow<'_, str> => as_bytes);
from_bytes!(Vec<u8> => as_slice, Cow<'_, [u8]> => as_ref);

impl Default for Str {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Deref for Str {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Str {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Str {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Repr::Inline(ours), Repr::Inline(theirs)) => ours == theirs,
            (Repr::Shared(ours), Repr::Shared(theirs)) => ours.0 == theirs.0,
            _ => false,
        }
    }
}

impl Eq for Str {}

impl Ord for Str {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_bytes().cmp(other)
    }
}

impl PartialOrd for Str {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\"", self.escape_ascii())
    }
}
