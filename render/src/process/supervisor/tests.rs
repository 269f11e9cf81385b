use std::fs;

use liveconf_testkit::{PATIENCE, wait_for};
use tempfile::TempDir;

use super::*;

const IDLE: &str = "echo start >> log; while :; do sleep 0.02; done";
const FOR_EVER: Duration = Duration::from_secs(1_000_000_000);

/// A shell script as the child. It works in a folder of its own, and reports in the file `log`.
struct Script {
    supervisor: Option<Supervisor>,
    folder: TempDir,
}

impl Script {
    fn start(script: &str, adjust: impl FnOnce(&mut ChildSettings)) -> Self {
        // As the program does. Tests that are started in the background have `SIGINT` ignored.
        crate::process::signals::forget_inherited_handling();
        let folder = tempfile::tempdir().unwrap();
        let line = format!("cd {}; exec 2>/dev/null; {script}", folder.path().display());
        let mut settings = settings(&line);
        adjust(&mut settings);
        let script = Self { supervisor: Some(start(settings).unwrap()), folder };
        script.expect("start");
        script
    }

    fn supervisor(&self) -> &Supervisor {
        self.supervisor.as_ref().unwrap()
    }

    fn read(&self, name: &str) -> String {
        let text = fs::read_to_string(self.folder.path().join(name)).unwrap_or_default();
        text.trim().replace('\n', " ")
    }

    #[track_caller]
    fn expect(&self, log: &str) {
        wait_for(log, || self.read("log") == log);
    }

    fn code(&self) -> u8 {
        self.supervisor().exited().recv_timeout(PATIENCE).unwrap()
    }

    /// Whether the process whose id is in the file `pid` is running.
    fn is_running(&self) -> bool {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.read("pid")));
        stat.is_ok_and(|stat| !stat.contains(") Z "))
    }
}

fn settings(line: &str) -> ChildSettings {
    ChildSettings {
        command: Command::from_line(line.as_bytes()).unwrap(),
        reload_signal: None,
        kill_signal: Some(Signal::TERM),
        kill_timeout: FOR_EVER,
        splay: Duration::ZERO,
        environment: Environment::default(),
    }
}

fn start(settings: ChildSettings) -> io::Result<Supervisor> {
    Supervisor::start(settings, Vec::new(), ChildReads::default())
}

fn usr1() -> Signal {
    Signal::parse("SIGUSR1").unwrap()
}

#[test]
fn the_exit_code_is_the_childs() {
    assert_eq!(Script::start("echo start > log; exit 7", |_| ()).code(), 7);
    assert_eq!(Script::start("echo start > log; kill -9 $$", |_| ()).code(), 255);
}

#[test]
fn a_missing_program_does_not_start() {
    let error = start(settings("/no/such/program")).err().unwrap();
    assert_eq!(error.kind(), io::ErrorKind::NotFound);
}

#[test]
fn changes_that_pile_up_restart_it_once() {
    let slow_exit = "trap 'echo term >> log; until [ -e go ]; do sleep 0.02; done; exit' TERM";
    let mut script = Script::start(&format!("{slow_exit}; {IDLE}"), |_| ());
    script.supervisor().files_changed();
    script.expect("start term");
    (0..5).for_each(|_| script.supervisor().files_changed());
    fs::write(script.folder.path().join("go"), "").unwrap();
    script.expect("start term start");
    assert!(script.supervisor().exited().is_empty());
    script.supervisor = None;
    assert_eq!(script.read("log"), "start term start term");
}

#[test]
fn a_change_sends_the_reload_signal_or_nothing() {
    let traps = "trap 'echo hup >> log' HUP; trap 'echo usr1 >> log' USR1";
    let script = format!("{traps}; {IDLE}");
    let reloaded = Script::start(&script, |it| it.reload_signal = Some(Some(Signal::HUP)));
    reloaded.supervisor().files_changed();
    reloaded.expect("start hup");
    let left_alone = Script::start(&script, |it| it.reload_signal = Some(None));
    left_alone.supervisor().files_changed();
    left_alone.supervisor().signal(usr1());
    left_alone.expect("start usr1");
}

#[test]
fn a_splay_holds_back_neither_other_signals_nor_the_end() {
    let traps = "trap 'echo hup >> log' HUP; trap 'echo usr1 >> log' USR1";
    let mut script = Script::start(&format!("{traps}; {IDLE}"), |it| {
        (it.reload_signal, it.splay) = (Some(Some(Signal::HUP)), FOR_EVER);
    });
    for signal in [Signal::HUP, Signal::TERM, usr1()] {
        script.supervisor().signal(signal);
    }
    script.expect("start usr1");
    script.supervisor = None;
    assert_eq!(script.read("log"), "start usr1");
}

#[test]
fn a_forwarded_kill_signal_runs_the_kill_sequence() {
    let script = Script::start(&format!("trap '' TERM; {IDLE}"), |it| {
        it.kill_timeout = Duration::from_millis(50);
    });
    script.supervisor().signal(Signal::TERM);
    assert_eq!(script.code(), 255);
}

#[test]
fn the_timeout_ends_a_program_that_outlives_its_wrapper() {
    let program = format!("sh -c \"trap '' TERM; echo \\$\\$ > pid; {IDLE}\"; exit");
    let mut script = Script::start(&program, |it| it.kill_timeout = Duration::from_millis(100));
    assert!(script.is_running());
    script.supervisor = None;
    wait_for("its end", || !script.is_running());
}

#[test]
fn a_program_may_finish_its_shutdown_after_its_wrapper() {
    let trap = "trap 'sleep 0.3; echo done >> log; exit' TERM";
    let mut script = Script::start(&format!("sh -c \"{trap}; {IDLE}\"; exit"), |_| ());
    script.supervisor = None;
    assert_eq!(script.read("log"), "start done");
}

#[test]
fn background_jobs_end_with_the_child() {
    let job = "sh -c 'echo $$ > pid; echo start > log; exec sleep 1000' &";
    let mut stopped =
        Script::start(&format!("{job} wait"), |it| it.kill_signal = Some(Signal::INT));
    stopped.supervisor = None;
    assert!(!stopped.is_running());
    let failed =
        Script::start(&format!("{job} until [ -s log ]; do sleep 0.02; done; exit 1"), |_| ());
    assert_eq!((failed.code(), failed.is_running()), (1, false));
    let told = Script::start(
        &format!("trap 'exit 0' TERM; (trap '' TERM; {job}); while :; do sleep 0.02; done"),
        |it| {
            (it.kill_signal, it.kill_timeout) = (Some(Signal::INT), Duration::from_millis(50));
        },
    );
    told.supervisor().signal(Signal::TERM);
    assert_eq!((told.code(), told.is_running()), (0, false));
}

#[test]
fn a_child_that_succeeds_unasked_leaves_its_background_jobs() {
    let job = "(until [ -e go ] || [ ! -e log ]; do sleep 0.02; done; echo alive >> log) &";
    let script = Script::start(&format!("echo start > log; {job}"), |_| ());
    assert_eq!(script.code(), 0);
    fs::write(script.folder.path().join("go"), "").unwrap();
    script.expect("start alive");
}

#[test]
fn only_a_stopped_child_is_told_to_continue() {
    let traps =
        "trap 'echo cont >> log' CONT; trap 'echo term >> log' TERM; trap 'echo usr1 >> log' USR1";
    let idle = "until [ -e go ]; do sleep 0.02; done";
    for (is_stopped, stop) in [(false, ":"), (true, "kill -STOP $$")] {
        let script = format!("{traps}; echo $$ > pid; echo start >> log; {stop}; {idle}");
        let script = Script::start(&script, |_| ());
        if is_stopped {
            let stat = format!("/proc/{}/stat", script.read("pid"));
            wait_for("it to stop", || fs::read_to_string(&stat).unwrap().contains(") T "));
        }
        script.supervisor().signal(Signal::TERM);
        wait_for("the signal", || script.read("log").contains("term"));
        // This one follows all that the kill sequence sends.
        script.supervisor().signal(usr1());
        wait_for("the next", || script.read("log").contains("usr1"));
        fs::write(script.folder.path().join("go"), "").unwrap();
        script.code();
        assert_eq!(script.read("log").contains("cont"), is_stopped);
    }
}
