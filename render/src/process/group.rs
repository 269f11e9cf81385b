//! The members of a process group, and what is left of it after its leader has ended.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};

/// They are not our children, so there is no event to wait for.
const POLL: Duration = Duration::from_millis(25);

/// Lets the group end until `deadline`, and then kills it. Members that have not had the signal
/// `sent`, or ignore it as a shell's background jobs ignore `SIGINT`, get `SIGTERM` first.
pub fn end(group: Pid, sent: Option<i32>, deadline: Option<Instant>) {
    if test_kill_process_group(group).is_err() {
        return;
    }
    match sent.zip(members(group)) {
        Some((signal, members)) => {
            for member in members.iter().filter(|member| member.ignores(signal)) {
                let _ = kill_process(member.pid, Signal::TERM);
            }
        }
        None => drop(kill_process_group(group, Signal::TERM)),
    }
    while is_alive(group) && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        thread::sleep(POLL);
    }
    let _ = kill_process_group(group, Signal::KILL);
    // A successor may need their ports. The bound is for a process that is stuck in the kernel.
    for _ in (0..40).take_while(|_| is_alive(group)) {
        thread::sleep(POLL);
    }
}

pub fn may_be_stopped(group: Pid) -> bool {
    members(group).is_none_or(|members| members.iter().any(|member| member.is_stopped))
}

/// Zombies still belong to the group, and stay for ever in a container that does not reap.
fn is_alive(group: Pid) -> bool {
    test_kill_process_group(group).is_ok() && members(group).is_none_or(|alive| !alive.is_empty())
}

struct Member {
    pid: Pid,
    is_stopped: bool,
    ignored_signals: u64,
}

impl Member {
    fn ignores(&self, signal: i32) -> bool {
        signal == 0 || self.ignored_signals >> (signal - 1) & 1 == 1
    }
}

/// The living members, unless `/proc` is missing or shows another namespace.
fn members(group: Pid) -> Option<Vec<Member>> {
    if fs::read_link("/proc/self").ok()? != Path::new(&std::process::id().to_string()) {
        return None;
    }
    let member = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The fields of proc_pid_stat(5), from the third.
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        let is_member = fields.get(2)?.parse() == Ok(group.as_raw_pid()) && fields[0] != "Z";
        is_member.then_some(Member {
            pid,
            is_stopped: fields[0] == "T",
            ignored_signals: fields.get(30)?.parse().ok()?,
        })
    };
    Some(fs::read_dir("/proc").ok()?.flatten().filter_map(member).collect())
}
