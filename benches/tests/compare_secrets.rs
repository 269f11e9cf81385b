//! `compare secrets` from end to end, at a tiny size.

use std::process::Command;

#[test]
fn both_contenders_write_the_expected_files_and_liveconf_asks_no_more() {
    let program = std::env::current_exe().unwrap().with_file_name("../examples/compare");
    let tiny = "secrets --secrets 6 --templates 2 --runs 1";
    let output = Command::new(program).args(tiny.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    assert!(
        report.contains("### 6 secrets with 3 to a template") && !report.contains("not measured"),
        "{report}"
    );
    let requests = report.lines().find(|line| line.starts_with("| Requests")).unwrap();
    let counts: Vec<usize> = requests.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert!(6 < counts[0] && counts[0] <= counts[1], "{report}");
}
