//! A C program, compiled against the shared library.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

pub struct CProgram(TempDir);

impl CProgram {
    pub fn compile(source: &str, library: &Path) -> Result<Self> {
        let build = TempDir::with_prefix("liveconf-bench-")?;
        let folder = build.path();
        fs::copy(library, folder.join("libliveconf.so.1"))?;
        fs::write(folder.join("main.c"), source)?;
        fs::write(folder.join("liveconf.h"), include_str!("../../../../include/liveconf.h"))?;
        let arguments = "-O2 -Wall -Wextra -Werror -I. main.c libliveconf.so.1 -Wl,-rpath,$ORIGIN";
        let status = Command::new("cc").args(arguments.split(' ')).current_dir(folder).status();
        let status = status.context("cannot run cc")?;
        ensure!(status.success(), "cc ended with {status}");
        Ok(Self(build))
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("a.out")
    }
}
