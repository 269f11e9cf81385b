//! Hands updates to a consumer, however slow, in bounded memory.

use std::collections::VecDeque;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::pin::Pin;
use std::sync::{Arc, OnceLock, Weak};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvError, RecvTimeoutError, Sender, TryRecvError};
use parking_lot::Mutex;
use rustix::event::{EventfdFlags, eventfd};

use super::Update;

/// Past either bound, a watcher's waiting updates become one.
const MAX_QUEUED_UPDATES: usize = 256;
const MAX_QUEUED_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Interest {
    Everything,
    Health,
}

/// Receives a store's updates in order: by blocking, iterating, selecting, polling a file
/// descriptor, or as an async [`Stream`](futures_core::Stream) under any runtime.
///
/// A watcher that falls behind never holds up the store or other watchers. Its waiting updates
/// are merged into one with a single change per key, so it skips states but ends at the true one.
/// After the store stops, it gives what is left and then reports that it is disconnected.
pub struct Watcher {
    inbox: Arc<Inbox>,
    ready: Receiver<()>,
}

#[derive(Default)]
struct Inbox {
    queue: Mutex<Queue>,
    descriptor: OnceLock<OwnedFd>,
}

#[derive(Default)]
struct Queue {
    /// Each with the size of the resources that it keeps alive.
    updates: VecDeque<(Update, usize)>,
    bytes: usize,
    /// `None` once the store has stopped.
    bell: Option<Sender<()>>,
    waker: Option<Waker>,
}

impl Inbox {
    /// Tells every kind of waiter that there is something to take.
    fn ring(&self, queue: &mut Queue) {
        // Each of these fails only when it is already signalled.
        if let Some(bell) = &queue.bell {
            let _ = bell.try_send(());
        }
        if let Some(descriptor) = self.descriptor.get() {
            let _ = rustix::io::write(descriptor, &1u64.to_ne_bytes());
        }
        if let Some(waker) = queue.waker.take() {
            waker.wake();
        }
    }
}

/// The store's end of a watcher. Dropping it disconnects the watcher.
pub(super) struct Feed {
    inbox: Weak<Inbox>,
    interest: Interest,
}

impl Feed {
    pub fn new(interest: Interest) -> (Self, Watcher) {
        let (bell, ready) = crossbeam_channel::bounded(1);
        let inbox = Arc::new(Inbox::default());
        inbox.queue.lock().bell = Some(bell);
        (Self { inbox: Arc::downgrade(&inbox), interest }, Watcher { inbox, ready })
    }

    pub fn is_watched(&self) -> bool {
        self.inbox.strong_count() > 0
    }

    /// Says whether the watcher is still there.
    pub fn send(&self, update: &Update, bytes: usize) -> bool {
        let Some(inbox) = self.inbox.upgrade() else { return false };
        let mut queue = inbox.queue.lock();
        if self.interest == Interest::Health && !update.health_changed() {
            // The last waiting update keeps alive what this one replaces.
            if let Some((_, kept)) = queue.updates.back_mut() {
                *kept += bytes;
                queue.bytes += bytes;
            }
            return true;
        }
        let full = queue.updates.len() >= MAX_QUEUED_UPDATES || queue.bytes > MAX_QUEUED_BYTES;
        if let Some((oldest, _)) = queue.updates.front().filter(|_| full) {
            // A merged update keeps one old state alive, however much has changed since.
            let merged = Update::new(oldest.previous().clone(), update.snapshot().clone());
            queue.updates.clear();
            queue.updates.push_back((merged, 0));
            queue.bytes = 0;
        } else {
            queue.updates.push_back((update.clone(), bytes));
            queue.bytes += bytes;
        }
        inbox.ring(&mut queue);
        true
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        if let Some(inbox) = self.inbox.upgrade() {
            let mut queue = inbox.queue.lock();
            queue.bell = None;
            inbox.ring(&mut queue);
        }
    }
}

impl Watcher {
    /// Waits for the next update.
    pub fn recv(&self) -> Result<Update, RecvError> {
        self.recv_timeout(Duration::MAX).map_err(|_| RecvError)
    }

    /// Waits for the next update, up to a timeout.
    pub fn recv_timeout(&self, timeout: Duration) -> Result<Update, RecvTimeoutError> {
        let started = Instant::now();
        loop {
            match self.try_recv() {
                Ok(update) => return Ok(update),
                Err(TryRecvError::Disconnected) => return Err(RecvTimeoutError::Disconnected),
                Err(TryRecvError::Empty) => {}
            }
            let left = timeout.saturating_sub(started.elapsed());
            if self.ready.recv_timeout(left) == Err(RecvTimeoutError::Timeout) {
                return Err(RecvTimeoutError::Timeout);
            }
        }
    }

    /// Takes the next update, if one is waiting.
    pub fn try_recv(&self) -> Result<Update, TryRecvError> {
        self.take(None)
    }

    /// Takes every update that is waiting, as one.
    pub fn try_recv_all(&self) -> Option<Update> {
        let first = self.try_recv().ok()?;
        // Bounded, since a busy store could refill the queue for ever.
        let last = std::iter::from_fn(|| self.try_recv().ok()).take(MAX_QUEUED_UPDATES).last();
        let merged =
            last.map(|last| Update::new(first.previous().clone(), last.snapshot().clone()));
        Some(merged.unwrap_or(first))
    }

    /// A channel for `crossbeam_channel::select!`. When it fires, call [`try_recv`](Self::try_recv).
    pub fn ready(&self) -> &Receiver<()> {
        &self.ready
    }

    /// A descriptor for `poll` or `epoll`. It is readable while [`try_recv`](Self::try_recv) has
    /// an update or a disconnection to give. Do not read from it.
    pub fn descriptor(&self) -> std::io::Result<BorrowedFd<'_>> {
        let mut queue = self.inbox.queue.lock();
        if let Some(descriptor) = self.inbox.descriptor.get() {
            return Ok(descriptor.as_fd());
        }
        let created = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        let descriptor = self.inbox.descriptor.get_or_init(|| created);
        if !queue.updates.is_empty() || queue.bell.is_none() {
            self.inbox.ring(&mut queue);
        }
        Ok(descriptor.as_fd())
    }

    fn take(&self, waker: Option<&Waker>) -> Result<Update, TryRecvError> {
        let mut queue = self.inbox.queue.lock();
        let Some((update, bytes)) = queue.updates.pop_front() else {
            if let Some(waker) = waker {
                queue.waker = Some(waker.clone());
            }
            let connected = queue.bell.is_some();
            return Err(if connected { TryRecvError::Empty } else { TryRecvError::Disconnected });
        };
        queue.bytes -= bytes;
        if !queue.updates.is_empty() || queue.bell.is_none() {
            self.inbox.ring(&mut queue);
        } else {
            // Each of these fails only when it is not signalled.
            let _ = self.ready.try_recv();
            if let Some(descriptor) = self.inbox.descriptor.get() {
                let _ = rustix::io::read(descriptor, &mut [0; 8]);
            }
        }
        Ok(update)
    }
}

impl Iterator for &Watcher {
    type Item = Update;

    fn next(&mut self) -> Option<Update> {
        self.recv().ok()
    }
}

impl futures_core::Stream for Watcher {
    type Item = Update;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Update>> {
        match self.take(Some(context.waker())) {
            Ok(update) => Poll::Ready(Some(update)),
            Err(TryRecvError::Disconnected) => Poll::Ready(None),
            Err(TryRecvError::Empty) => Poll::Pending,
        }
    }
}
