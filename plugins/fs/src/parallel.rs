//! Spreads work over the cores. Unlike a pool, it leaves no thread behind to idle or outlive us.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Maps `items` in order. Threads take `grain` items at a time, so fewer stay on this thread.
pub fn map<T: Sync, R: Send>(items: &[T], grain: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.len() <= grain {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let turns = std::iter::from_fn(|| {
            let turn = next.fetch_add(1, Ordering::Relaxed);
            Some((turn, items.chunks(grain).nth(turn)?.iter().map(&work).collect::<Vec<_>>()))
        });
        turns.collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        // If a thread cannot be had, the others do its share.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, take_turns).ok();
        let helpers: Vec<_> =
            (1..items.len().div_ceil(grain).min(*CORES)).filter_map(spawn).collect();
        let mut done = take_turns();
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(turn, _)| *turn);
    done.into_iter().flat_map(|(_, results)| results).collect()
}
