//! What the fuzz targets share.

use std::panic;

/// The fuzzer's hook aborts before the reader can catch a panic of the YAML parser.
pub fn allow_parser_panics() {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !info.location().is_some_and(|at| at.file().contains("libyaml-safer")) {
            abort(info);
        }
    }));
}
