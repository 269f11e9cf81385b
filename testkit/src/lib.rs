//! Real servers on loopback, for tests and benchmarks.
//!
//! Their programs are installed from conda-forge on first use, unless `LIVECONF_TEST_PROGRAMS`
//! names a folder that has them. Servers and their files go away when dropped, and when the
//! process dies. Whatever fails here panics, since no test could go on without it.

mod certificates;
pub mod consul;
#[cfg(feature = "grpc")]
pub mod grpc;
mod http;
pub mod kubernetes;
pub mod mock;
pub mod nomad;
mod port;
mod programs;
mod proxy;
mod scene;
mod scratch;
mod server;
pub mod vault;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use certificates::{Authority, Identity};
pub use http::{Answer, Http};
pub use port::Port;
pub use programs::Package;
pub use proxy::Proxy;
pub use scene::{Scene, assert_conforms};
pub use scratch::Scratch;
pub use server::Server;

/// Only a failing test waits this long, even on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Waits until `condition` holds. `what` completes "waiting for".
#[track_caller]
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// `text` as Notepad and PowerShell save it: with CRLF and a byte order mark, in UTF-8 and UTF-16.
pub fn saved_on_windows(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
}

/// A path from the project's top folder.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The standard output of a command, or all that it printed if it failed.
#[track_caller]
pub fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|all| String::from_utf8_lossy(all));
    if output.status.success() {
        Ok(stdout.into_owned())
    } else {
        Err(format!("{}:\n{stdout}{stderr}", output.status))
    }
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    match outcome(command) {
        Ok(stdout) => stdout,
        Err(failure) => panic!("{command:?} failed with {failure}"),
    }
}
