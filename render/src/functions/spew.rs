//! The forms of `spew_sdump` and `spew_sprintf` that print to the process's stdout.

use std::io::{self, Write};

use liveconf_template::{Context, Functions, Str, Value, spew};

pub(super) fn register(functions: &mut Functions) {
    functions.add("spew_dump", |context: &mut Context, values: &[Value]| {
        spew::sdump(values, context.limits()).map(print)
    });
    functions.add("spew_printf", |context: &mut Context, format: &[u8], values: &[Value]| {
        spew::sprintf(format, values, context.limits()).map(print)
    });
}

/// This is for debugging, so a stdout that is closed does not fail the template.
fn print(text: Str) -> Str {
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(&text).and_then(|()| stdout.flush());
    Str::EMPTY
}
