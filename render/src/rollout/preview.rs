//! What a dry run prints in place of writing.

use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use similar::TextDiff;

use super::{Manifest, Output};
use crate::config::{Config, TemplateConfig};
use crate::secret_names::shown;
use crate::write;

/// Past this, a diff is right but longer than it need be.
const DIFF_PATIENCE: Duration = Duration::from_secs(2);

/// Prints each file that would change, and returns whether there was one. Any destination will do,
/// such as /dev/null.
pub fn print(
    run: &Config,
    config: &TemplateConfig,
    output: &Output,
    known: &Manifest,
) -> io::Result<bool> {
    let changed = output.files(config).filter(|(file, text)| !file.holds(text).unwrap_or(false));
    let folder = config.rollout.destination_dir.as_deref();
    let leftovers = folder.map(|folder| known.leftovers(folder, output)).unwrap_or_default();
    let changes = changed.map(|(file, text)| (file.path, Some(text)));
    let mut any = false;
    for (path, new) in changes.chain(leftovers.into_iter().map(|path| (path, None))) {
        any = true;
        let name = path.as_os_str().as_bytes();
        show(&match new {
            _ if run.diff => {
                let secrecy = secrecy(&path, output).filter(|_| !run.show_secrets);
                let label = if run.show_secrets { path.clone() } else { shown(&path) };
                diff(&path, &label, new, secrecy).into()
            }
            Some(text) => [b"> ", name, b"\n", text].concat(),
            None => [b"> ", name, b" (removed)\n"].concat(),
        })?;
    }
    Ok(any)
}

/// Why a diff might show a secret. The old side may hold one that this run no longer reads.
fn secrecy(path: &Path, output: &Output) -> Option<&'static str> {
    if output.is_withheld {
        return Some("the template read secrets");
    }
    let is_private = path.metadata().is_ok_and(|old| write::is_private(&old));
    is_private.then_some("only its owner may read the file")
}

/// In unified form.
fn diff(path: &Path, label: &Path, new: Option<&[u8]>, secrecy: Option<&str>) -> String {
    let old = write::read_regular(path).ok();
    let [(old_name, old), (new_name, new)] = [old.as_deref(), new].map(|side| match side {
        Some(text) => (label.to_string_lossy(), String::from_utf8_lossy(text)),
        None => ("/dev/null".into(), "".into()),
    });
    let hunks = if let Some(reason) = secrecy {
        format!("[withheld, as {reason}; -show-secrets prints it]\n")
    } else {
        TextDiff::configure()
            .timeout(DIFF_PATIENCE)
            .diff_lines(&old, &new)
            .unified_diff()
            .to_string()
    };
    format!("--- {old_name}\n+++ {new_name}\n{hunks}")
}

fn show(text: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text).and_then(|()| stdout.flush()) {
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
