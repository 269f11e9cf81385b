//! One template, many files.

use liveconf_template::{Context, Error, Functions, Result, Str};

use crate::host::Host;
use crate::rollout::{check_name, is_nested};

/// Each is a file and a line of the state.
const MOST_FILES: usize = 100_000;

pub(super) fn register(functions: &mut Functions) {
    functions.add("emit", emit);
}

fn emit(context: &mut Context, name: &[u8], contents: &[u8]) -> Result<Str> {
    let limits = *context.limits();
    let run = &mut context.host::<Host>()?.run;
    run.has_secret_names = run.has_secret_names || run.may_be_secret(name);
    let Some(emitted) = &mut run.emitted else {
        return Err(Error::new("the template has no destination_dir"));
    };
    // The name may be a placeholder, and an error would keep the run from finding more to ask for.
    if run.incomplete {
        // The file may hold a certificate to reuse.
        if !run.certificates.is_empty() && emitted.len() < MOST_FILES {
            let name = str::from_utf8(name).ok().filter(|name| check_name(name).is_ok());
            emitted.extend(name.map(|name| (name.into(), Vec::new())));
        }
        return Ok(Str::EMPTY);
    }
    let refuse = |why| Error::new(why).quoting(name);
    let text = str::from_utf8(name).map_err(|_| refuse("the name is not UTF-8"))?;
    check_name(text).map_err(refuse)?;
    if is_nested(text, emitted) {
        return Err(refuse("one name cannot be both a file and a folder"));
    }
    if emitted.len() == MOST_FILES {
        return Err(Error::new(format!("a template may emit {MOST_FILES} files")));
    }
    run.emitted_bytes += name.len() + contents.len();
    limits.check_bytes(run.emitted_bytes)?;
    match emitted.insert(text.into(), contents.into()) {
        Some(earlier) if earlier != contents => Err(refuse("the name was emitted already")),
        _ => Ok(Str::EMPTY),
    }
}
