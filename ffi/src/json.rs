//! Typed access to fields, so that a small host needs no JSON library.

use std::mem::MaybeUninit;

use liveconf_core::json;
use serde::de::DeserializeOwned;

use crate::pointers::{CText, Context, given, output};
use crate::status::liveconf_status::{LiveconfNotFound, LiveconfWrongType};
use crate::status::{Failure, Outcome, fallible, liveconf_status};
use crate::text::{liveconf_str, liveconf_text, terminated};

/// Receives a member's key (empty for an array's element), valid during the call, and the JSON text
/// of its value. Returns false to stop.
pub type liveconf_member_fn =
    Option<extern "C" fn(context: Context, key: liveconf_str, value: liveconf_str) -> bool>;

/// Finds the field, and reads it as `what`. The error never quotes the value.
fn field<'a, T>(
    json: &'a liveconf_str,
    path: &CText,
    what: &str,
    read: impl FnOnce(&'a str) -> Option<T>,
) -> Outcome<T> {
    let path = path.text("path")?;
    let value = json::at_path(json.text("json")?, path);
    let value = value
        .ok_or_else(|| Failure::new(LiveconfNotFound, format_args!("there is no field {path}")))?;
    let shown = if path.is_empty() { "the value" } else { path };
    read(value)
        .ok_or_else(|| Failure::new(LiveconfWrongType, format_args!("{shown} is not {what}")))
}

fn typed<T: DeserializeOwned>(json: &liveconf_str, path: &CText, what: &str) -> Outcome<T> {
    field(json, path, what, |value| serde_json::from_str(value).ok())
}

/// The JSON text of the value at a path, borrowed from `json`, which is usually a body.
///
/// Paths look like `spec.hosts[0]` or `data["app.ini"]`; the empty path is `json` itself. Here and
/// below, a path that leads nowhere is LIVECONF_NOT_FOUND, and a value of another type, null
/// included, is LIVECONF_WRONG_TYPE.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_json_get(
    json: liveconf_str,
    path: CText,
    out: Option<&mut MaybeUninit<liveconf_str>>,
) -> liveconf_status {
    output(out, || field(&json, &path, "JSON", Some).map(liveconf_str::of))
}

/// The string at a path, with its escapes decoded.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_json_string(
    json: liveconf_str,
    path: CText,
    out: Option<&mut MaybeUninit<liveconf_text>>,
) -> liveconf_status {
    output(out, || typed::<String>(&json, &path, "a string").map(liveconf_text::new))
}

/// The integer at a path.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_json_int64(
    json: liveconf_str,
    path: CText,
    out: Option<&mut MaybeUninit<i64>>,
) -> liveconf_status {
    output(out, || typed(&json, &path, "a signed 64-bit integer"))
}

/// The integer at a path, which must not be negative.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_json_uint64(
    json: liveconf_str,
    path: CText,
    out: Option<&mut MaybeUninit<u64>>,
) -> liveconf_status {
    output(out, || typed(&json, &path, "an unsigned 64-bit integer"))
}

/// The number at a path.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_json_double(
    json: liveconf_str,
    path: CText,
    out: Option<&mut MaybeUninit<f64>>,
) -> liveconf_status {
    output(out, || typed(&json, &path, "a number"))
}

/// The boolean at a path.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_json_bool(
    json: liveconf_str,
    path: CText,
    out: Option<&mut MaybeUninit<bool>>,
) -> liveconf_status {
    output(out, || typed(&json, &path, "a boolean"))
}

/// Each member of an object with its key, or each element of an array with none.
fn children<'a>(json: &'a liveconf_str, path: &CText) -> Outcome<Vec<(Option<String>, &'a str)>> {
    field(json, path, "an array or an object", |value| {
        let mut members = Vec::new();
        match json::for_each_member(value, |key, value| {
            members.push((Some(terminated(key)), value))
        }) {
            Some(()) => Some(members),
            None => Some(json::elements(value)?.into_iter().map(|value| (None, value)).collect()),
        }
    })
}

/// The number of elements in the array, or members in the object, at a path.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_json_count(
    json: liveconf_str,
    path: CText,
    out: Option<&mut MaybeUninit<usize>>,
) -> liveconf_status {
    output(out, || Ok(children(&json, &path)?.len()))
}

/// Calls `visit` for each element of the array, or member of the object, at a path.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_json_each(
    json: liveconf_str,
    path: CText,
    visit: liveconf_member_fn,
    context: Context,
) -> liveconf_status {
    fallible(|| {
        let visit = given(visit, "visit")?;
        for (key, value) in children(&json, &path)? {
            let key = key.as_deref().map(liveconf_str::of_terminated).unwrap_or_default();
            if !visit(context, key, liveconf_str::of(value)) {
                break;
            }
        }
        Ok(())
    })
}
