//! Feeds with no watch: a few coarse watches say when to read them again.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::time::Duration;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use liveconf_plugin_support::jitter;
use serde::Deserialize;
use tokio::time::Instant;

use super::Mirror;
use super::feed::{Feed, FeedId, Role, Urgency};
use super::fold::common_prefix;
use crate::api::Answer;
use crate::items::elements;
use crate::query::{Family, Params, Query, What};

/// The most by which a sweep is put off, so that a fleet does not read in step.
const SWEEP_JITTER: Duration = Duration::from_millis(40);
/// The least time between sweeps, when signals work and when they do not.
const SWEEP_GAP: Duration = Duration::from_millis(100);
const POLL_GAP: Duration = Duration::from_secs(1);
/// How many keys in a transaction cost Consul about as much as one plain read.
const KEYS_PER_READ: f64 = 8.0;

pub type GroupKey = (Family, Params);

/// The unwatched feeds that the same signals cover.
#[derive(Default)]
pub struct Group {
    members: Vec<FeedId>,
    signals: Vec<FeedId>,
    /// Without working signals, the members are polled.
    is_blind: bool,
    /// When a sweep is wanted, and the soonest that the rate allows one.
    wanted_at: Option<Instant>,
    allowed_at: Option<Instant>,
    /// A digest of each service's checks, by its name in lower case. Nodes' are under "".
    checks: Option<HashMap<String, u64>>,
}

impl Group {
    pub fn sweep_due(&self) -> Option<Instant> {
        self.wanted_at.map(|at| self.allowed_at.map_or(at, |allowed| allowed.max(at)))
    }

    fn want_sweep(&mut self, within: Duration) {
        let at = Instant::now() + jitter(within);
        self.wanted_at = Some(self.wanted_at.map_or(at, |earlier| earlier.min(at)));
    }
}

fn group_key(query: &Query) -> GroupKey {
    (query.what.family(), query.scope.clone())
}

impl Mirror {
    /// Groups those of `needy` that no watch serves, and gives the signals that they need.
    pub(super) fn arrange_groups(&mut self, needy: &[FeedId]) -> Vec<FeedId> {
        let mut unwatched = HashMap::<GroupKey, Vec<FeedId>>::default();
        for id in needy {
            let feed = &self.feeds[id];
            let share = feed.share.and_then(|share| self.feeds.get(&share));
            if !feed.is_seated && !share.is_some_and(|share| share.is_seated) {
                unwatched.entry(group_key(&feed.query)).or_default().push(*id);
            }
        }
        let mut earlier = std::mem::take(&mut self.groups);
        let were_signalled: HashSet<_> = HashSet::from_iter(self.ids_where(|it| it.is_signalled));
        self.feeds.values_mut().for_each(|feed| feed.is_signalled = false);

        let mut all_signals = Vec::new();
        for (key, mut members) in unwatched {
            members.sort_unstable();
            let mut group = earlier.remove(&key).unwrap_or_default();
            let queries = self.signal_queries(&key, &members);
            group.signals = queries.into_iter().map(|it| self.feed_for(Role::Signal, it)).collect();
            let index = group.signals.iter().map(|id| self.feeds[id].index).max().unwrap_or(0);
            for &id in &members {
                let Some(feed) = self.feeds.get_mut(&id) else { continue };
                feed.is_signalled = true;
                if !were_signalled.contains(&id) && feed.as_of < index {
                    feed.is_behind = true;
                    group.want_sweep(SWEEP_JITTER);
                }
                if feed.alarm.is_none() {
                    self.set_alarm(id, Some(jitter(self.api.settings.wait)));
                }
            }
            all_signals.extend(&group.signals);
            self.groups.insert(key, Group { members, ..group });
        }
        for id in self.ids_where(|feed| feed.role == Role::Signal) {
            if !all_signals.contains(&id) {
                self.drop_feed(id);
            }
        }
        all_signals
    }

    fn signal_queries(&self, (family, scope): &GroupKey, members: &[FeedId]) -> Vec<Query> {
        let whats = match family {
            _ if scope.is_imported() => Vec::new(),
            Family::Other => Vec::new(),
            Family::Catalog => vec![What::Services, What::Nodes, What::Checks],
            Family::Keys => {
                let names = members.iter().filter_map(|id| match &self.feeds[id].query.what {
                    What::Key(name) | What::Tree(name) => Some(name.as_str()),
                    _ => None,
                });
                // Without its slash, a folder of any size is listed as one name.
                let common = names.reduce(common_prefix).unwrap_or_default();
                let folder = common.rsplit_once('/').map_or("", |(folder, _)| folder);
                vec![What::KeyNames(folder.into())]
            }
        };
        whats.into_iter().map(|what| Query::new(what, scope)).collect()
    }

    /// Starts polling for the groups whose signals do not all work.
    pub(super) fn review_groups(&mut self) {
        let works = |id: &FeedId| {
            self.feeds.get(id).is_some_and(|it| it.is_seated && !it.is_failing() && !it.is_polled)
        };
        for group in self.groups.values_mut() {
            group.is_blind = group.signals.is_empty() || !group.signals.iter().all(works);
            if group.is_blind {
                group.want_sweep(POLL_GAP);
            }
        }
    }

    /// Marks the members that may have changed. A signal never counts as news, so it is paced.
    pub(super) fn accept_signal(&mut self, id: FeedId, answer: &Answer) -> bool {
        let (signal, index) = (&self.feeds[&id], answer.index.unwrap_or(0));
        let Some(group) = self.groups.get_mut(&group_key(&signal.query)) else { return false };
        if index == signal.index && answer.index.is_some() {
            return false;
        }
        let mut changed_services = None;
        if signal.query.what == What::Checks {
            let before = std::mem::replace(&mut group.checks, digest_checks(&answer.body));
            changed_services = before.zip(group.checks.as_ref()).and_then(changed_checks);
        }

        let mut named = Vec::new();
        for id in &group.members {
            let Some(feed) = self.feeds.get_mut(id).filter(|feed| feed.as_of < index) else {
                continue;
            };
            match (&changed_services, &feed.query.what) {
                (None, _) | (_, What::ConnectInstances(_)) => feed.is_behind = true,
                (Some(changed), What::Instances(service)) => {
                    named.extend(changed.contains(&service.to_lowercase()).then_some(*id));
                }
                _ => {}
            }
        }
        group.want_sweep(SWEEP_JITTER);
        named.into_iter().for_each(|id| self.request_read(id, Urgency::Now));
        false
    }

    /// Queues the rereads that are due. What a sweep costs decides how soon the next may come.
    pub(super) fn sweep(&mut self, now: Instant) {
        let is_due = |group: &Group| group.sweep_due().is_some_and(|at| at <= now);
        if !self.groups.values().any(is_due) {
            return;
        }
        self.review_groups();
        let mut due = Vec::new();
        for group in self.groups.values_mut().filter(|group| is_due(group)) {
            let mut cost = 0.0;
            for id in &group.members {
                let is_wanted =
                    |feed: &&Feed| (feed.is_behind || group.is_blind) && !feed.is_failing();
                let Some(feed) = self.feeds.get(id).map(|feed| &**feed).filter(is_wanted) else {
                    continue;
                };
                let is_cheap = feed.suits_transaction() && !self.reads.no_transactions;
                cost += if is_cheap { 1.0 / KEYS_PER_READ } else { 1.0 };
                due.push(*id);
            }
            let gap = Duration::from_secs_f64(cost / self.api.settings.reread_rate as f64);
            let gap = gap.max(if group.is_blind { POLL_GAP } else { SWEEP_GAP });
            group.allowed_at = Some(now + gap * 3 / 4 + jitter(gap / 2));
            group.wanted_at = group.is_blind.then_some(now);
        }
        due.into_iter().for_each(|id| self.request_read(id, Urgency::Later));
    }
}

fn digest_checks(body: &str) -> Option<HashMap<String, u64>> {
    #[derive(Deserialize)]
    struct Check<'a> {
        #[serde(borrow, default, rename = "ServiceName")]
        service: Cow<'a, str>,
    }

    let mut digests = HashMap::<String, u64>::default();
    for check in if body.is_empty() { Vec::new() } else { elements(body).ok()? } {
        let Check { service } = serde_json::from_str(check).ok()?;
        *digests.entry(service.to_lowercase()).or_default() ^=
            FixedState::default().hash_one(check);
    }
    Some(digests)
}

/// The services whose checks differ. None if a node's do, since that may touch any service.
fn changed_checks(
    (before, after): (HashMap<String, u64>, &HashMap<String, u64>),
) -> Option<HashSet<String>> {
    let names = before.keys().chain(after.keys());
    let changed: HashSet<_> =
        names.filter(|name| before.get(*name) != after.get(*name)).cloned().collect();
    (!changed.contains("")).then_some(changed)
}
