//! Strings that stand for a whole block.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::scalars::{Scalar, parse_duration};
use super::{Auth, Consul, Reader, Template, Wait, Words};
use crate::config::syntax::Value;

/// `MIN[:MAX]`.
pub(super) fn wait(wait: &mut Wait, value: &Value, reader: &mut Reader) -> Result<(), String> {
    let text = String::read(value, reader)?;
    let parts: Option<Vec<_>> = text.split(':').map(|part| parse_duration(part.trim())).collect();
    let (min, max) = match parts.as_deref() {
        Some(&[min]) => (min, min * 4),
        Some(&[min, max]) if min <= max => (min, max),
        Some([_, _]) => return Err(reader.about("the maximum is below the minimum")),
        _ => return Err(reader.about("expected MIN or MIN:MAX, such as 2s:10s")),
    };
    (wait.min, wait.max) = (Some(min), Some(max));
    Ok(())
}

/// The address.
pub(super) fn consul(it: &mut Consul, value: &Value, reader: &mut Reader) -> Result<(), String> {
    it.address = Some(String::read(value, reader)?);
    reader.warn(r#"a string here is an old form; write consul { address = "…" }"#);
    Ok(())
}

/// `USER[:PASSWORD]`, from a flag or a variable.
pub(super) fn auth(auth: &mut Auth, value: &Value, reader: &mut Reader) -> Result<(), String> {
    let Value::Word(_) = value else { return Err(reader.mismatch("a block", value)) };
    let text = String::read(value, reader)?;
    if text.is_empty() {
        return Err(reader.about("expected USER or USER:PASSWORD"));
    }
    match text.split_once(':') {
        Some((user, password)) => {
            (auth.username, auth.password) = (Some(user.into()), Some(password.into()));
        }
        None => auth.username = Some(text),
    }
    Ok(())
}

/// `SOURCE[:DESTINATION[:COMMAND]]`, from a flag.
pub(super) fn template(
    it: &mut Template,
    value: &Value,
    reader: &mut Reader,
) -> Result<(), String> {
    let Value::Word(word) = value else { return Err(reader.mismatch("a block", value)) };
    let mut rest = word.as_slice();
    let mut pieces = std::iter::from_fn(|| take_piece(&mut rest));
    let path = |piece| PathBuf::from(OsStr::from_bytes(piece));
    let source = pieces.next().filter(|source| !source.trim_ascii().is_empty());
    it.source = Some(path(source.ok_or_else(|| reader.about("it names no template"))?));
    it.destination = pieces.next().map(path);
    it.command = Some(Words(vec![pieces.collect::<Vec<_>>().join(&b':')]));
    Ok(())
}

/// The next non-empty run between colons. As in consul-template, a lone letter before a colon is
/// a Windows drive on every system, and stays with what follows.
fn take_piece<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let text = &rest[rest.iter().position(|byte| *byte != b':')?..];
    let drive = match text {
        [letter, b':', next, ..] if letter.is_ascii_alphabetic() && *next != b':' => 2,
        _ => 0,
    };
    let length = drive + text[drive..].iter().take_while(|byte| **byte != b':').count();
    *rest = &text[length..];
    Some(&text[..length])
}
