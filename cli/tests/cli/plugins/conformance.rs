//! `plugin test` passes sound plugins, and names the flaw in each broken one.

use liveconf_core::conformance::Check;

use super::{compile, fixture, marked, with_plugin};
use crate::support::{Run, Scratch};

const TEST: &str = "plugin test plugins/libliveconf_plugin_broken.so broken://";
const CHANGE: [&str; 2] = ["--change", "echo $LIVECONF_CHANGE > next && mv next source"];
const OUTAGE: [&str; 4] = ["--stop", "mv source away", "--start", "mv away source"];

fn broken(defect: &str) -> Scratch {
    let scratch = with_plugin(&fixture("broken"), &[&format!("DEFECT={defect}")]);
    scratch.write("source", "0");
    scratch
}

#[track_caller]
fn assert_all_pass(report: &str) {
    assert_eq!(marked(report, "ok"), Check::ALL.map(|check| check.to_string()), "{report}");
}

/// Exactly the `expected` checks fail, every other has a line too, and the source is left up.
#[track_caller]
fn assert_caught(defect: &str, flags: &[&[&str]], expected: &[&str], reason: &str) {
    let scratch = broken(defect);
    let run = Run::of(scratch.command(TEST).args(["--timeout", "4s"]).args(flags.concat()));
    let report = &run.stdout;
    assert_eq!(
        (run.code, marked(report, "FAIL")),
        (1, expected.to_vec()),
        "{report}{}",
        run.stderr
    );
    assert!(report.contains(reason), "{report}");
    assert_eq!(report.lines().count(), Check::ALL.len(), "{report}");
    assert!(scratch.path("source").exists());
}

macro_rules! defects {
    ($($defect:ident $flags:expr => $checks:expr, $reason:expr;)*) => {$(
        #[test]
        fn $defect() {
            assert_caught(&stringify!($defect).to_uppercase(), &$flags, &$checks, $reason);
        }
    )*};
}

defects! {
    crashes_on_load [] => ["load"], "SIGABRT";
    hangs_on_load [] => ["load"], "did not return within 4s";
    never_syncs [] => ["sync"], "no answer within 4s";
    hangs_in_subscribe [] => ["sync"], "subscribe did not return";
    crashes_in_subscribe [] => ["sync"], "skipped  valid data: sync failed";
    hangs_in_close [] => ["close"], "close did not return";
    exits_in_close [] => ["close"], "took its process down (exit status: 0)";
    opens_once [] => ["reopen"], "already initialised";
    leaks_thread [] => ["leaks"], "threads and 0 descriptors";
    leaks_descriptor [] => ["leaks"], "0 threads and 9 descriptors";
    misses_changes [&CHANGE] => ["changes"], "keep following the source";
    sees_one_change [&CHANGE] => ["changes"], "of a second change";
    data_depends_on_id [] => ["second subscription"], "after the first load";
    updates_only_the_first [&CHANGE] => ["second subscription"], "after a change";
    unsubscribes_all [&CHANGE] => ["second subscription"], "end only the id";
    ignores_names [] => ["no match"], "even if it found nothing";
    ignores_unsubscribe [&CHANGE] => ["unsubscribe"], "still sends";
    deletes_in_outage [&OUTAGE] => ["outage"], "it deleted number.thing";
    hides_outage [&OUTAGE] => ["outage"], "raised no fault";
    crashes_in_outage [&OUTAGE] => ["outage"], "SIGSEGV";
    never_clears [&OUTAGE] => ["recovery"], "(source: down)";
    reloads_in_two_batches [&OUTAGE] => ["recovery"], "false event for number.thing";
    deaf_after_outage [&CHANGE, &OUTAGE] => ["recovery"], "after the outage";
    sends_before_subscribe [] => ["order of calls"], "unknown subscription 1";
    sends_for_unknown_id [] => ["order of calls"], "unknown subscription 99";
    names_kind_late [&["--kind", "things"]] => ["order of calls"], "name_kind after putting";
    abandons_batch [] => ["order of calls"], "still open after close";
    reuses_batch [] => ["order of calls"], "put on a batch that had ended";
    bad_json [] => ["sync", "valid data"], "number.thing, but malformed JSON in its body";
    bad_utf8_item [] => ["sync", "valid data"], "put, its revision is not UTF-8";
    bad_utf8_log [] => ["valid data"], "log, its message is not UTF-8";
    polls_after_unsubscribe [] => ["unsubscribe"], "still sends";
}

#[test]
fn outlives_close() {
    // Its threads also leak, and may be caught with a batch open, so other checks fail too.
    let run = Run::of(broken("OUTLIVES_CLOSE").command(TEST).args(CHANGE));
    assert!(marked(&run.stdout, "FAIL").contains(&"silence after close"), "{}", run.stdout);
    assert!(run.stdout.contains("after close had returned"), "{}", run.stdout);
}

#[test]
fn the_fixture_passes_without_a_defect() {
    assert_all_pass(&Run::of(broken("NONE").command(TEST).args(CHANGE).args(OUTAGE)).success());
}

#[test]
fn the_fs_library_passes() {
    // Cargo builds it beside the test programs.
    let library = std::env::current_exe().unwrap().with_file_name("libliveconf_plugin_fs.so");
    let scratch = Scratch::with(&[("config/a.yaml", "{kind: rule, metadata: {name: a}}")]);
    let change =
        "echo \"{kind: rule, metadata: {name: a}, spec: $LIVECONF_CHANGE}\" > config/a.yaml";
    let mut command = scratch.command("plugin test --kind rule");
    command.arg(library).args(["config", "--change", change]);
    command.args(["--stop", "mv config away", "--start", "mv away config"]);
    assert_all_pass(&Run::of(&mut command).success());
}

#[test]
fn what_a_plugin_prints_stays_out_of_the_report() {
    let run = broken("PRINTS").run(TEST);
    assert_eq!((run.code, run.stdout.lines().count()), (0, Check::ALL.len()), "{}", run.stdout);
    assert_eq!(marked(&run.stdout, "skipped"), ["changes", "outage", "recovery"]);
    assert!(run.stderr.starts_with("hello\n"));
}

#[test]
fn a_failing_command_fails_its_check() {
    let flags: [&[&str]; 2] = [&["--change", "exit 3"], &["--stop", "exit 4", "--start", "true"]];
    assert_caught("NONE", &flags, &["changes", "outage"], "change command failed: exit status: 3");
}

#[test]
fn the_file_that_is_named_is_tested_whatever_the_search_would_find() {
    let scratch = broken("NONE");
    compile(&scratch, &fixture("broken"), "draft.so", &["DEFECT=REUSES_BATCH"]);
    let mut command = scratch.command("plugin test draft.so broken+tls://");
    let run = Run::of(command.env("LIVECONF_PLUGIN_PATH", scratch.path("plugins")));
    assert_eq!(marked(&run.stdout, "FAIL"), ["order of calls"], "{}", run.stdout);

    let run = scratch.run("plugin test libliveconf_plugin_fs.so fs://.");
    assert_eq!((run.code, marked(&run.stdout, "FAIL")), (1, vec!["load"]), "{}", run.stdout);
}

#[test]
fn a_failure_is_not_lost_with_the_reader_of_the_report() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Run::of(broken("REUSES_BATCH").command(TEST).stdout(writer)).code, 1);
}

#[test]
fn stop_needs_start() {
    assert_eq!(Scratch::with(&[]).run("plugin test a.so a:// --stop true").code, 2);
}
