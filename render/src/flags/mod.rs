//! consul-template's command line, which has the syntax of Go's `flag` package.

mod table;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use self::table::{FLAGS, Flag};
pub use crate::config::Flags;
use crate::config::parse_bool;

/// What the command line asks for.
pub enum Request {
    Help,
    /// The config is checked first, as consul-template does.
    Version(Flags),
    Render(Flags),
}

/// Errors do not repeat a flag's value, which may be a token.
pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Request, String> {
    let mut arguments = arguments.into_iter().peekable();
    let (mut flags, mut version) = (Flags::default(), false);
    let mut last_secret = None;
    while let Some(argument) = arguments.next_if(|word| is_flag(word.as_bytes())) {
        if argument == "--" {
            break;
        }
        let (name, attached) = split(argument.as_bytes());
        let flag = find(&name)?;
        last_secret = Some(flag).filter(|flag| flag.takes_secret());
        let value = match attached {
            Some(value) => value.to_owned(),
            None if flag.placeholder.is_empty() => "true".into(),
            None => arguments.next().ok_or_else(|| format!("flag needs an argument: -{name}"))?,
        };
        let place = format!("invalid value for flag -{name}");
        let switch =
            || parse_bool(value.as_bytes()).ok_or(format!("{place}: expected true or false"));
        match name.as_str() {
            "h" | "help" => return Ok(Request::Help),
            "v" | "version" => version = switch()?,
            "dry" => flags.dry = switch()?,
            "diff" => flags.diff = switch()?,
            "source" => flags.set_source(&place, value.as_bytes())?,
            "config" => flags.paths.push(value.into()),
            _ => flags.set(place, &flag.key, value.as_bytes())?,
        }
    }
    // Parsing ends at the first stray word. What follows may be flags with secrets.
    if let Some(stray) = arguments.next() {
        return Err(match last_secret {
            Some(flag) => format!("cli: extra args: a word follows the value of -{}", flag.name),
            None => format!("cli: extra args: [{stray:?}]"),
        });
    }
    Ok(if version { Request::Version(flags) } else { Request::Render(flags) })
}

/// The flags with their values, and the other words, which may stand anywhere among them.
pub fn apart_from_files(arguments: Vec<OsString>) -> (Vec<OsString>, Vec<OsString>) {
    let (mut arguments, mut flags, mut files) = (arguments.into_iter(), Vec::new(), Vec::new());
    while let Some(word) = arguments.next() {
        if word == "--" {
            files.extend(arguments.by_ref());
        } else if is_flag(word.as_bytes()) {
            let (name, attached) = split(word.as_bytes());
            let wants_next =
                attached.is_none() && find(&name).is_ok_and(|it| !it.placeholder.is_empty());
            flags.push(word);
            flags.extend(arguments.by_ref().take(wants_next.into()));
        } else {
            files.push(word);
        }
    }
    (flags, files)
}

/// Whether `-log-format json` is among them, even if they cannot be parsed.
pub fn ask_for_json(arguments: &[OsString]) -> bool {
    let flags = arguments.iter().enumerate().filter(|(_, word)| is_flag(word.as_bytes()));
    let mut formats = flags.filter_map(|(position, word)| {
        let (name, attached) = split(word.as_bytes());
        let value = attached.or(arguments.get(position + 1).map(OsString::as_os_str));
        value.filter(|_| name == "log-format")
    });
    formats.next_back().is_some_and(|format| format.eq_ignore_ascii_case("json"))
}

/// The text of `-help`.
pub fn help() -> String {
    let mut text = "Usage: liveconf render [-config PATH] [-template SOURCE:DESTINATION[:COMMAND]] [FLAGS]\n\n\
        Renders templates to files and keeps them current, as consul-template does.\n\
        A flag without a value is turned off with =false. Durations look like 500ms or 1m30s.\n"
        .to_owned();
    for (title, flags) in FLAGS.iter() {
        text += &format!("\n{title}:\n");
        for Flag { name, placeholder, help, .. } in flags {
            text += &format!("  -{}\n      {help}\n", format!("{name} {placeholder}").trim_end());
        }
    }
    text + "\nExit status, unless it is the child's:\n  \
        0   Success\n  \
        12  Stopped by the kill signal\n  \
        13  A bad flag, a stray word or a bad CT_LOCAL_CONFIG\n  \
        14  A template, a write, a command or a query failed\n  \
        15  A bad config, log level, log file or syslog\n"
}

fn is_flag(word: &[u8]) -> bool {
    word.len() > 1 && word.starts_with(b"-")
}

/// A flag's name, and the value after its `=`.
fn split(word: &[u8]) -> (String, Option<&OsStr>) {
    let undashed = word.strip_prefix(b"--").unwrap_or(&word[1..]);
    let mut parts = undashed.splitn(2, |byte| *byte == b'=');
    let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
    (name.into(), parts.next().map(OsStr::from_bytes))
}

fn find(name: &str) -> Result<&'static Flag, String> {
    table::all().find(|flag| flag.name == name).ok_or_else(|| {
        // A flag quoted together with its value arrives as one word.
        if let Some((name, _)) = name.split_once(char::is_whitespace) {
            return format!("flag -{name} is followed by a space; put = before its value");
        }
        let near = liveconf_template::nearest(name, table::all().map(|flag| flag.name.as_str()));
        let hint = near.map(|known| format!("; did you mean -{known}?")).unwrap_or_default();
        format!("flag provided but not defined: -{name}{hint}")
    })
}
