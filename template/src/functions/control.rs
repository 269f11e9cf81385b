//! Functions that steer the run.

use crate::{Context, Error, Functions, Result, Str, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("executeTemplate", execute_template);
}

fn execute_template(context: &mut Context, name: &[u8], dot: &[Value]) -> Result<Str> {
    match dot {
        [] => context.execute(name, &Value::Nil),
        [dot] => context.execute(name, dot),
        _ => Err(Error::new("takes a name and at most one value")),
    }
}
