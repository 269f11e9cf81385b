//! Tests whose answers depend on the local time zone.

use std::env;
use std::process::Command;

/// Runs `body` with `TZ` set to `zone`. A process reads it once, so this starts the `test` again.
pub fn in_zone(zone: &str, test: &str, body: impl FnOnce()) {
    if env::var_os("TZ").is_some_and(|current| current == zone) {
        return body();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command.args(["--exact", test]).env("TZ", zone).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}
