//! Sprig and times, through the public API. Tables of the real program's answers are with those of
//! the language.

mod crypto;
mod limits;
mod names;

use liveconf_template::{Functions, Limits, Options, Result, Template, Value};

fn render_within(source: &str, limits: Limits) -> Result<String> {
    let options = Options { limits, ..Options::default() };
    let template = Template::compile("t.tpl", source, &Functions::standard(), &options)?;
    template.render(&Value::Nil).map(|out| String::from_utf8_lossy(&out).into())
}

fn render(source: &str) -> Result<String> {
    render_within(source, Limits::default())
}
