//! One subscription for each distinct query, and its latest answer.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use liveconf_core::{FaultCode, Resource, Selector, Status, SubscriptionId, View};
use log::debug;
use slab::Slab;

use super::faults::{self, Trouble, describe};
use super::sharing::query_id;
use super::sources::{Source, SourceError, Sources};
use super::{Guess, Query, ReaderId, ReadingId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct WatchId(usize);

pub(super) struct Watch {
    pub source: Rc<str>,
    pub selector: Rc<Selector>,
    pub readings: Vec<ReadingId>,
    /// `None` until there has been a whole answer.
    pub resources: Option<Vec<Resource>>,
    pub trouble: Option<Trouble>,
    pub supply: Supply,
    /// `None` if it may not be shared.
    query_id: Option<OnceCell<String>>,
    /// Whether the selector may have come from a secret, so that its faults are not quoted.
    pub private: bool,
    pub guess: Guess,
    /// The source's word that it lacks the kind, for a guess or a critical selector.
    pub absence: Option<String>,
    subscription: Option<SubscriptionId>,
    /// Whether a store that reads only once is asked to go on.
    keeps_looking: bool,
    /// Whether a store that a reload closed had something for it.
    had_data: bool,
}

/// Where a watch's resources came from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Supply {
    Own,
    /// From the leader of this template. The watch has no subscription.
    Borrowed(ReaderId),
    /// From a leader, and kept until its own subscription answers.
    Reclaimed,
    /// From a closed store that was holding data back, and kept until the new one answers.
    Stale,
}

#[derive(Default)]
pub(super) struct Watches {
    all: Slab<Watch>,
    by_query: HashMap<(Rc<str>, Rc<Selector>, Guess), WatchId>,
    unsubscribed: BTreeSet<WatchId>,
    /// Those with neither an answer nor a fault.
    loading: HashSet<WatchId>,
    troubled: BTreeSet<WatchId>,
    /// Those whose answer or trouble may have changed since [`Watches::take_reviewed`].
    reviewed: Vec<WatchId>,
}

impl std::ops::Index<WatchId> for Watches {
    type Output = Watch;

    fn index(&self, id: WatchId) -> &Watch {
        &self.all[id.0]
    }
}

impl Watches {
    pub fn join(&mut self, query: Query, reading: ReadingId, private: bool) -> WatchId {
        let (source, selector) = (Rc::<str>::from(query.source), Rc::new(query.selector));
        let key = (source.clone(), selector.clone(), query.guess);
        let id = *self.by_query.entry(key).or_insert_with(|| {
            let id = WatchId(self.all.insert(Watch {
                source,
                selector,
                readings: Vec::new(),
                resources: None,
                trouble: None,
                supply: Supply::Own,
                query_id: (query.shareable && !private).then(OnceCell::new),
                private,
                guess: query.guess,
                absence: None,
                subscription: None,
                keeps_looking: false,
                had_data: false,
            }));
            self.unsubscribed.insert(id);
            self.loading.insert(id);
            id
        });
        self.all[id.0].readings.push(reading);
        id
    }

    pub fn leave(&mut self, id: WatchId, reading: ReadingId, sources: &mut Sources) {
        let watch = &mut self.all[id.0];
        watch.readings.retain(|other| *other != reading);
        if watch.readings.is_empty() {
            let mut watch = self.all.remove(id.0);
            watch.unsubscribe(sources);
            self.by_query.remove(&(watch.source, watch.selector, watch.guess));
            self.unsubscribed.remove(&id);
            self.loading.remove(&id);
            self.troubled.remove(&id);
        }
    }

    pub fn keep_looking(&mut self, id: WatchId, sources: &mut Sources) {
        let watch = &mut self.all[id.0];
        if !std::mem::replace(&mut watch.keeps_looking, true) {
            watch.unsubscribe(sources);
            self.unsubscribed.insert(id);
        }
    }

    /// Takes a leader's answer in place of a subscription.
    pub fn borrow(
        &mut self,
        id: WatchId,
        lender: ReaderId,
        answer: Vec<Resource>,
        sources: &mut Sources,
    ) {
        let watch = &mut self.all[id.0];
        watch.unsubscribe(sources);
        (watch.supply, watch.resources, watch.trouble) =
            (Supply::Borrowed(lender), Some(answer), None);
        self.unsubscribed.remove(&id);
        self.loading.remove(&id);
        self.troubled.remove(&id);
    }

    /// Has a watch that was borrowed subscribe again.
    pub fn reclaim(&mut self, id: WatchId) {
        if let supply @ Supply::Borrowed(_) = &mut self.all[id.0].supply {
            *supply = Supply::Reclaimed;
            self.unsubscribed.insert(id);
        }
    }

    pub fn take_reviewed(&mut self) -> Vec<WatchId> {
        std::mem::take(&mut self.reviewed)
    }

    /// Starts afresh the watches of a store that was closed, and returns the readings that
    /// lose their data.
    pub fn restart(&mut self, source: &str) -> Vec<ReadingId> {
        // What one watch has found, the others may have been about to.
        let is_stale =
            self.troubled().any(|(it, why)| *it.source == *source && why.code == FaultCode::Stale);
        let mut readings = Vec::new();
        for (id, watch) in self.all.iter_mut().filter(|(_, watch)| *watch.source == *source) {
            watch.subscription = None;
            watch.had_data = watch.resources.as_ref().map_or(watch.had_data, |it| !it.is_empty());
            self.unsubscribed.insert(WatchId(id));
            if is_stale && watch.resources.is_some() {
                watch.supply = Supply::Stale;
                continue;
            }
            (watch.resources, watch.trouble, watch.supply) = (None, None, Supply::Own);
            self.loading.insert(WatchId(id));
            self.troubled.remove(&WatchId(id));
            readings.extend(&watch.readings);
        }
        readings
    }

    /// Subscribes in one call for each source, so that its backend can plan. A source that cannot
    /// be opened is tried again by the next call.
    pub fn subscribe(&mut self, sources: &mut Sources) -> Result<(), SourceError> {
        let mut by_source = BTreeMap::<Rc<str>, Vec<WatchId>>::new();
        for &id in &self.unsubscribed {
            by_source.entry(self[id].source.clone()).or_default().push(id);
        }
        let outcomes = by_source.iter().map(|(name, ids)| self.subscribe_to(name, ids, sources));
        outcomes.fold(Ok(()), Result::and)
    }

    fn subscribe_to(
        &mut self,
        name: &str,
        ids: &[WatchId],
        sources: &mut Sources,
    ) -> Result<(), SourceError> {
        let has_plugin = |plugin| sources.config(name).is_some_and(|it| it.has_plugin(plugin));
        let (is_consul, is_nomad) = (has_plugin("consul"), has_plugin("nomad"));
        let Some(source) = sources.get_or_open(name)? else { return Ok(()) };
        let selectors = ids.iter().map(|&id| self[id].subscribed_selector(is_consul, is_nomad));
        let subscribed = source.store.subscribe_all(selectors);
        for (&id, subscription) in
            ids.iter().zip(subscribed.map_err(|e| SourceError(name.into(), e))?)
        {
            self.all[id.0].subscription = Some(subscription);
            self.unsubscribed.remove(&id);
            source.watches.insert(subscription, id);
        }
        debug!(target: "watcher", "{name}: {} new watches, {} in all", ids.len(), source.watches.len());
        Ok(())
    }

    /// Takes in every waiting update, and returns the watches whose resources have changed.
    pub fn absorb(&mut self, sources: &mut Sources) -> Vec<WatchId> {
        let mut changed = Vec::new();
        for (name, source) in &mut sources.open {
            let earlier = changed.len();
            self.absorb_from(name, source, &mut changed);
            if changed.len() > earlier {
                source.changed_at = Some(liveconf_status::Time::now());
            }
        }
        changed
    }

    fn absorb_from(&mut self, name: &str, source: &mut Source, changed: &mut Vec<WatchId>) {
        let Some(update) = source.watcher.try_recv_all() else { return };
        source.snapshot = update.snapshot().clone();
        let view = |subscription| {
            source
                .watches
                .get(&subscription)
                .copied()
                .zip(source.snapshot.subscription(subscription))
        };
        for (id, view) in update.changed_subscriptions().filter_map(view) {
            if self.review(id, view, true) {
                changed.push(id);
            }
        }
        if update.health_changed() {
            let mut affected = update.subscriptions_with_changed_faults();
            for (id, view) in affected.iter().copied().filter_map(view) {
                if self.review(id, view, false) {
                    changed.push(id);
                }
            }
            // A subscription that has ended is no longer known to be harmless.
            affected.retain(|it| source.watches.get(it).is_some_and(|&id| !self[id].private));
            let views = affected.iter().copied().filter_map(view);
            let excused = views.flat_map(|(id, view)| self[id].guess.excused(view)).collect();
            affected.extend(&source.harmless);
            faults::log_changes(name, &update, &affected, &excused);
        }
    }

    /// Returns whether the watch has new resources.
    fn review(&mut self, id: WatchId, view: View, content_changed: bool) -> bool {
        let watch = &mut self.all[id.0];
        self.reviewed.push(id);
        let is_first = watch.resources.is_none() || watch.supply != Supply::Own;
        let mut faults = view.faults();
        let (guess, is_critical) = (watch.guess, watch.selector.critical);
        let absence = faults.iter().find(|it| it.code == FaultCode::Absent);
        let absence = absence.filter(|_| is_critical || guess != Guess::No);
        let was_absent = watch.absence.is_some();
        // An outage does not bring a kind back.
        if absence.is_some() || view.status() == Status::Live || content_changed {
            watch.absence = absence.map(|fault| describe(fault, watch.private));
        }
        let kind_changed = watch.absence.is_some() != was_absent;
        let is_answered = match (view.status(), guess) {
            // A kind that has gone takes its resources along, which is no reason to empty a file.
            (status, Guess::No) => status.is_synced() && watch.absence.is_none(),
            (status, _) => {
                status.is_synced() || status == Status::Absent || guess.is_turned_down(view)
            }
        };
        let is_new = is_answered && (content_changed || kind_changed || is_first);
        if is_new {
            watch.supply = Supply::Own;
            watch.resources = Some(view.iter().cloned().collect());
        }
        faults.retain(|fault| !guess.excuses(fault, view));
        let fault = faults.iter().filter(|it| it.code.affects_status()).min_by_key(|it| it.code);
        let since = watch.trouble.take().map_or_else(Instant::now, |trouble| trouble.since);
        if let Some(fault) = fault {
            let cause = describe(fault, watch.private);
            watch.trouble = Some(Trouble { since, code: fault.code, cause });
            self.troubled.insert(id);
        } else {
            self.troubled.remove(&id);
        }
        if fault.is_some() || watch.resources.is_some() {
            self.loading.remove(&id);
        }
        is_new
    }

    /// Whether a watch has yet to subscribe to this source.
    pub fn awaits(&self, source: &str) -> bool {
        self.unsubscribed.iter().any(|&id| *self[id].source == *source)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Watch> {
        self.all.iter().map(|(_, watch)| watch)
    }

    pub fn is_loading(&self) -> bool {
        !self.loading.is_empty()
    }

    pub fn troubled(&self) -> impl Iterator<Item = (&Watch, &Trouble)> {
        self.troubled.iter().filter_map(|&id| Some((&self[id], self[id].trouble.as_ref()?)))
    }
}

impl Watch {
    /// What other instances call it, if it may be shared.
    pub fn query_id(&self) -> Option<&str> {
        Some(self.query_id.as_ref()?.get_or_init(|| query_id(&self.source, &self.selector)))
    }

    /// These two backends are told of the data that an empty first answer would replace.
    fn subscribed_selector(&self, is_consul: bool, is_nomad: bool) -> Selector {
        let mut selector = Selector::clone(&self.selector);
        if is_consul && self.resources.as_ref().is_some_and(|all| !all.is_empty()) {
            selector = match self.supply {
                Supply::Reclaimed => selector.param("kept", "true"),
                Supply::Stale => selector.param("kept", "stale"),
                _ => selector,
            };
        }
        if is_nomad && self.had_data {
            selector =
                selector.param("kept", if self.supply == Supply::Stale { "stale" } else { "true" });
        }
        if self.keeps_looking { selector.param("watch", "true") } else { selector }
    }

    fn unsubscribe(&mut self, sources: &mut Sources) {
        if let Some((id, source)) =
            self.subscription.take().zip(sources.open.get_mut(&*self.source))
        {
            source.watches.remove(&id);
            source.store.unsubscribe(id);
        }
    }
}
