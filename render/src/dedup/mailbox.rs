//! Messages between the runner and the elections. Only the latest for each seat is kept.

use std::collections::BTreeMap;
use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

pub struct Mailbox<T> {
    messages: Mutex<BTreeMap<usize, T>>,
    bell: (Sender<()>, Receiver<()>),
    was_emptied: AtomicBool,
}

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        let bell = crossbeam_channel::bounded(1);
        Self { messages: Mutex::default(), bell, was_emptied: true.into() }
    }
}

impl<T> Mailbox<T> {
    pub fn post(&self, seat: usize, message: T) {
        self.messages.lock().insert(seat, message);
        let _ = self.bell.0.try_send(());
    }

    /// Whether a seat's last message has yet to be taken.
    pub fn holds(&self, seat: usize) -> bool {
        self.messages.lock().contains_key(&seat)
    }

    /// Ready when it is worth calling [`take`](Self::take).
    pub fn bell(&self) -> &Receiver<()> {
        &self.bell.1
    }

    pub fn take(&self) -> BTreeMap<usize, T> {
        let _ = self.bell.1.try_recv();
        self.was_emptied.store(true, Ordering::Relaxed);
        mem::take(&mut self.messages.lock())
    }

    /// Rings, and returns whether anyone has come since the last knock.
    pub fn knock(&self) -> bool {
        let was_emptied = self.was_emptied.swap(false, Ordering::Relaxed);
        let _ = self.bell.0.try_send(());
        was_emptied
    }
}
