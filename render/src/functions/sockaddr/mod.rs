//! `sockaddr`: go-sockaddr's language, which is a Go template action over this machine's addresses.

mod address;
mod attribute;
mod language;
mod machine;
mod math;
mod order;
mod ranges;
mod select;
mod sources;
#[cfg(test)]
mod tests;
mod values;

use liveconf_template::call::Rest;
use liveconf_template::{
    Context, Error, Functions, Limits, MissingKey, Options, Result, Str, Template,
};

use self::machine::Machine;
use self::values::Entries;

pub(super) fn register(functions: &mut Functions) {
    functions.add("sockaddr", sockaddr);
}

fn sockaddr(context: &mut Context, words: Rest<&Str>) -> Result<Vec<u8>> {
    context.limits().check_bytes(words.iter().map(|word| word.len()).sum())?;
    let mut machine = Machine::read()
        .map_err(|error| Error::new(format!("cannot list the interfaces: {error}")))?;
    let words: Vec<_> = words.iter().map(|word| word.as_bytes()).collect();
    evaluate(&words.join(&b' '), &mut machine, *context.limits()).map_err(|error| {
        // The expression may have come from data, and any part of the error may quote it.
        let report = error.revealed().to_string();
        Error::new("the expression failed").with_detail(report.lines().next().unwrap_or_default())
    })
}

fn evaluate(expression: &[u8], machine: &mut Machine, limits: Limits) -> Result<Vec<u8>> {
    let options = Options { missing_key: MissingKey::Error, limits, ..Options::default() };
    let source = [b"{{ ", expression, b" }}"].concat();
    let template = Template::compile("expression", source, &language::functions(), &options)?;
    let (dot, mut out) = (Entries(machine.entries.clone()).into(), Vec::new());
    template.run(&dot, machine, &mut out).map(|()| out)
}

fn expected(what: &str, given: &str) -> Error {
    Error::new(format!("expected {what}")).quoting(given.as_bytes())
}
