//! Programs whose output goes into the template.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use liveconf_template::call::Rest;
use liveconf_template::{Context, Error, Functions, Result, Str, trim_space};

use crate::host::Host;
use crate::process;

const TIMEOUT: Duration = Duration::from_secs(30);

pub(super) fn register(functions: &mut Functions) {
    functions.add("plugin", plugin);
}

fn plugin(context: &mut Context, program: &[u8], arguments: Rest<&Str>) -> Result<Str> {
    if program.is_empty() {
        return Ok(Str::EMPTY);
    }
    context.limits().check_bytes(arguments.iter().map(|argument| argument.len()).sum())?;
    let limit = context.limits().bytes;
    let host = context.host::<Host>()?;
    // Its arguments may be placeholders, and the output is dropped anyway.
    if host.run.incomplete {
        return Ok(Str::EMPTY);
    }
    let arguments = arguments.iter().map(|argument| trim_space(argument));
    let mut command = Command::new(OsStr::from_bytes(program));
    command.args(arguments.filter(|argument| !argument.is_empty()).map(OsStr::from_bytes));
    // Its stderr would land in our log, and may repeat a secret.
    command.stdin(Stdio::null()).stderr(Stdio::null());
    let output = process::capture(&mut command, TIMEOUT, limit)
        .map_err(|failure| Error::new(format!("the program {failure}")).quoting(program))?;
    host.run.may_hold_secrets = true;
    Ok(trim_space(&output).into())
}
