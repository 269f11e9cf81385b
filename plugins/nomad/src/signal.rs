//! One watch on a table of a namespace, which tells the feeds that have no seat when to read.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use liveconf_plugin_support::blocking::{Cursor, Pace};
use liveconf_plugin_support::jitter;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep};

use crate::api::Api;
use crate::failure::Failure;
use crate::items::{Metadata, Version};
use crate::query::{Query, Scope, Table, What};

/// For a signal that has no seat itself.
const POLL: Duration = Duration::from_secs(1);
/// How many listed variables cost the server about as much as one read.
const LISTED_PER_READ: usize = 50;

#[derive(Default)]
pub struct Signals(Mutex<HashMap<(Scope, Table), Weak<Signal>>>);

/// It ends with its last listener.
struct Signal {
    audience: Arc<Mutex<Audience>>,
    pulses: watch::Receiver<Pulse>,
    task: AbortHandle,
}

#[derive(Default)]
struct Audience {
    /// Those that want one variable, counted by its path.
    paths: BTreeMap<String, usize>,
    /// The rest, which read at every change.
    others: usize,
}

/// The latest news. It counts events, so that a slow listener misses none.
#[derive(Default)]
struct Pulse {
    index: u64,
    /// The variables under a prefix.
    listing: Option<(String, HashMap<String, Version>)>,
    interruptions: u64,
    /// How often a whole `wait` has passed. ACLs change with no signal.
    sweeps: u64,
}

#[derive(PartialEq)]
pub enum News {
    Changed,
    /// The signal failed, so anything may have happened.
    Interrupted,
}

pub struct Listener {
    signal: Arc<Signal>,
    pulses: watch::Receiver<Pulse>,
    path: Option<String>,
    /// The interruptions and sweeps that it has acted on.
    counts: (u64, u64),
    /// Whether it has yet to look at the pulse that it found, which may be older than its own read.
    is_new: bool,
}

impl Signals {
    pub fn listen(&self, api: &Arc<Api>, query: &Query) -> Listener {
        let (mut all, key) = (self.0.lock(), (query.scope.clone(), query.what.table()));
        let signal = all.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let ((sender, pulses), audience) = (watch::channel(Pulse::default()), Arc::default());
            let (scope, table) = key.clone();
            let source =
                Source { api: api.clone(), scope, table, audience: Arc::clone(&audience), sender };
            let task = tokio::spawn(source.run()).abort_handle();
            let signal = Arc::new(Signal { audience, pulses, task });
            all.retain(|_, signal| signal.strong_count() > 0);
            all.insert(key, Arc::downgrade(&signal));
            signal
        });
        let path = if let What::Variable(path) = &query.what { Some(path.clone()) } else { None };
        match (&mut *signal.audience.lock(), &path) {
            (audience, Some(path)) => *audience.paths.entry(path.clone()).or_default() += 1,
            (audience, None) => audience.others += 1,
        }
        let pulses = signal.pulses.clone();
        let counts = pulses.borrow().counts();
        Listener { signal, pulses, path, counts, is_new: true }
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Pulse {
    fn counts(&self) -> (u64, u64) {
        (self.interruptions, self.sweeps)
    }
}

impl Listener {
    /// Waits until there may be something newer than an answer with this index and version.
    pub async fn next(&mut self, (index, version): (u64, Option<Version>)) -> News {
        loop {
            let is_new = std::mem::take(&mut self.is_new);
            if !is_new && self.pulses.changed().await.is_err() {
                sleep(POLL).await;
                return News::Interrupted;
            }
            let pulse = self.pulses.borrow_and_update();
            let (interruptions, sweeps) = std::mem::replace(&mut self.counts, pulse.counts());
            if pulse.interruptions != interruptions {
                return News::Interrupted;
            }
            let is_changed = match (&self.path, &pulse.listing) {
                _ if is_new && pulse.index <= index => false,
                (Some(path), Some((prefix, listed))) if path.starts_with(prefix) => {
                    listed.get(path) != version.as_ref()
                }
                _ => pulse.index != index || pulse.sweeps != sweeps,
            };
            if is_changed {
                return News::Changed;
            }
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let mut audience = self.signal.audience.lock();
        let Some(path) = self.path.take() else { return audience.others -= 1 };
        if let Some(count @ 2..) = audience.paths.remove(&path) {
            audience.paths.insert(path, count - 1);
        }
    }
}

impl Audience {
    /// What all the paths start with, if there are any.
    fn common_prefix(&self) -> Option<String> {
        let (first, last) = (self.paths.keys().next()?, self.paths.keys().next_back()?);
        Some(first.chars().zip(last.chars()).map_while(|(a, b)| (a == b).then_some(a)).collect())
    }
}

/// The task behind a signal.
struct Source {
    api: Arc<Api>,
    scope: Scope,
    table: Table,
    audience: Arc<Mutex<Audience>>,
    sender: watch::Sender<Pulse>,
}

impl Source {
    async fn run(self) {
        let settings = &self.api.settings;
        let (mut cursor, mut pace, mut backoff) =
            (Cursor::default(), Pace::default(), settings.http.backoff());
        let mut swept = Instant::now();
        loop {
            let reads = match self.next_pulse(&mut cursor, &mut swept).await {
                Ok(Some(reads)) => {
                    backoff.reset();
                    reads
                }
                // The listeners' own reads will say what is wrong.
                outcome => {
                    cursor.reset();
                    self.sender.send_modify(|pulse| pulse.interruptions += 1);
                    backoff.pause(outcome.err().and_then(|failure| failure.retry_after)).await;
                    self.sender.receiver_count()
                }
            };
            let cost = Duration::from_secs_f64(reads as f64 / settings.reread_rate as f64);
            let least = if reads == 0 { Pace::NO_NEWS } else { Pace::NEWS };
            sleep(pace.pause(Instant::now(), cost.max(least))).await;
        }
    }

    /// Waits for news and passes it on. Gives the reads that it costs, or `None` if it was cut off.
    async fn next_pulse(
        &self,
        cursor: &mut Cursor,
        swept: &mut Instant,
    ) -> Result<Option<usize>, Failure> {
        let Self { api, scope, table, .. } = self;
        // Any write wakes it, however short its page is.
        let request =
            if *table == Table::Variables { scope.listing("", 1) } else { scope.services() };
        let before = cursor.index();
        let page = if let Some(seat) = before.and_then(|_| api.seats.for_signal()) {
            let Some(page) = api.watch(seat, request, cursor).await? else { return Ok(None) };
            page
        } else {
            if before.is_some() {
                sleep(jitter(POLL)).await;
            }
            api.get(request).await.inspect(|page| cursor.read(page.index))?
        };
        let is_sweep = swept.elapsed() >= api.settings.wait;
        if before == Some(page.index.max(1)) && !is_sweep {
            return Ok(Some(0));
        }
        if is_sweep {
            *swept = Instant::now();
        }
        api.note_index(scope, *table, page.index, true);

        let prefix = self.audience.lock().common_prefix();
        let mut listing = None;
        if let Some(prefix) = prefix {
            let request = scope.listing(&prefix, api.settings.page_size);
            let all = api.list::<Metadata>(&request, api.get(request.clone()).await?).await?;
            let versions = all.into_iter().map(|it| (it.version(), it.path));
            listing = Some((
                prefix,
                versions.map(|(version, path)| (path, version)).collect::<HashMap<_, _>>(),
            ));
        }
        let listed = listing.as_ref().map_or(0, |(_, all)| all.len());
        self.sender.send_modify(|pulse| {
            (pulse.index, pulse.listing) = (page.index, listing);
            pulse.sweeps += u64::from(is_sweep);
        });
        Ok(Some(1 + listed / LISTED_PER_READ + self.audience.lock().others))
    }
}
