//! `compare ffi` from end to end.

use std::process::Command;

#[test]
fn rust_and_c_see_the_same_data_in_every_task() {
    let library = std::env::current_exe().unwrap().with_file_name("libliveconf.so");
    let mut command = Command::new(library.with_file_name("../examples/compare"));
    command.args("ffi --resources 200 --rounds 1 --library".split(' ')).arg(library);
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let table = String::from_utf8(output.stdout).unwrap();
    assert_eq!(table.matches("x) |\n").count(), 6, "{table}");
}
