//! The value of `-template`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::config::{TemplateConfig, Text};
use crate::process::Command;

pub(super) fn parse(value: &OsStr) -> Result<TemplateConfig, &'static str> {
    let mut rest = value.as_bytes();
    let mut pieces = std::iter::from_fn(|| take_piece(&mut rest));
    let path = |piece| PathBuf::from(OsStr::from_bytes(piece));
    let source = pieces.next().filter(|source| !source.trim_ascii().is_empty());
    let source = path(source.ok_or("it names no template")?);
    let destination = path(pieces.next().unwrap_or_default());
    let command = Command::from_line(&pieces.collect::<Vec<_>>().join(&b':'));
    Ok(TemplateConfig { command, ..TemplateConfig::new(Text::File(source), destination) })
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
