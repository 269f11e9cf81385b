//! Taking in answers.

use std::time::Duration;

use foldhash::HashMap;
use liveconf_core::backend::Level;
use liveconf_core::{Fault, FaultCode};
use liveconf_plugin_support::blocking::Pace;
use liveconf_plugin_support::jitter;
use tokio::time::Instant;

use super::dispatch::{Landing, Ticket};
use super::feed::{Doubt, FeedId, Role, Urgency};
use super::{Mirror, history_key};
use crate::api::{Answer, Failure, Reach};
use crate::items;
use crate::query::{Family, Query};

/// For the endpoints that cannot block.
const POLL_INTERVAL: Duration = Duration::from_secs(15);

const STATE_LOST: &str = "Consul has lost its state; what it now shows as empty keeps its last \
                          data until it has some again, or this program is restarted";

/// For an answer to a watch: the index that it blocked on, and whether its whole wait passed.
type Woken = Option<(u64, bool)>;

impl Mirror {
    pub(super) fn land(&mut self, landing: Landing) {
        match landing {
            Landing::Read(urgency, ticket, result) => {
                self.reads.end(urgency);
                self.note_contact(ticket, result.as_ref().err());
                self.end_read(ticket.feed);
                self.take(ticket, None, result);
            }
            Landing::Keys(urgency, tickets, result) => {
                self.reads.end(urgency);
                self.note_contact(tickets[0], result.as_ref().err());
                self.land_keys(urgency, tickets, result);
            }
            Landing::Watch(ticket, timed_out, result) => self.land_watch(ticket, timed_out, result),
        }
    }

    fn land_keys(
        &mut self,
        urgency: Urgency,
        tickets: Vec<Ticket>,
        result: Result<Vec<Option<Answer>>, Failure>,
    ) {
        let reach = result.as_ref().err().map(|failure| failure.reach.clone());
        self.reads.no_transactions |= reach == Some(Reach::Query);
        if let Err(failure @ Failure { reach: Reach::Rate, .. }) = &result {
            self.fail(tickets[0].feed, failure);
        }
        let mut answers = result.unwrap_or_default().into_iter();
        for ticket in tickets {
            self.end_read(ticket.feed);
            let answer = answers.next().flatten();
            let Some(feed) = self.feeds.get_mut(&ticket.feed) else { continue };
            match answer.filter(|answer| answer.index >= Some(feed.index)) {
                Some(answer) => self.take(ticket, None, Ok(answer)),
                None => {
                    feed.reads_alone = !matches!(reach, Some(Reach::Link(_) | Reach::Rate));
                    self.request_read(ticket.feed, urgency);
                }
            }
        }
    }

    fn land_watch(&mut self, ticket: Ticket, timed_out: bool, result: Result<Answer, Failure>) {
        let feed = self.feeds.get_mut(&ticket.feed);
        let watch = feed.and_then(|feed| feed.watch.take_if(|it| it.started == ticket.started));
        let Some(watch) = watch else {
            self.draining -= 1;
            return self.plan_soon();
        };
        if self.is_crowded_out(ticket.feed, &result) {
            return;
        }
        self.note_contact(ticket, result.as_ref().err());
        self.give_up_undeserved_seat(ticket.feed);
        self.take(ticket, Some((watch.index, timed_out)), result);
    }

    fn take(&mut self, ticket: Ticket, woken: Woken, result: Result<Answer, Failure>) {
        if let Err(failure) = result.and_then(|answer| self.accept(ticket, woken, &answer)) {
            self.fail(ticket.feed, &failure);
        }
    }

    pub(super) fn accept(
        &mut self,
        ticket: Ticket,
        woken: Woken,
        answer: &Answer,
    ) -> Result<(), Failure> {
        let id = ticket.feed;
        let Some(query) = self.feeds.get(&id).map(|feed| feed.query.clone()) else { return Ok(()) };
        if self.is_outdated(ticket, &query, answer) {
            self.request_read(id, Urgency::Now);
            return Ok(());
        }
        if self.awaits_judgement(id) {
            return Ok(());
        }
        self.continuity.note_answer(ticket);
        let is_replaced = self.note_replacements(&query, answer.replacements);
        if answer.state_lost && !is_replaced {
            self.note_lost_state(&query);
        }
        // It is being read again, now that more than emptiness is in doubt.
        if (answer.state_lost || is_replaced)
            && query.what.lists_servers()
            && self.feeds[&id].role == Role::Data
        {
            return Ok(());
        }
        let floor = if answer.state_lost || is_replaced { 0 } else { ticket.floor };
        let index = answer.index.unwrap_or(0);
        let history = self.history(&query);
        history.highest = history.highest.max(index);

        let is_news = match self.feeds[&id].role {
            Role::Data => self.accept_data(id, answer)?,
            Role::Share => self.accept_share(ticket, floor, answer)?,
            Role::Signal => self.accept_signal(id, answer),
        };
        let now = self.tick();
        let Some(feed) = self.feeds.get_mut(&id) else { return Ok(()) };
        let is_first = feed.answered.replace(now).is_none();
        let has_changed = is_news && !is_first && index != feed.index;
        let is_polled = answer.index.is_none() || !query.what.can_block();
        let must_plan = std::mem::replace(&mut feed.is_polled, is_polled) != is_polled
            || (has_changed && feed.is_signalled);
        (feed.index, feed.as_of, feed.size) = (index, floor.max(index), answer.body.len());
        feed.changed = if has_changed { now } else { feed.changed };
        feed.reads_alone = false;
        feed.backoff.reset();
        match woken {
            _ if is_polled => feed.cursor.reset(),
            Some((sent, timed_out)) => feed.cursor.woke(sent, index, timed_out),
            None => feed.cursor.read(index),
        }
        // A watch on a higher index than Consul has would sleep through changes.
        if feed.watch.take_if(|watch| watch.index > index.max(1)).is_some() {
            self.draining += 1;
            feed.is_seated = false;
            self.plan_soon();
        }
        if is_first {
            self.plan_once_settled();
        } else if must_plan {
            self.plan_soon();
        }
        self.go_on(id, is_news);
        Ok(())
    }

    /// Whether something that was learnt after the request began outranks its answer.
    fn is_outdated(&mut self, ticket: Ticket, query: &Query, answer: &Answer) -> bool {
        let lost = self.history(query).lost;
        let feed = &self.feeds[&ticket.feed];
        let is_overtaken = feed.answered > Some(ticket.started) && answer.index < Some(feed.index);
        let is_unchecked = answer.is_empty()
            && !answer.confirmed
            && !feed.holdings.is_empty()
            && feed.doubt.is_none();
        ticket.started < lost.max(feed.denied)
            || (is_overtaken && answer.index.is_some())
            || is_unchecked
    }

    /// Gives whether the answer held anything new.
    fn accept_data(&mut self, id: FeedId, answer: &Answer) -> Result<bool, Failure> {
        let Some(feed) = self.feeds.get_mut(&id) else { return Ok(false) };
        let is_hollow = answer.is_empty() || items::has_no_services(&feed.query.what, &answer.body);
        if answer.is_empty() || (is_hollow && !feed.is_hollow) {
            // With no write since, only a lost right can have emptied it. For keys, Consul says so.
            if !feed.holdings.is_empty()
                && answer.index == Some(feed.index)
                && feed.query.what.family() == Family::Catalog
            {
                let may_have_restarted = feed.answered < Some(self.interrupted);
                let doubt = if may_have_restarted { Doubt::StateLost } else { Doubt::Hidden };
                feed.doubt.get_or_insert(doubt);
            }
            if answer.filtered || feed.doubt == Some(Doubt::Hidden) {
                return Err(Failure::hidden());
            }
            if feed.doubt == Some(Doubt::StateLost) {
                let place = self.api.settings.endpoint.to_string();
                self.raise(id, &Fault::new(FaultCode::Stale, place, STATE_LOST));
                return Ok(false);
            }
        }
        let whole = feed.has_new_members();
        let change = feed.holdings.update(&feed.query, &answer.body, whole);
        let change = change.map_err(Failure::malformed)?;
        (feed.doubt, feed.is_hollow) = (None, is_hollow);
        self.publish(id, &change);
        Ok(change.is_news)
    }

    /// Gives whether the query's cluster is a new one, in which every family has lost its state.
    fn note_replacements(&mut self, query: &Query, count: u32) -> bool {
        let datacenter = query.scope.get("dc");
        let name = datacenter.unwrap_or_default();
        if count <= self.replacements.get(name).copied().unwrap_or(0) {
            return false;
        }
        self.replacements.insert(name.into(), count);
        let queries = self.feeds.values().map(|feed| &feed.query);
        let there = queries.filter(|query| query.scope.get("dc") == datacenter);
        let families: HashMap<_, _> = there.map(|it| (history_key(it), it.clone())).collect();
        families.values().for_each(|query| self.note_lost_state(query));
        true
    }

    /// Every index of the family is now meaningless, and no emptiness in it is to be believed.
    fn note_lost_state(&mut self, query: &Query) {
        let message = "Consul has lost its state; reading everything again";
        self.host.log(Level::Warn, format_args!("{}: {message}", self.api.settings.endpoint));
        self.continuity.lost_at = Some(Instant::now());
        let (now, key) = (self.tick(), history_key(query));
        let history = self.history(query);
        (history.highest, history.lost) = (0, now);
        let mut affected = Vec::new();
        for (&id, feed) in self.feeds.iter_mut().filter(|it| history_key(&it.1.query) == key) {
            (feed.index, feed.as_of) = (0, 0);
            feed.cursor.reset();
            if !feed.holdings.is_empty() {
                feed.doubt.get_or_insert(Doubt::StateLost);
            }
            if feed.is_seated || feed.role == Role::Data {
                affected.push(id);
            }
        }
        affected.into_iter().for_each(|id| self.request_read(id, Urgency::Now));
    }

    /// Arranges a feed's next request, after an answer.
    fn go_on(&mut self, id: FeedId, is_news: bool) {
        let settings = &self.api.settings;
        let Some(feed) = self.feeds.get_mut(&id) else { return };
        let pause = if !feed.is_live(settings.once) {
            None
        } else if feed.is_polled {
            Some(POLL_INTERVAL)
        } else if feed.is_seated {
            let cost = if is_news { Pace::NEWS } else { Pace::NO_NEWS };
            Some(feed.pace.pause(Instant::now(), cost))
        } else if feed.share.is_some() && !feed.holdings.is_empty() {
            None
        } else {
            // Neither shares nor signals tell of changed rights, or promise to tell of all else.
            Some(jitter(settings.wait) + settings.wait / 4)
        };
        match pause {
            Some(Duration::ZERO) => self.resume(id),
            pause => self.set_alarm(id, pause),
        }
    }
}
