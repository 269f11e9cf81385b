//! What a server counts, and what it says when it is asked.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Instant, SystemTime};

/// What a server is doing at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    /// Whether the store has had a whole first load, so that clients get data.
    pub is_synced: bool,
    /// When the store's data last changed.
    pub changed_at: Option<SystemTime>,
    /// Since when a store that had synced has not been live.
    pub failing_since: Option<Instant>,
    /// The open connections.
    pub clients: usize,
    /// How many have been sent.
    pub responses: u64,
    /// The size of the largest of them.
    pub largest_response_bytes: u64,
}

#[derive(Default)]
pub(crate) struct Counters {
    pub clients: AtomicUsize,
    responses: AtomicU64,
    largest_response_bytes: AtomicU64,
}

impl Counters {
    pub fn note_response(&self, bytes: usize) {
        self.responses.fetch_add(1, Relaxed);
        self.largest_response_bytes.fetch_max(bytes as u64, Relaxed);
    }

    pub fn add_to(&self, activity: Activity) -> Activity {
        Activity {
            clients: self.clients.load(Relaxed),
            responses: self.responses.load(Relaxed),
            largest_response_bytes: self.largest_response_bytes.load(Relaxed),
            ..activity
        }
    }
}
