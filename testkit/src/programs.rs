//! Installs the servers' programs.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::output_of;

const OVERRIDE: &str = "LIVECONF_TEST_PROGRAMS";
const INSTALLERS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// A pinned package from conda-forge.
pub struct Package {
    /// Its name there.
    pub name: &'static str,
    /// The version that the tests are written for.
    pub version: &'static str,
}

impl Package {
    /// The path of one of its programs, after installing it if need be.
    pub fn program(&self, name: &str) -> PathBuf {
        let folder = variable(OVERRIDE).unwrap_or_else(|| self.installed().join("bin"));
        let program = folder.join(name);
        assert!(program.is_file(), "there is no {name} in {}", folder.display());
        program
    }

    fn installed(&self) -> PathBuf {
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache = cache.expect("neither XDG_CACHE_HOME nor HOME is set").join("liveconf-testkit");
        let prefix = cache.join(format!("{}-{}", self.name, self.version));
        // A conda prefix cannot be renamed into place, so a mark tells that it is whole.
        let mark = prefix.join(".complete");
        if mark.exists() {
            return prefix;
        }
        fs::create_dir_all(&cache).unwrap();
        let lock = File::create(cache.join("lock")).unwrap();
        lock.lock().unwrap();
        if !mark.exists() {
            self.install(&prefix);
            File::create(mark).unwrap();
        }
        prefix
    }

    fn install(&self, prefix: &Path) {
        let spec = format!("{}={}", self.name, self.version);
        let installer = INSTALLERS.into_iter().find(|name| is_on_path(name)).unwrap_or_else(|| {
            panic!(
                "cannot install {spec}: put one of {} on PATH, \
                 or set {OVERRIDE} to a folder that has its programs",
                INSTALLERS.join(", ")
            )
        });
        if prefix.exists() {
            fs::remove_dir_all(prefix).unwrap();
        }
        let mut command = Command::new(installer);
        command.args(["create", "--yes", "--override-channels", "--channel", "conda-forge"]);
        output_of(command.arg("--prefix").arg(prefix).arg(spec));
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn is_on_path(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(program).is_file())
}
