//! Strings with a length.

use std::ffi::c_char;

use crate::pointers::{slice, utf8};
use crate::status::Outcome;

/// Borrowed bytes. Those that the library gives are followed by a NUL, unless they are part of a
/// JSON text.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct liveconf_str {
    /// The first byte. As an argument, it may be null if `len` is 0.
    data: *const c_char,
    /// The number of bytes.
    len: usize,
}

impl liveconf_str {
    #[inline]
    pub fn of(text: &str) -> Self {
        Self::of_bytes(text.as_bytes())
    }

    #[inline]
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self { data: bytes.as_ptr().cast(), len: bytes.len() }
    }

    /// Lends a string that was given a NUL by [`terminated`].
    pub fn of_terminated(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), len: text.len() - 1 }
    }

    #[inline]
    pub fn bytes(&self, name: &str) -> Outcome<&[u8]> {
        // SAFETY: it came from C, which lends `len` bytes for the call.
        unsafe { slice(self.data.cast(), self.len, name) }
    }

    pub fn text(&self, name: &str) -> Outcome<&str> {
        utf8(self.bytes(name)?, name)
    }
}

impl Default for liveconf_str {
    fn default() -> Self {
        Self::of_terminated("\0")
    }
}

pub fn terminated(text: impl std::fmt::Display) -> String {
    format!("{text}\0")
}

/// Bytes that you own, followed by a NUL. Give them to liveconf_text_free().
#[repr(C)]
pub struct liveconf_text {
    /// The first byte.
    data: *mut c_char,
    /// The number of bytes, without the NUL. Do not change it.
    len: usize,
}

impl liveconf_text {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        let len = bytes.len();
        bytes.push(0);
        Self { data: Box::into_raw(bytes.into_boxed_slice()).cast(), len }
    }
}

/// Frees a text. One whose `data` is null is left alone.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_text_free(text: liveconf_text) {
    if !text.data.is_null() {
        let bytes = std::ptr::slice_from_raw_parts_mut(text.data.cast::<u8>(), text.len + 1);
        // SAFETY: it came from `liveconf_text::new`, and is freed once.
        drop(unsafe { Box::from_raw(bytes) });
    }
}
