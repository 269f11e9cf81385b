//! The test programs. Each must pass in silence, which also shows that the library prints nothing.

use crate::running::{Ending, Running};
use crate::toolchain::{Host, Language};

fn run(language: Language, sources: &[&str]) -> Ending {
    let host = Host::test(language, sources);
    Running::start(&mut host.command()).finish()
}

fn passes(source: &str) {
    run(Language::C11, &[source]).assert_clean();
}

#[test]
fn options_subscriptions_and_callbacks_work() {
    passes("c/opening.c");
}

#[test]
fn snapshots_are_read_after_the_store_is_freed() {
    passes("c/reading.c");
}

#[test]
fn watchers_follow_content_and_health() {
    passes("c/watching.c");
}

#[test]
fn specs_are_typed_and_held_to_schemas() {
    passes("c/typed.c");
}

#[test]
fn null_and_invalid_utf8_are_errors() {
    passes("c/misuse.c");
}

#[test]
fn stopping_and_freeing_wake_waiters() {
    passes("c/waking.c");
}

#[test]
fn signals_are_left_alone() {
    passes("c/signals.c");
}

#[test]
fn eight_readers_see_whole_snapshots_during_reloads() {
    passes("c/readers.c");
}

#[test]
fn a_thousand_opens_and_closes_leak_nothing() {
    passes("c/cycles.c");
}

#[test]
fn the_cpp_wrapper_works_in_two_translation_units() {
    run(Language::Cpp17, &["cpp/wrapper.cpp", "cpp/types.cpp"]).assert_clean();
}

#[test]
fn the_leak_check_can_fail() {
    let Ending { code, stderr, .. } = run(Language::C11, &["c/leak.c"]);
    assert_ne!(code, Some(0));
    assert!(stderr.contains("LeakSanitizer: detected memory leaks"), "{stderr}");
}
