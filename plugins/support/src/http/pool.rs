//! The connections of one client.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use super::Error;
use super::dial::{Dialer, Sender};

pub struct Pool {
    pub dialer: Arc<Dialer>,
    /// How many idle connections outlast the idle timeout.
    kept: usize,
    census: Arc<()>,
    state: Mutex<State>,
    /// Held while dialling a server that may multiplex. It has the last failure and its time.
    dialling: tokio::sync::Mutex<Option<(Instant, Error)>>,
}

#[derive(Default)]
struct State {
    /// Those that can take a request, with when each last ended one. The newest is last.
    ready: Vec<(Sender, Instant)>,
    reaping: bool,
}

impl Pool {
    pub fn new(dialer: Arc<Dialer>, kept: usize) -> Arc<Self> {
        let (census, state, dialling) = Default::default();
        Arc::new(Self { dialer, kept, census, state, dialling })
    }

    pub fn connections(&self) -> usize {
        Arc::strong_count(&self.census) - 1
    }

    /// A connection that can take a request, and whether it is new.
    pub async fn take(&self) -> Result<(Sender, bool), Error> {
        if let Some(sender) = self.reuse().await {
            return Ok((sender, false));
        }
        if !self.dialer.multiplexed.load(Relaxed) {
            return Ok((self.dialer.dial(&self.census).await?, true));
        }
        // One new connection may serve all who wait, and they share its failure too.
        let asked = Instant::now();
        let mut last_failure = self.dialling.lock().await;
        if let Some(sender) = self.reuse().await {
            return Ok((sender, false));
        }
        if let Some((_, error)) = last_failure.as_ref().filter(|(at, _)| *at > asked) {
            return Err(error.clone());
        }
        let dialled = self.dialer.dial(&self.census).await;
        match &dialled {
            Ok(Sender::Shared(shared)) => {
                self.state.lock().ready.push((Sender::Shared(shared.clone()), Instant::now()));
            }
            Ok(Sender::Single(_)) => {}
            Err(error) => *last_failure = Some((Instant::now(), error.clone())),
        }
        Ok((dialled?, true))
    }

    async fn reuse(&self) -> Option<Sender> {
        loop {
            let mut sender = self.pick()?;
            let Sender::Single(single) = &mut sender else { return Some(sender) };
            if single.ready().await.is_ok() {
                return Some(sender);
            }
        }
    }

    fn pick(&self) -> Option<Sender> {
        let ready = &mut self.state.lock().ready;
        ready.retain(|(sender, _)| match sender {
            Sender::Single(single) => !single.is_closed(),
            Sender::Shared(shared) => !shared.sender.is_closed(),
        });
        let at = ready.iter().rposition(|(sender, _)| match sender {
            Sender::Single(_) => true,
            Sender::Shared(shared) => Arc::strong_count(shared) < shared.max_streams.load(Relaxed),
        })?;
        match &mut ready[at] {
            (Sender::Shared(shared), used) => {
                *used = Instant::now();
                Some(Sender::Shared(shared.clone()))
            }
            (Sender::Single(_), _) => Some(ready.remove(at).0),
        }
    }

    /// Takes back a connection whose reply was read to its end.
    pub fn give_back(self: &Arc<Self>, sender: Sender) {
        let settings = &self.dialer.settings;
        let mut state = self.state.lock();
        if matches!(sender, Sender::Single(_))
            && settings.reuse
            && state.ready.len() < settings.max_idle()
        {
            state.ready.push((sender, Instant::now()));
        }
        if state.ready.len() > self.kept && !std::mem::replace(&mut state.reaping, true) {
            tokio::spawn(reap(Arc::downgrade(self), Instant::now() + settings.idle_timeout));
        }
    }

    /// Uses none of the present connections again. Requests in flight go on.
    pub fn forget(&self) {
        self.state.lock().ready.clear();
    }

    /// Closes the connections that have idled too long, and says when the next one will have.
    fn close_expired(&self) -> Option<Instant> {
        let (mut state, now) = (self.state.lock(), Instant::now());
        let mut spare = state.ready.len().saturating_sub(self.kept);
        let mut next = None::<Instant>;
        state.ready.retain(|(sender, used)| {
            let busy = matches!(sender, Sender::Shared(shared) if Arc::strong_count(shared) > 1);
            let expiry = *used + self.dialer.settings.idle_timeout;
            if busy || spare == 0 {
                return true;
            }
            spare -= 1;
            if expiry > now {
                next = Some(next.map_or(expiry, |next| next.min(expiry)));
            }
            expiry > now
        });
        state.reaping = next.is_some();
        next
    }
}

async fn reap(pool: Weak<Pool>, first: Instant) {
    let mut next = Some(first);
    while let Some(at) = next {
        sleep_until(at).await;
        next = pool.upgrade().and_then(|pool| pool.close_expired());
    }
}
