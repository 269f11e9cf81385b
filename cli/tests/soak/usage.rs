//! What a process holds.

use std::fs;

use liveconf_testkit::wait_for;

/// Pools of threads and connections, and the allocator, keep a little from their busiest moment.
const SLACK: Usage = Usage { memory_kib: 4096, threads: 2, descriptors: 8 };

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    memory_kib: usize,
    threads: usize,
    descriptors: usize,
}

impl Usage {
    pub fn of(pid: u32) -> Self {
        Self {
            memory_kib: status(pid, "RssAnon").parse().unwrap(),
            threads: status(pid, "Threads").parse().unwrap(),
            descriptors: fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count(),
        }
    }

    /// Waits until the process holds no more than it did at the `early` quiet points.
    pub fn assert_flat(early: &[Self], pid: u32) {
        let measures: [fn(&Self) -> usize; 3] =
            [|it| it.memory_kib, |it| it.threads, |it| it.descriptors];
        wait_for(&format!("{:?} to fall back to {early:?}", Self::of(pid)), || {
            let now = Self::of(pid);
            measures.iter().all(|of| of(&now) <= early.iter().map(of).max().unwrap() + of(&SLACK))
        });
    }
}

/// The first word of a field of `/proc/PID/status`.
pub fn status(pid: u32, field: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
    value.and_then(|value| value.split_whitespace().next()).expect(field).into()
}
