//! `compare render` from end to end, at a tiny size.

use std::process::{Command, Output};

/// `cargo test` builds the examples and the command too, unless it is told to build one test alone.
fn compare(options: &str) -> Output {
    let program = std::env::current_exe().unwrap().with_file_name("../examples/compare");
    let tiny = "render --small 3/2 --proxy 2/3 --runs 1 --changes 2 --churn 2 --pause 10";
    Command::new(program).args(tiny.split(' ')).args(options.split(' ')).output().unwrap()
}

#[test]
fn both_contenders_write_the_expected_files_and_get_every_figure() {
    let output = compare("--workloads small,proxy");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    assert_eq!(report.matches("| | liveconf | vault agent |").count(), 2, "{report}");
    assert!(report.contains("### 3 templates over 2 services and 4 keys"), "{report}");
    assert!(!report.contains("not measured") && !report.contains("held | 0 "), "{report}");
}

#[test]
fn a_contender_that_writes_nothing_gets_no_figures() {
    let output = compare("--workloads small --liveconf /bin/true");
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
    assert!(complaint.contains("file 0 is missing, or differs"), "{complaint}");
}
