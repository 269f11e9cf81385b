//! The headers and the library's symbols, and whether the tests and the wrapper keep up with them.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::toolchain::{Language, SONAME, compiler, library, output_of, project};

fn compile_together(language: Language, headers: &[&str]) {
    let mut command = compiler(language);
    command.args(["-fsyntax-only", "-Wshadow", "-Wconversion"]);
    command.args(headers.iter().flat_map(|header| ["-include", header]));
    let name = if matches!(language, Language::Cpp17) { "c++" } else { "c" };
    output_of(command.args(["-x", name, "/dev/null"]));
}

#[test]
fn the_headers_compile_alone_and_together() {
    for language in [Language::C99, Language::Cpp17] {
        compile_together(language, &["liveconf.h"]);
        compile_together(language, &["liveconf_plugin.h"]);
        compile_together(language, &["liveconf_plugin.h", "liveconf.h", "liveconf.h"]);
    }
    compile_together(Language::Cpp17, &["liveconf.hpp", "liveconf_plugin.h", "liveconf.hpp"]);
}

fn read(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

fn words(text: &str) -> BTreeSet<&str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect()
}

/// The functions of `liveconf.h`.
fn declared() -> BTreeSet<String> {
    let header = read("include/liveconf.h");
    let declarations = header.lines().filter(|line| !line.starts_with([' ', '/', '#']));
    let names = declarations.filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next());
    names.filter(|name| !name.is_empty()).map(String::from).collect()
}

#[test]
fn the_library_exports_the_header_and_nothing_foreign() {
    let symbols = output_of(Command::new("nm").args(["-D", "--defined-only"]).arg(library()));
    let symbols = symbols.lines().filter_map(|line| line.rsplit(' ').next());
    // Each plugin that is linked in may bring its entry.
    let exported = symbols.filter(|name| !name.starts_with("liveconf_plugin_")).map(String::from);
    assert_eq!(exported.collect::<BTreeSet<_>>(), declared());
    assert!(declared().iter().all(|name| name.starts_with("liveconf_")));
}

#[test]
fn the_library_has_its_soname() {
    let dynamic = output_of(Command::new("readelf").arg("-d").arg(library()));
    let soname = dynamic.lines().find(|line| line.contains("(SONAME)"));
    assert!(soname.is_some_and(|line| line.contains(&format!("[{SONAME}]"))), "{dynamic}");
}

fn functions_missing_from(paths: &[&str]) -> Vec<String> {
    let text: String = paths.iter().map(|path| read(path)).collect();
    let used = words(&text);
    declared().into_iter().filter(|name| !used.contains(name.as_str())).collect()
}

#[test]
fn every_function_is_used_and_misused_by_a_test() {
    let programs = ["support", "opening", "reading", "watching", "typed"];
    let programs = programs.map(|name| format!("ffi/tests/c/{name}.c"));
    assert_eq!(functions_missing_from(&programs.each_ref().map(String::as_str)), [""; 0]);
    assert_eq!(functions_missing_from(&["ffi/tests/c/misuse.c"]), ["liveconf_version"]);
}

#[test]
fn the_wrapper_covers_the_c_api() {
    // It has the status from each call, and uses the faster twin of each of the others.
    let needless = ["liveconf_iter_next", "liveconf_last_status", "liveconf_snapshot_get"];
    assert_eq!(functions_missing_from(&["include/liveconf.hpp"]), needless);
}
