//! Pointers from C, typed by what the header promises about them.
//!
//! Only C can make these values, and the header's rules say that each is null or valid for the
//! call. So the `unsafe` code is here, and an exported function has none unless it takes a bare
//! pointer.
//!
//! An `Option<&T>` is a `const T *`, an `Option<&mut T>` a `T *`, and an `Option<Box<T>>` a `T *`
//! that is given up.

use std::ffi::{CStr, OsStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::status::{Failure, Outcome, fallible};

/// Rejects a null pointer by its parameter's name.
#[inline]
pub fn given<T>(pointer: Option<T>, name: &str) -> Outcome<T> {
    pointer.ok_or_else(|| Failure::argument(name, "is null"))
}

/// Hands a new object to C. It is made only if there is somewhere to put it.
#[inline]
pub fn create<T>(
    out: Option<&mut MaybeUninit<*mut T>>,
    make: impl FnOnce() -> Outcome<T>,
) -> crate::status::liveconf_status {
    output(out, || Ok(Box::into_raw(Box::new(make()?))))
}

/// Hands a value to C.
#[inline]
pub fn output<T>(
    out: Option<&mut MaybeUninit<T>>,
    make: impl FnOnce() -> Outcome<T>,
) -> crate::status::liveconf_status {
    fallible(|| {
        given(out, "out")?.write(make()?);
        Ok(())
    })
}

#[inline]
pub fn free<T>(object: Option<Box<T>>) {
    fallible(|| {
        drop(object);
        Ok(())
    });
}

/// A string that ends in a NUL.
#[repr(transparent)]
pub struct CText(*const c_char);

impl CText {
    #[inline]
    pub fn bytes(&self, name: &str) -> Outcome<&[u8]> {
        given((!self.0.is_null()).then_some(()), name)?;
        // SAFETY: it is not null, so it ends in a NUL.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    pub fn text(&self, name: &str) -> Outcome<&str> {
        utf8(self.bytes(name)?, name)
    }

    /// For a field in which null means empty.
    pub fn text_or_empty(&self, name: &str) -> Outcome<&str> {
        if self.0.is_null() { Ok("") } else { self.text(name) }
    }

    pub fn path(&self, name: &str) -> Outcome<&Path> {
        Ok(OsStr::from_bytes(self.bytes(name)?).as_ref())
    }
}

pub fn utf8<'a>(bytes: &'a [u8], name: &str) -> Outcome<&'a str> {
    str::from_utf8(bytes).map_err(|_| Failure::argument(name, "is not UTF-8"))
}

/// `data` must be null, or point to `len` values that outlive the result.
#[inline]
pub unsafe fn slice<'a, T>(data: *const T, len: usize, name: &str) -> Outcome<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    given((!data.is_null()).then_some(()), name)?;
    // SAFETY: the caller vouches for the pointer.
    Ok(unsafe { std::slice::from_raw_parts(data, len) })
}

/// `data` must be null, or point to room for `len` values that nothing else uses meanwhile.
#[inline]
pub unsafe fn room<'a, T>(
    data: *mut T,
    len: usize,
    name: &str,
) -> Outcome<&'a mut [MaybeUninit<T>]> {
    if len == 0 {
        return Ok(&mut []);
    }
    given((!data.is_null()).then_some(()), name)?;
    // SAFETY: the caller vouches for the pointer.
    Ok(unsafe { std::slice::from_raw_parts_mut(data.cast(), len) })
}

/// Anything of yours, or null. It is only ever handed back to your callback.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Context(*mut c_void);

// SAFETY: the header says that callbacks run on the library's threads.
unsafe impl Send for Context {}
