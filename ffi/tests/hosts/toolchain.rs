//! Compiles hosts against the library that Cargo built for this test.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

pub const SONAME: &str = "libliveconf.so.1";

#[derive(Clone, Copy)]
pub enum Language {
    C99,
    C11,
    Cpp17,
}

/// A path within the project.
pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The package is its own dev-dependency, so Cargo keeps this file as fresh as the test beside it.
pub fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libliveconf.so")
}

/// A compiler that takes every warning as an error.
pub fn compiler(language: Language) -> Command {
    let (program, flags) = match language {
        Language::C99 => ("cc", "-std=c99"),
        Language::C11 => ("cc", "-std=gnu11"),
        Language::Cpp17 => ("c++", "-std=c++17"),
    };
    let mut command = Command::new(program);
    command.args([flags, "-Wall", "-Wextra", "-Werror", "-pedantic", "-I"]).arg(project("include"));
    command
}

/// Runs a tool, which must succeed, and gives what it printed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What every test program needs, built once.
struct Shared {
    support: PathBuf,
    probe_folder: PathBuf,
}

static SHARED: LazyLock<Shared> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("hosts");
    fs::create_dir_all(&folder).unwrap();
    let build = |kind: &str, source: &str, product: &str| {
        let mut command = sanitizing(Language::C11);
        command.args([kind, "-fPIC", "-o"]).arg(folder.join(product)).arg(project(source));
        output_of(&mut command);
    };
    build("-c", "ffi/tests/c/support.c", "support.o");
    build("-shared", "ffi/tests/c/probe.c", "libliveconf_plugin_probe.so");
    Shared { support: folder.join("support.o"), probe_folder: folder }
});

fn sanitizing(language: Language) -> Command {
    let mut command = compiler(language);
    command.args(["-g1", "-pthread", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]);
    command
}

/// A sanitized program in a folder of its own, which also holds an empty `config`.
pub struct Host(TempDir);

impl Host {
    /// A program that stands alone.
    pub fn example(language: Language, source: &str) -> Self {
        Self::build(sanitizing(language).arg(project(source)))
    }

    /// A program from `ffi/tests`, with `support.c`.
    pub fn test(language: Language, sources: &[&str]) -> Self {
        let mut command = sanitizing(language);
        command.args(sources.iter().map(|source| project("ffi/tests").join(source)));
        command.arg(concat!("-DVERSION=\"", env!("CARGO_PKG_VERSION"), "\""));
        Self::build(command.arg(&SHARED.support))
    }

    fn build(command: &mut Command) -> Self {
        let host = Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        fs::create_dir(host.path("config")).unwrap();
        // Beside a symbolic link's target, the library would find plugins from older builds.
        fs::hard_link(library(), host.path(SONAME)).unwrap();
        command.arg(host.path(SONAME)).arg("-Wl,-rpath,$ORIGIN");
        output_of(command.arg("-o").arg(host.path("host")));
        host
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Replaces a file of `config` in one step.
    pub fn save(&self, name: &str, text: &str) {
        fs::write(self.path("saving"), text).unwrap();
        fs::rename(self.path("saving"), self.path("config").join(name)).unwrap();
    }

    /// Runs it without Cargo's environment, whose library path would come first.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.path("host"));
        command.current_dir(&self.0).env_clear().env("PROBE_FOLDER", &SHARED.probe_folder);
        command.env("ASAN_OPTIONS", "detect_leaks=1:detect_stack_use_after_return=1");
        command
    }
}
