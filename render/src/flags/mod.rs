//! consul-template's command line, which has the syntax of Go's `flag` package.

mod table;
mod template;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use self::table::{Effect, FLAGS, Flag};
use crate::config::{Config, setting};
use crate::program::Exit;

/// What the command line asks for.
pub enum Request {
    Help,
    Version,
    Render(Flags),
}

/// What the flags have set.
#[derive(Default)]
pub struct Flags {
    templates: Vec<crate::config::TemplateConfig>,
    once: bool,
    dry: bool,
    parse_only: bool,
    errors_skip: bool,
    left_delimiter: String,
    right_delimiter: String,
    log_level: Option<String>,
    version: bool,
}

impl Flags {
    /// Reads the config files and the environment, at the start and at each reload.
    pub fn load(&self) -> Result<Config, (String, Exit)> {
        let Self { once, dry, parse_only, .. } = *self;
        let templates = self.templates.clone();
        let mut config = Config { templates, once, dry, parse_only, ..Config::default() };
        for template in &mut config.templates {
            template.error_fatal = !self.errors_skip;
            template.left_delimiter.clone_from(&self.left_delimiter);
            template.right_delimiter.clone_from(&self.right_delimiter);
        }
        config.log.level = self.log_level.clone().or_else(|| setting("CT_LOG"));
        Ok(config)
    }
}

/// Errors do not repeat the value of an unknown or unsupported flag, which may be a token.
pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Request, String> {
    let mut arguments = arguments.into_iter().peekable();
    let mut parsed = Flags::default();
    while let Some(argument) = arguments.next_if(|word| is_flag(word.as_bytes())) {
        if argument == "--" {
            break;
        }
        let (name, attached) = split(argument.as_bytes());
        match find(&name)?.effect {
            Effect::Help => return Ok(Request::Help),
            Effect::Switch(set) => {
                let on = attached.map_or(Some(true), parse_bool);
                set(&mut parsed, on.ok_or_else(|| format!("flag -{name} takes true or false"))?);
            }
            Effect::Value(_, set) => {
                let value = attached.map(OsStr::to_owned).or_else(|| arguments.next());
                let value = value.ok_or_else(|| format!("flag needs an argument: -{name}"))?;
                set(&mut parsed, &value)
                    .map_err(|why| format!("invalid value for flag -{name}: {why}"))?;
            }
        }
    }
    // Parsing ends at the first stray word. What follows may be flags with secrets.
    if let Some(stray) = arguments.next() {
        return Err(format!("cli: extra args: [{stray:?}]"));
    }
    Ok(if parsed.version { Request::Version } else { Request::Render(parsed) })
}

/// The text of `-help`.
pub fn help() -> String {
    let forms = |flag: &Flag| {
        let names: Vec<_> = flag.names.iter().map(|name| format!("-{name}")).collect();
        match flag.effect {
            Effect::Value(placeholder, _) => format!("{} {placeholder}", names.join(", ")),
            _ => names.join(", "),
        }
    };
    let flags: String =
        FLAGS.iter().map(|flag| format!("  {}\n      {}\n", forms(flag), flag.help)).collect();
    format!(
        "Usage: liveconf render -once -template SOURCE:DESTINATION[:COMMAND] [FLAGS]\n\n\
         Renders templates to files, as consul-template does.\n\n\
         Flags:\n{flags}\n\
         Exit status:\n  \
           0   Success\n  \
           13  A bad or unsupported flag, or a stray word\n  \
           14  A template, a write or a command failed\n  \
           15  A bad log level\n"
    )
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
    if let Some(flag) = FLAGS.iter().find(|flag| flag.names.contains(&name)) {
        return Ok(flag);
    }
    if let Some(feature) = table::missing_feature(name) {
        return Err(format!("flag -{name}: {feature} not supported yet"));
    }
    let near = liveconf_template::nearest(name, FLAGS.iter().flat_map(|flag| flag.names).copied());
    let hint = near.map(|known| format!("; did you mean -{known}?")).unwrap_or_default();
    Err(format!("flag provided but not defined: -{name}{hint}"))
}

fn parse_bool(text: &OsStr) -> Option<bool> {
    match text.to_str()? {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}
