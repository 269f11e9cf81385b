//! A command from the config: a template's, or the child of exec mode.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fmt, process};

use rustix::fs::{Access, access};

use super::Variables;
use super::run::{self, Failure};

/// A program and its arguments. It has no `Display`, since arguments may hold secrets.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Command {
    program: OsString,
    arguments: Vec<OsString>,
    is_shell_line: bool,
}

impl Command {
    /// One word is a program, and more are a line for the shell. A blank line is no command.
    pub fn from_line(line: &[u8]) -> Option<Self> {
        let trimmed = line.trim_ascii();
        if trimmed.iter().any(u8::is_ascii_whitespace) {
            let arguments = vec!["-c".into(), OsStr::from_bytes(line).into()];
            return Some(Self { program: "sh".into(), arguments, is_shell_line: true });
        }
        let program = OsStr::from_bytes(trimmed).into();
        (!trimmed.is_empty()).then(|| Self { program, arguments: Vec::new(), is_shell_line: false })
    }

    /// A list of one is a line. A longer one is a program and its arguments, as they are.
    pub fn from_words(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<Self> {
        let mut words = words.into_iter().map(|word| word.as_ref().to_owned());
        let (program, arguments) = (words.next()?, Vec::from_iter(words));
        if arguments.is_empty() {
            return Self::from_line(program.as_bytes());
        }
        Some(Self { program, arguments, is_shell_line: false })
    }

    /// Runs it with our streams and folder, and no other environment than `variables`. With a
    /// timeout of zero it is only started.
    pub fn run(&self, variables: &Variables, timeout: Duration) -> Result<(), Failure> {
        let mut program = self.prepare(variables);
        if timeout.is_zero() { run::detach(&mut program) } else { run::run(&mut program, timeout) }
    }

    /// As [`run`](Self::run), with no input, and with the start of what it printed.
    pub fn run_recorded(
        &self,
        variables: &Variables,
        timeout: Duration,
    ) -> (Result<(), Failure>, Vec<u8>) {
        run::record(self.prepare(variables), timeout)
    }

    pub(super) fn is_shell_line(&self) -> bool {
        self.is_shell_line
    }

    /// Has the shell give way to a line's only program. Some shells would stay as its parent, and
    /// die of a signal that the program handles.
    pub(super) fn without_idle_shell(mut self) -> Self {
        if self.is_shell_line && is_one_program(self.arguments[1].as_bytes()) {
            let line = [b"exec ", self.arguments[1].as_bytes().trim_ascii_start()].concat();
            self.arguments[1] = OsStr::from_bytes(&line).into();
        }
        self
    }

    pub(super) fn prepare(&self, variables: &Variables) -> process::Command {
        let path = locate(&self.program).unwrap_or_else(|| self.program.clone().into());
        let mut program = process::Command::new(path);
        program.arg0(&self.program).args(&self.arguments);
        program.env_clear().envs(variables.iter().cloned());
        program
    }
}

impl fmt::Debug for Command {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Command").field("program", &self.program).finish_non_exhaustive()
    }
}

/// Searches our own `PATH`, since the program's environment may have none.
fn locate(program: &OsStr) -> Option<PathBuf> {
    let can_run = |path: &PathBuf| path.is_file() && access(path, Access::EXEC_OK).is_ok();
    if program.as_bytes().contains(&b'/') {
        return Some(program.into()).filter(can_run);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(can_run)
}

/// Whether the line surely runs one program and nothing after it.
fn is_one_program(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let (mut quote, mut previous) = (None, b' ');
    let mut bytes = line.iter().copied();
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (Some(open), _) if open == byte => quote = None,
            (Some(b'\''), _) => {}
            (_, b'\\') => drop(bytes.next()),
            (_, b'`') => return false,
            (_, b'(') if previous == b'$' => return false,
            (Some(_), _) => {}
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'&') if previous == b'>' => {}
            (None, b';' | b'&' | b'|' | b'(' | b'\n' | b'#') => return false,
            (None, _) => {}
        }
        previous = byte;
    }
    let first = OsStr::from_bytes(line.split(u8::is_ascii_whitespace).next().unwrap_or_default());
    let built_in = ["[", "cd", "echo", "kill", "printf", "pwd", "test", "time"];
    !built_in.iter().any(|name| first == *name) && locate(first).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATIENCE: Duration = Duration::from_secs(60);

    #[test]
    fn only_a_line_of_several_words_gets_a_shell() {
        let words = |list: &[&str]| {
            let Command { program, arguments, .. } = Command::from_words(list)?;
            [vec![program], arguments].concat().join("|".as_ref()).into_string().ok()
        };
        assert_eq!(words(&[" reload\n"]).unwrap(), "reload");
        assert_eq!(words(&["echo a,b"]).unwrap(), "sh|-c|echo a,b");
        assert_eq!(words(&["echo", "$A b"]).unwrap(), "echo|$A b");
        assert_eq!((words(&[]), words(&[" "])), (None, None));
    }

    #[test]
    fn a_shell_gives_way_only_to_a_single_program() {
        for line in ["sleep 1", "sh -c 'a; b' 2>&1\n", "/bin/sh \"a|b\" c\\;"] {
            assert!(is_one_program(line.as_bytes()), "{line}");
        }
        let lines = ["sleep 1; ls", "sleep 1 &", "ls | cat", "A=1 ls", "exit 3", "ls 'a'\nls"];
        for line in lines.into_iter().chain(["ls \"$(a \"'\")\"; ls \"'\"", "ls #'\nls #'"]) {
            assert!(!is_one_program(line.as_bytes()), "{line}");
        }
    }

    #[test]
    fn the_environment_is_only_what_is_given_and_our_path_finds_the_program() {
        let variables = vec![("A".into(), "1".into()), ("PATH".into(), "/nowhere".into())];
        let command = Command::from_line(b"test \"$A,$CARGO,$HOME\" = 1,,").unwrap();
        command.run(&variables, PATIENCE).unwrap();
    }

    #[test]
    fn a_timeout_of_zero_neither_waits_nor_leaves_a_zombie() {
        let folder = tempfile::tempdir().unwrap();
        let line = "cd $D; echo $$ > new; mv new pid; until [ -e go ]; do sleep 0.02; done; exit 1";
        let variables = vec![("D".into(), folder.path().into())];
        Command::from_line(line.as_bytes()).unwrap().run(&variables, Duration::ZERO).unwrap();
        liveconf_testkit::wait_for("the start", || folder.path().join("pid").exists());
        let pid = std::fs::read_to_string(folder.path().join("pid")).unwrap();
        std::fs::write(folder.path().join("go"), "").unwrap();
        let entry = PathBuf::from("/proc").join(pid.trim());
        liveconf_testkit::wait_for("the reaping", || !entry.exists());
    }
}
