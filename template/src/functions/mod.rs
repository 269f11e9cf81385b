//! The functions of consul-template and sprig that do no I/O, a file for each subject.

mod base64;
mod budget;
mod control;
mod digests;
mod encodable;
mod grouping;
mod json;
mod math;
mod membership;
mod merge;
mod parse;
mod regex;
mod scratch;
pub mod spew;
mod sprig;
mod strings;
mod text;
pub mod time;
mod title;
mod toml;
mod yaml;

pub use self::regex::Regex;
pub use self::text::trim_space;
use crate::Functions;
pub(crate) use json::{Numbers, unmarshal_as};

pub(crate) fn register(functions: &mut Functions) {
    base64::register(functions);
    control::register(functions);
    digests::register(functions);
    grouping::register(functions);
    json::register(functions);
    math::register(functions);
    membership::register(functions);
    merge::register(functions);
    parse::register(functions);
    regex::register(functions);
    scratch::register(functions);
    spew::register(functions);
    sprig::register(functions);
    strings::register(functions);
    time::register(functions);
    toml::register(functions);
    yaml::register(functions);
}

/// False for those that read the clock, chance, or the state of their run.
pub(crate) fn is_pure(name: &str) -> bool {
    match name.strip_prefix("sprig_") {
        Some("ago" | "durationRound" | "randInt" | "shuffle") => false,
        Some("bcrypt" | "htpasswd" | "encryptAES") => false,
        Some(name) => !name.starts_with("gen"),
        None => !matches!(name, "executeTemplate" | "scratch" | "timestamp"),
    }
}
