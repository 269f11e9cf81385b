//! `compare report` and `compare growth` from end to end, at a tiny size.

use std::fs;
use std::process::Command;

const PAGE: &str = "\
<!-- machine --><!-- end --><!-- sizes --><!-- end --><!-- targets -->stale<!-- end -->
## Earlier
| | liveconf | Peer |
|---|--:|--:|
| Fast (target: 2x) | 1 ms | 3 ms (3.00x) |
| Slow (target: 2x) | 2 ms | 3 ms (1.50x) |
| Near (at most: 1.2x) | 2 ms | 2 ms (1.00x) |
| | liveconf | baseline | Best | Other |
|---|--:|--:|--:|--:|
| Many (target: 2x) | 1 ms | 1 ms (1.00x) | 4 ms (4.00x) | 5 ms (5.00x) |
## Growth
<!-- growth -->stale<!-- end -->
The end.
";

#[test]
fn the_regions_are_rewritten_and_the_rest_of_the_page_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.md");
    fs::write(&path, PAGE).unwrap();
    let program = std::env::current_exe().unwrap().with_file_name("../examples/compare");
    let mut command = Command::new(program);
    command
        .args(["report", "--only", "growth", "--with", "growth --shrink 200", "--page"])
        .arg(&path);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let page = fs::read_to_string(&path).unwrap();
    assert!(page.ends_with("<!-- end -->\nThe end.\n") && !page.contains("stale"), "{page}");
    for row in [
        "| Earlier: Fast | Peer | 2x | 3x |",
        "| Earlier: Slow | Peer | 2x | **1.5x, missed** |",
        "| Earlier: Near | Peer | at most 1.2x | 1x |",
        "| `list`, 50 tiny files |",
        "| Earlier: Many | Best | 2x | 4x |",
        "| `list`, 1 ConfigMaps |",
        "| Rust, 1 Vault secrets |",
        "| C, 50 resources over xDS |",
    ] {
        assert!(page.contains(row), "{row} in {page}");
    }
    let chart = fs::read_to_string(folder.path().join("performance.svg")).unwrap();
    assert!(chart.contains("Earlier: Slow") && !chart.contains("Near"), "{chart}");
}
