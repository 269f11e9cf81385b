//! The functions of consul-template and sprig that do no I/O, a file for each subject.

mod base64;
mod budget;
mod control;
mod json;
mod merge;
mod regex;
mod text;

use crate::Functions;

pub(crate) fn register(functions: &mut Functions) {
    base64::register(functions);
    control::register(functions);
    json::register(functions);
    merge::register(functions);
    regex::register(functions);
}
