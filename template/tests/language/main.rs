//! The template language, through the public API.

mod answers;
mod embedding;
mod errors;
mod fixture;
mod limits;
mod loop_memory;
mod properties;
mod zone;

use liveconf_template::{Options, Result, Template};

/// Renders `source` with the fixture's data and functions.
fn render_with(source: impl AsRef<[u8]>, options: &Options) -> Result<Vec<u8>> {
    Template::compile("t.tpl", source, &fixture::functions(), options)?.render(&fixture::data())
}

fn render(source: impl AsRef<[u8]>) -> Result<String> {
    render_with(source, &Options::default()).map(|out| String::from_utf8_lossy(&out).into())
}
