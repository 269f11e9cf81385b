//! Each way of receiving updates, and readers beside a writer.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures_core::Stream;
use liveconf_core::{Fault, FaultCode, RecvTimeoutError, Watcher};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::script::{Script, changes, key};

#[test]
fn a_watcher_that_never_reads_has_a_bounded_queue_that_ends_at_the_truth() {
    let script = Script::new();
    script.load(&[("gone", "{}")]);
    let (_, watcher) = script.store.watch();
    script.put("fleeting", "{}");
    script
        .send(|batch, id| ["gone", "fleeting"].iter().for_each(|name| batch.remove(id, key(name))));
    (0..5000).for_each(|n| script.put("busy", &format!(r#"{{"n":{n}}}"#)));

    let updates: Vec<_> = std::iter::from_fn(|| watcher.try_recv().ok()).collect();
    assert!(updates.len() <= 256);
    assert_eq!(changes(&updates[0]), ["+busy", "-gone"]);
    assert_eq!(updates.last().unwrap().changes()[0].resource().body(), r#"{"n":4999}"#);
}

/// The revision of each update that is waiting.
fn waiting(watcher: &Watcher) -> Vec<u64> {
    std::iter::from_fn(|| watcher.try_recv().ok()).map(|update| update.revision()).collect()
}

fn body_of(size: usize) -> String {
    format!(r#"{{"a":"{}"}}"#, "x".repeat(size))
}

#[test]
fn the_update_after_256_merges_them() {
    for (count, expected) in [(256, Vec::from_iter(1..=256)), (257, vec![257])] {
        let script = Script::new();
        let (_, watcher) = script.store.watch();
        (0..count).for_each(|size| script.put("busy", &body_of(size)));
        assert_eq!(waiting(&watcher), expected);
    }
}

#[test]
fn the_update_after_16_mib_merges_them() {
    // The key and the JSON around each text count too.
    for (size, expected) in [((8 << 20) - 64, vec![1, 2, 3]), (8 << 20, vec![3])] {
        let script = Script::new();
        let (_, watcher) = script.store.watch();
        ["a", "b"].iter().for_each(|name| script.put(name, &body_of(size)));
        script.put("c", "{}");
        assert_eq!(waiting(&watcher), expected);
    }
}

#[test]
fn the_data_that_changes_between_a_health_watchers_updates_counts_against_its_bound() {
    let script = Script::new();
    let (_, watcher) = script.store.watch_health();
    let down = Fault::new(FaultCode::Unavailable, "host", "refused");
    script.send(|batch, id| batch.raise(id, &down));
    script.put("big", &body_of(16 << 20));
    script.send(|batch, id| batch.clear(id, "host"));
    assert_eq!(waiting(&watcher), [1]);
}

#[test]
fn the_channel_and_the_descriptor_are_ready_exactly_while_an_update_waits() {
    let script = Script::new();
    let (_, watcher) = script.store.watch();
    script.put("a", "{}");
    let readable = || {
        let descriptor = watcher.descriptor().unwrap();
        poll(&mut [PollFd::new(&descriptor, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
    };
    assert!(readable());
    script.put("b", "{}");
    for name in ["+a", "+b"] {
        assert!(readable());
        watcher.ready().try_recv().unwrap();
        assert_eq!(changes(&watcher.try_recv().unwrap()), [name]);
    }
    assert!(!readable() && watcher.ready().is_empty());
    assert_eq!(watcher.recv_timeout(Duration::ZERO).unwrap_err(), RecvTimeoutError::Timeout);

    script.store.stop();
    assert_eq!((&watcher).count(), 1);
    assert!(readable());
}

#[test]
fn the_stream_wakes_its_task() {
    struct Woken(AtomicBool);
    impl Wake for Woken {
        fn wake(self: Arc<Self>) {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    let script = Script::new();
    let (_, mut watcher) = script.store.watch();
    let woken = Arc::new(Woken(false.into()));
    let waker = Waker::from(woken.clone());
    let mut next = || Pin::new(&mut watcher).poll_next(&mut Context::from_waker(&waker));
    assert!(next().is_pending());
    script.put("a", "{}");
    assert!(woken.0.load(Ordering::Relaxed));
    assert!(matches!(next(), Poll::Ready(Some(_))));
    drop(script);
    assert!(matches!((next(), next()), (Poll::Ready(Some(_)), Poll::Ready(None))));
}

#[test]
fn readers_see_whole_revisions_and_new_watchers_miss_none() {
    let script = Script::new();
    let load = |n: u64| {
        script
            .load(&["a", "b", "c"].map(|name| (name, [r#"{"n":0}"#, r#"{"n":1}"#][n as usize % 2])))
    };
    load(1);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                loop {
                    let (snapshot, watcher) = script.store.watch();
                    let bodies: Vec<_> = snapshot.iter().map(|resource| resource.body()).collect();
                    assert_eq!(bodies, [bodies[0]; 3]);
                    let Ok(update) = watcher.recv() else { break };
                    assert_eq!(update.previous().revision(), snapshot.revision());
                }
            });
        }
        (2..1000).for_each(load);
        script.store.stop();
    });
}
