//! Environment variables.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use liveconf_template::{Context, Error, Functions, Result};

use crate::host::Host;

/// How the names of variables that hold secrets end, those of our own servers among them.
const SECRET_ENDINGS: [&str; 4] = ["TOKEN", "PASSWORD", "SECRET", "HTTP_AUTH"];

pub(super) fn register(functions: &mut Functions) {
    functions.add("env", env);
    functions.add("envOrDefault", env_or_default);
    functions.add("mustEnv", must_env);
}

fn env(context: &mut Context, name: &[u8]) -> Result<Vec<u8>> {
    env_or_default(context, name, b"")
}

fn env_or_default(context: &mut Context, name: &[u8], default: &[u8]) -> Result<Vec<u8>> {
    let host = context.host::<Host>()?;
    let value = host.variable(OsStr::from_bytes(name)).map(OsString::into_vec);
    if value.as_ref().is_some_and(|value| !value.is_empty()) {
        let name = name.to_ascii_uppercase();
        host.run.may_hold_secrets = true;
        host.run.has_local_secret |= SECRET_ENDINGS.iter().any(|it| name.ends_with(it.as_bytes()));
    }
    Ok(value.unwrap_or_else(|| default.into()))
}

fn must_env(context: &mut Context, name: &[u8]) -> Result<Vec<u8>> {
    let value = env(context, name)?;
    if value.is_empty() {
        return Err(Error::new("the variable is unset or empty").quoting(name));
    }
    Ok(value)
}
