//! Status codes, the last error, and the guards that every exported function runs under.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use liveconf_core::{Error, catch_panic};

/// The outcome of a call. Later versions may add codes.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum liveconf_status {
    /// Success.
    LiveconfOk = 0,
    /// A pointer was null, a text was not UTF-8, or a value made no sense.
    LiveconfBadArgument = 1,
    /// There is no such resource, field or subscription.
    LiveconfNotFound = 2,
    /// The field has another type, or its number does not fit.
    LiveconfWrongType = 3,
    /// The time ran out.
    LiveconfTimeout = 4,
    /// The first load had faults. The store keeps trying.
    LiveconfIncomplete = 5,
    /// The store is stopped.
    LiveconfStopped = 6,
    /// No backend serves the URL's scheme, or its plugin cannot be loaded.
    LiveconfNoBackend = 7,
    /// The backend or the system refused.
    LiveconfFailed = 8,
    /// A bug in liveconf, which was contained.
    LiveconfPanic = 9,
}

use liveconf_status::*;

/// Making one sets the thread's last error, so a result stays small enough for registers.
#[must_use]
pub struct Failure(liveconf_status);

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    #[cold]
    pub fn new(status: liveconf_status, message: impl Display) -> Self {
        let message = CString::new(message.to_string().replace('\0', "\\0")).unwrap_or_default();
        Self::with_message(status, message)
    }

    #[cold]
    pub fn argument(name: &str, problem: &str) -> Self {
        Self::new(LiveconfBadArgument, format_args!("{name} {problem}"))
    }

    /// With a literal, this does not allocate.
    pub fn with_message(status: liveconf_status, message: impl Into<Cow<'static, CStr>>) -> Self {
        // This fails only in a destructor of an exiting thread.
        let _ = LAST.try_with(|last| last.replace((status, message.into())));
        Self(status)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::UnknownScheme { .. } | Error::Plugin { .. } => LiveconfNoBackend,
            Error::Timeout { .. } => LiveconfTimeout,
            Error::Incomplete { .. } => LiveconfIncomplete,
            Error::Stopped => LiveconfStopped,
            Error::LabelSelector { .. } | Error::AmbiguousKey { .. } => LiveconfBadArgument,
            _ => LiveconfFailed,
        };
        Self::new(status, error)
    }
}

thread_local! {
    static LAST: RefCell<(liveconf_status, Cow<'static, CStr>)> =
        const { RefCell::new((LiveconfOk, Cow::Borrowed(c""))) };
}

/// The guard of a function that returns a status.
#[inline]
pub fn fallible(work: impl FnOnce() -> Outcome) -> liveconf_status {
    let panicked = |panic| Err(Failure::new(LiveconfPanic, format_args!("liveconf {panic}")));
    catch_panic(work).unwrap_or_else(panicked).map_or_else(|failure| failure.0, |()| LiveconfOk)
}

/// The guard of a function that only reads. Unlike [`fallible`], it costs nothing.
#[inline]
pub fn reading<T: Default>(work: impl FnOnce() -> Outcome<T>) -> T {
    let panicked = |_| Err(Failure::with_message(LiveconfPanic, c"liveconf panicked"));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked).unwrap_or_default()
}

/// Says why this thread's latest failed call failed, in one line that holds no secret.
///
/// It is never null, and is valid until another call fails on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_last_error() -> *const c_char {
    LAST.try_with(|last| last.borrow().1.as_ptr()).unwrap_or(c"".as_ptr())
}

/// The status of this thread's latest failed call, or LIVECONF_OK if none has failed.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_last_status() -> liveconf_status {
    LAST.try_with(|last| last.borrow().0).unwrap_or(LiveconfOk)
}

/// The library's version, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
