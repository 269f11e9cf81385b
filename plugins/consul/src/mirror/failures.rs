//! Failures of one query, and of the whole agent.

use std::time::Duration;

use liveconf_core::backend::Level;
use liveconf_core::{Fault, FaultCode, SubscriptionId};
use liveconf_plugin_support::http::Error;
use liveconf_plugin_support::{Backoff, jitter};
use tokio::time::Instant;

use super::Mirror;
use super::dispatch::Ticket;
use super::feed::{FeedId, Role, Tick, Urgency};
use crate::api::{Answer, Failure, Reach};

const THROTTLED_PAUSE: Duration = Duration::from_millis(300);

/// While the agent does not answer, there is one fault and one request at a time.
pub struct Outage {
    /// When the last attempt failed.
    since: Tick,
    backoff: Backoff,
    pub quiet_until: Option<Instant>,
}

impl Mirror {
    /// Starts or ends an outage, by how a request went.
    pub(super) fn note_contact(&mut self, ticket: Ticket, failure: Option<&Failure>) {
        let error = match failure.map(|failure| &failure.reach) {
            Some(Reach::Link(error)) => error,
            _ => {
                if self.outage.take_if(|outage| outage.since < ticket.started).is_some() {
                    let place = self.api.settings.endpoint.to_string();
                    self.outbox.batch().clear(SubscriptionId::EVERY, &place);
                }
                return;
            }
        };
        let now = self.tick();
        self.interrupted = now;
        // Proxies cut idle connections all the time. A new one will tell if it is more than that.
        if matches!(error, Error::Cut(_)) && self.outage.is_none() {
            return;
        }
        match error {
            Error::TurnedAway(_) if self.api.watches.connections() > 0 => self.shrink_budget(),
            Error::Silent => {
                self.api.reads.forget_connections();
                self.api.watches.forget_connections();
            }
            _ => self.budget.restore(),
        }
        self.plan_soon();
        let settings = &self.api.settings;
        let backoff = settings.http.backoff();
        let outage = self.outage.get_or_insert(Outage { since: 0, backoff, quiet_until: None });
        // Requests that were in flight together are one attempt.
        if outage.since < ticket.started {
            outage.since = now;
            outage.quiet_until = Some(Instant::now() + outage.backoff.next(None));
            let fault = Fault::new(FaultCode::Unavailable, settings.endpoint.to_string(), error);
            self.outbox.batch().raise(SubscriptionId::EVERY, &fault);
        }
    }

    /// Whether a watch got no connection. If so the budget shrinks, and its feed does without.
    /// Should that be an outage, the feed's next read will tell.
    pub(super) fn is_crowded_out(&mut self, id: FeedId, result: &Result<Answer, Failure>) -> bool {
        let Err(Failure { reach: Reach::Link(error), .. }) = result else { return false };
        if !matches!(error, Error::TurnedAway(_) | Error::Unreachable(_)) {
            return false;
        }
        self.interrupted = self.tick();
        self.shrink_budget();
        if let Some(feed) = self.feeds.get_mut(&id) {
            feed.is_seated = false;
            feed.cursor.reset();
        }
        self.resume(id);
        true
    }

    fn shrink_budget(&mut self) {
        let (before, held) = (self.budget.grows_at(), self.api.watches.connections());
        self.budget.shrink(held, Instant::now());
        // With none held, it is more likely an outage, which has its own fault.
        if before.is_none() && held > 0 {
            let endpoint = &self.api.settings.endpoint;
            let message = "no more connections can be opened; making do with fewer";
            self.host.log(Level::Warn, format_args!("{endpoint}: {message}"));
        }
        self.plan_soon();
    }

    pub(super) fn fail(&mut self, id: FeedId, failure: &Failure) {
        let now = self.tick();
        let Some(feed) = self.feeds.get_mut(&id) else { return };
        if failure.code == FaultCode::Denied {
            feed.denied = now;
        }
        let (role, was_failing) = (feed.role, feed.is_failing());
        feed.cursor.reset();
        let place = match &failure.reach {
            Reach::Query => feed.query.to_string(),
            Reach::Link(Error::Cut(_)) if !was_failing => {
                feed.backoff.next(None);
                return self.request_read(id, Urgency::Now);
            }
            // The outage has the fault and sets the pace.
            Reach::Link(Error::Unreachable(_) | Error::TurnedAway(_)) => {
                return self.request_read(id, Urgency::Now);
            }
            // Each feed's own backoff would still add up to a flood.
            Reach::Rate => {
                self.reads.throttled_until = Some(Instant::now() + jitter(THROTTLED_PAUSE));
                self.api.settings.endpoint.to_string()
            }
            Reach::Agent | Reach::Link(_) => self.api.settings.endpoint.to_string(),
        };
        let pause = feed.backoff.next(failure.retry_after);
        self.set_alarm(id, Some(pause));
        match role {
            Role::Data => self.raise(id, &Fault::new(failure.code, place, &failure.cause)),
            Role::Share => self.fail_share(id, failure),
            Role::Signal => self.review_groups(),
        }
    }
}
