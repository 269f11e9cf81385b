//! A resource as a backend hands it over.

use std::time::{Duration, SystemTime};

use super::Key;

/// A borrowed, unchecked resource. Only `kind` and `name` are required.
#[derive(Clone, Copy, Default)]
pub struct Item<'a> {
    /// `group/version`, or a bare version.
    pub api_version: &'a str,
    /// What sort of resource this is.
    pub kind: &'a str,
    /// Empty for a resource outside any namespace.
    pub namespace: &'a str,
    /// Unique within the kind and namespace.
    pub name: &'a str,
    /// A JSON object with the rest of `metadata`: `labels`, `annotations` and any other field.
    pub metadata: &'a str,
    /// A JSON object with `spec` and every other top-level field.
    pub body: &'a str,
    /// The source's own version of the resource.
    pub revision: &'a str,
    /// The file or address that the resource came from.
    pub origin: &'a str,
    /// The line within `origin`, from 1; 0 if there is none.
    pub line: u32,
    /// When the source created the resource.
    pub created: Option<SystemTime>,
    /// When the resource stops being valid, as a lease or a certificate does.
    pub expires: Option<SystemTime>,
    /// Keeps the values out of logs, errors and listings.
    pub sensitive: bool,
}

impl<'a> Item<'a> {
    /// The kind, namespace and name.
    pub fn key(&self) -> Key<'a> {
        Key::new(self.kind, self.namespace, self.name)
    }
}

/// Times rest and travel as nanoseconds since 1970, with 0 for none. Those after 2262 are capped.
pub(crate) fn to_unix_nanos(time: Option<SystemTime>) -> i64 {
    let since_epoch = time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    since_epoch.map_or(0, |since| i64::try_from(since.as_nanos()).unwrap_or(i64::MAX))
}

pub(crate) fn from_unix_nanos(nanos: i64) -> Option<SystemTime> {
    (nanos > 0).then(|| SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos.unsigned_abs()))
}
