//! What each server should hold, and what is wrong with it at the moment.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use fastrand::Rng;
use liveconf_testkit::{Proxy, wait_for};
use rustix::process::Signal;

use crate::servers::{Backend, Servers};
use crate::signal;

/// The item that is never removed, and whose value only grows.
pub const ANCHOR: &str = "anchor";
/// The others have ever new names, so that anything kept for an old one adds up.
const MOST_ITEMS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Kill,
    Pause,
    Refuse,
    /// The connections that were open stay silent even after it is healed.
    Swallow,
}

impl Fault {
    pub const ALL: [Self; 4] = [Self::Kill, Self::Pause, Self::Refuse, Self::Swallow];
}

pub struct Source<'a> {
    pub backend: Backend,
    servers: &'a Servers,
    state: Mutex<State>,
}

struct State {
    items: BTreeMap<String, u64>,
    changes: u64,
    fault: Option<Fault>,
    random: Rng,
}

impl<'a> Source<'a> {
    pub fn new(servers: &'a Servers, backend: Backend, random: Rng) -> Self {
        let state = State { items: BTreeMap::new(), changes: 0, fault: None, random };
        let source = Self { backend, servers, state: Mutex::new(state) };
        source.put(&mut source.state(), ANCHOR.into());
        source
    }

    /// Makes one change, unless the server cannot take it.
    pub fn churn(&self) {
        let Ok(mut state) = self.state.try_lock() else { return };
        if matches!(state.fault, Some(Fault::Kill | Fault::Pause)) {
            return;
        }
        state.changes += 1;
        let count = state.items.len();
        let index = state.random.usize(..count);
        let mut name = state.items.keys().nth(index).unwrap().clone();
        // Only an item that is older than the anchor's value may go. So no state comes twice, and
        // an output that equals the last is not merely behind.
        let may_go = name != ANCHOR && name < item(state.items[ANCHOR]);
        match state.random.u8(..8) {
            0 if may_go => {
                wait_for("a removal", || self.servers.remove(self.backend, &name).is_ok());
                state.items.remove(&name);
                return;
            }
            1 if count < MOST_ITEMS => name = item(state.changes),
            _ => {}
        }
        self.put(&mut state, name);
    }

    pub fn hurt(&self, fault: Fault) {
        let mut state = self.state();
        let (pid, proxy) = (self.servers.pid(self.backend), self.servers.proxy(self.backend));
        state.fault = Some(fault);
        match (fault, pid, proxy) {
            (Fault::Pause, Some(pid), _) => signal(pid, Signal::STOP),
            (Fault::Refuse, _, Some(proxy)) => proxy.refuse(),
            (Fault::Swallow, _, Some(proxy)) => proxy.swallow(),
            _ => {
                state.fault = Some(Fault::Kill);
                self.servers.kill(self.backend);
            }
        }
    }

    pub fn heal(&self) {
        let mut state = self.state();
        match state.fault.take() {
            Some(Fault::Kill) => self.servers.revive(self.backend),
            Some(Fault::Pause) => signal(self.servers.pid(self.backend).unwrap(), Signal::CONT),
            _ => self.servers.proxy(self.backend).into_iter().for_each(Proxy::forward),
        }
    }

    pub fn is_hurt(&self) -> bool {
        self.state().fault.is_some()
    }

    pub fn changes(&self) -> u64 {
        self.state().changes
    }

    /// Its items, as the templates print them.
    pub fn lines(&self) -> String {
        let source = self.backend.name();
        self.state()
            .items
            .iter()
            .map(|(name, value)| format!("{source}-{name}={value}\n"))
            .collect()
    }

    fn put(&self, state: &mut State, name: String) {
        let what = format!("a write to {:?}", self.backend);
        wait_for(&what, || self.servers.put(self.backend, &name, state.changes).is_ok());
        state.items.insert(name, state.changes);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

/// The name of the item that this change adds.
fn item(change: u64) -> String {
    format!("item{change:07}")
}
