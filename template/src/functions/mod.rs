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
mod strings;
mod text;
mod title;
mod toml;
mod yaml;

use crate::Functions;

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
    strings::register(functions);
    toml::register(functions);
    yaml::register(functions);
}
