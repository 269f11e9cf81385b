//! Reading and writing files.

use std::ffi::OsStr;
use std::fs::{File, Metadata, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use liveconf_template::call::Rest;
use liveconf_template::{Context, Error, Functions, Result, Str, trim_space};
use rustix::fs::OFlags;

use crate::host::{Host, Run};
use crate::rollout::Writing;
use crate::stamp::Stamp;
use crate::state::Key;
use crate::{secret_names, write};

pub(super) fn register(functions: &mut Functions) {
    functions.add("file", file);
    functions.add("writeToFile", write_to_file);
}

fn file(context: &mut Context, name: &[u8]) -> Result<Vec<u8>> {
    if name.is_empty() {
        return Ok(Vec::new());
    }
    let limits = *context.limits();
    let host = context.host::<Host>()?;
    let path = as_path(trim_space(name));
    let held = host.run.held_files.as_ref().filter(|held| !held.is_empty());
    if let Some(contents) = held.and_then(|held| held.read(path)) {
        return Ok(contents.into());
    }
    host.run.files.push(Stamp::of(path));
    let most = limits.bytes as u64 + 1;
    let (contents, found) = (host.run.sandbox.admit(path))
        .and_then(|path| read(&path, most, &mut host.pipes))
        .map_err(|error| Error::new(format!("cannot read the file: {error}")).quoting(name))?;
    limits.check_bytes(contents.len())?;
    host.run.may_hold_secrets = true;
    host.run.has_local_secret |= found.as_ref().is_some_and(write::is_private);
    Ok(contents)
}

/// The metadata is `None` for a pipe. A template runs several times, and a pipe can be read only
/// once, so `pipes` keeps what each held.
fn read(
    path: &Path,
    most: u64,
    pipes: &mut HashMap<PathBuf, Vec<u8>>,
) -> io::Result<(Vec<u8>, Option<Metadata>)> {
    if let Some(kept) = pipes.get(path) {
        return Ok((kept.clone(), None));
    }
    let (found, mut contents) = (path.metadata()?, Vec::new());
    if !found.file_type().is_fifo() {
        File::open(path)?.take(most).read_to_end(&mut contents)?;
        return Ok((contents, Some(found)));
    }
    // Opening it would otherwise wait for a writer.
    let flags = OFlags::NONBLOCK.bits().cast_signed();
    let pipe = File::options().read(true).custom_flags(flags).open(path)?;
    rustix::fs::fcntl_setfl(&pipe, OFlags::empty())?;
    if pipe.take(most).read_to_end(&mut contents)? == 0 {
        return Err(io::Error::other("it is a pipe, and nothing was written to it"));
    }
    pipes.insert(path.into(), contents.clone());
    Ok((contents, None))
}

fn write_to_file(
    context: &mut Context,
    name: &[u8],
    user: &[u8],
    group: &[u8],
    mode: &[u8],
    rest: Rest<&Str>,
) -> Result<Str> {
    let (flags, content) = match *rest {
        [content] => (Default::default(), content),
        [flags, content] => (flags.to_string_lossy(), content),
        _ => return Err(Error::new("takes a path, user, group, mode, optional flags and content")),
    };
    let writing = Writing {
        user: owner("user", user, write::user_id)?,
        group: owner("group", group, write::group_id)?,
        mode: parse_mode(mode)?,
        append: flags.contains("append"),
    };
    let ending: &[u8] = if flags.contains("newline") { b"\n" } else { b"" };

    let limits = *context.limits();
    let host = context.host::<Host>()?;
    if host.run.incomplete {
        if !host.run.certificates.is_empty() {
            host.run
                .side_files
                .extend(host.run.sandbox.admit(as_path(name)).map(|path| path.to_path_buf()));
        }
        return Ok(Str::EMPTY);
    }
    let failed = |error| Error::new(format!("cannot write the file: {error}")).quoting(name);
    refuse_links(as_path(name)).map_err(failed)?;
    let path = host.run.sandbox.admit(as_path(name)).map_err(failed)?;
    let content = [content, ending].concat();
    if host.run.held_files.is_some() {
        withhold_computed_part(&host.run, as_path(name));
    }
    match &mut host.run.held_files {
        _ if host.run.dry => {}
        Some(held) => {
            held.write(&path, writing, &content).map_err(failed)?;
            limits.check_bytes(held.bytes())?;
        }
        None => {
            host.run.overwritten.extend(Overwritten::of(&path, writing, &content));
            let outcome = write_now(&path, writing, &content);
            host.run.is_out_of_room = outcome.as_ref().is_err_and(write::is_out_of_room);
            outcome.map_err(failed)?;
        }
    }
    Ok(Str::EMPTY)
}

/// A held file is written after the run, by code whose messages name it.
fn withhold_computed_part(run: &Run, path: &Path) {
    let is_computed = |it: &&Path| run.may_be_secret(it.as_os_str().as_bytes());
    let levels = path.ancestors().take_while(is_computed).count();
    if levels > 0 {
        let resolved = Key::of(path);
        secret_names::withhold_below(
            resolved.path().ancestors().nth(levels).unwrap_or("/".as_ref()),
        );
    }
}

/// What a file held before `writeToFile`. It goes back if the template's output cannot be written,
/// so that a new key does not stay beside an old certificate.
pub struct Overwritten(PathBuf, Writing, Vec<u8>);

impl Overwritten {
    const MOST_BYTES: u64 = 1 << 20;

    /// A file whose owner or mode may change is left out: either could expose the other contents.
    fn of(path: &Path, writing: Writing, new: &[u8]) -> Option<Self> {
        let found = path.metadata().ok()?;
        let is_alike = found.mode() & 0o7777 == writing.mode
            && writing.user.is_none_or(|user| user == found.uid())
            && writing.group.is_none_or(|group| group == found.gid());
        if writing.append || !is_alike || found.len() > Self::MOST_BYTES {
            return None;
        }
        let old = write::read_regular(path).ok().filter(|old| old != new)?;
        Some(Self(path.into(), writing, old))
    }

    pub fn put_back(self) -> io::Result<()> {
        write_now(&self.0, self.1, &self.2)
    }
}

/// Writes in place. The owner and mode come first, so that the content is never exposed.
fn write_now(path: &Path, writing: Writing, content: &[u8]) -> io::Result<()> {
    let Writing { user, group, mode, append } = writing;
    write::create_parents(path)?;
    // Without NONBLOCK, opening a pipe would wait for a reader.
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    let mut options = File::options();
    options.write(true).append(append).create(true).mode(0o600).custom_flags(flags);
    let mut file = options.open(path)?;
    let old = write::require_regular(file.metadata()?)?;
    if user.is_some() || group.is_some() {
        fchown(&file, user, group)?;
    }
    if old.permissions().mode() & 0o7777 != mode {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    if append { file.write_all(content) } else { write::fill(&mut file, content) }
}

fn refuse_links(path: &Path) -> io::Result<()> {
    if path.ancestors().take(2).any(Path::is_symlink) {
        return Err(io::Error::other("it or its folder is a link"));
    }
    Ok(())
}

/// The id for a name or a number, if one is given.
fn owner(kind: &str, given: &[u8], look_up: fn(&str) -> Option<u32>) -> Result<Option<u32>> {
    if given.is_empty() {
        return Ok(None);
    }
    let id = str::from_utf8(given).ok().and_then(look_up);
    id.map(Some).ok_or_else(|| Error::new(format!("there is no such {kind}")).quoting(given))
}

/// As in consul-template, the setuid, setgid and sticky bits are dropped.
fn parse_mode(given: &[u8]) -> Result<u32> {
    let mode = str::from_utf8(given).ok().and_then(|text| u32::from_str_radix(text, 8).ok());
    mode.map(|mode| mode & 0o777).ok_or_else(|| Error::new("the mode is not octal").quoting(given))
}

fn as_path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use liveconf_template::{Limits, Options, Template, Value};
    use tempfile::TempDir;

    use super::*;
    use crate::sandbox::Sandbox;

    /// Runs `source` with `path` as dot, and texts limited to 1,000 bytes.
    fn run(source: &str, path: &Path, mut host: Host) -> Result<String, String> {
        let limits = Limits { bytes: 1000, ..Limits::default() };
        let options = Options { limits, ..Options::default() };
        let template = Template::compile("t", source, &crate::functions(), &options).unwrap();
        let mut out = Vec::new();
        let outcome = template.run(&Value::from(path.to_str().unwrap()), &mut host, &mut out);
        outcome.map(|()| String::from_utf8(out).unwrap()).map_err(|error| error.message().into())
    }

    #[test]
    fn a_file_may_not_pass_the_size_limit() {
        let scratch = TempDir::new().unwrap();
        let path = scratch.path().join("large");
        fs::write(&path, [b'x'; 1000]).unwrap();
        assert_eq!(run("{{ file . | len }}", &path, Host::default()).unwrap(), "1000");
        fs::write(&path, [b'x'; 1001]).unwrap();
        assert!(run("{{ file . | len }}", &path, Host::default()).unwrap_err().contains("limit"));
    }

    #[test]
    fn a_pipe_with_no_writer_is_not_waited_for() {
        let scratch = TempDir::new().unwrap();
        let path = scratch.path().join("pipe");
        rustix::fs::mkfifoat(rustix::fs::CWD, &path, rustix::fs::Mode::RWXU).unwrap();
        let error = run("{{ file . }}", &path, Host::default()).unwrap_err();
        assert!(error.ends_with("nothing was written to it"), "{error}");
    }

    #[test]
    fn both_functions_obey_the_sandbox() {
        let (inside, outside) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        let run_of = || Run { sandbox: Sandbox::within(inside.path()).unwrap(), ..Run::default() };
        let host = || Host { run: run_of(), ..Host::default() };
        let (write, read) = (r#"{{ writeToFile . "" "" "0600" "new" }}"#, "{{ file . }}");
        let allowed = inside.path().join("folder/file");
        assert_eq!(run(&[write, read].concat(), &allowed, host()).unwrap(), "new");

        let forbidden = outside.path().join("file");
        fs::write(&forbidden, "old").unwrap();
        for source in [write, read] {
            assert!(run(source, &forbidden, host()).unwrap_err().ends_with("outside the sandbox"));
        }
        assert_eq!(fs::read(&forbidden).unwrap(), b"old");
    }

    #[test]
    fn writing_sets_the_mode_and_owner_of_an_old_file() {
        let scratch = TempDir::new().unwrap();
        let path = scratch.path().join("file");
        fs::write(&path, "a longer text").unwrap();
        let old = path.metadata().unwrap();
        let (user, group) = if old.uid() == 0 { (1234, 5678) } else { (old.uid(), old.gid()) };
        let source = format!(r#"{{{{ writeToFile . "{user}" "{group}" "4640" "new" }}}}"#);
        run(&source, &path, Host::default()).unwrap();
        let new = path.metadata().unwrap();
        assert_eq!((new.uid(), new.gid(), new.mode() & 0o7777), (user, group, 0o640));
        assert_eq!((fs::read(&path).unwrap(), new.ino()), (b"new".into(), old.ino()));
    }

    #[test]
    fn a_refused_write_makes_no_file() {
        let scratch = TempDir::new().unwrap();
        symlink(".", scratch.path().join("folder")).unwrap();
        symlink("file", scratch.path().join("link")).unwrap();
        for (name, arguments, problem) in [
            ("link", r#""" "" "0600" "x""#, "is a link"),
            ("folder/file", r#""" "" "0600" "x""#, "is a link"),
            ("file", r#""" "" "rw" "x""#, "not octal"),
            ("file", r#""no such name" "" "0600" "x""#, "no such user"),
            ("file", r#""" "no such name" "0600" "x""#, "no such group"),
            ("file", r#""" "" "0600""#, "flags and content"),
        ] {
            let source = format!("{{{{ writeToFile . {arguments} }}}}");
            let error = run(&source, &scratch.path().join(name), Host::default()).unwrap_err();
            assert!(error.ends_with(problem), "{error}");
            assert!(!scratch.path().join("file").exists());
        }
    }
}
