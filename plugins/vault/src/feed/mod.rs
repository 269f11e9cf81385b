//! The task that keeps one query current.

mod held;
mod tree;

use std::sync::Arc;
use std::time::Duration;

use liveconf_core::FaultCode;
use liveconf_plugin_support::Backoff;
use serde_json::json;
use tokio::select;

use self::held::{Held, Renewal};
use crate::Context;
use crate::api::{Call, Failure, Reason};
use crate::board::{Entry, Post};
use crate::clock::Moment;
use crate::query::Verb;
use crate::schedule;
use crate::token::Token;

pub async fn run(context: Arc<Context>, post: Arc<Post>) {
    let backoff = context.settings.http.backoff();
    let mut feed = Feed {
        context: &context,
        post: &post,
        held: None,
        entries: Vec::new(),
        backoff,
        absences: 0,
    };
    loop {
        let token = context.tokens.current().await;
        let outcome = match &token {
            Ok(token) => feed.step(token).await,
            Err(failure) => Err(failure.clone()),
        };
        let is_failing = outcome.is_err();
        let due = match outcome {
            Ok(_) if context.settings.once => return,
            Ok(due) => due,
            Err(failure) => feed.failed(&failure),
        };
        let follows_token =
            is_failing || feed.held.as_ref().is_some_and(|held| held.owner.is_some());
        select! {
            () = context.clock.until(due) => {}
            () = context.tokens.changed_from(token.as_ref().ok()), if follows_token => {}
            () = post.needed.notified(), if is_failing => {}
        }
    }
}

struct Feed<'a> {
    context: &'a Context,
    post: &'a Post,
    /// What a read or a write gave.
    held: Option<Held>,
    /// What a listing or a walk gave.
    entries: Vec<Entry>,
    backoff: Backoff,
    absences: u32,
}

impl Feed<'_> {
    /// Renews or fetches, and says when to next.
    async fn step(&mut self, token: &Arc<Token>) -> Result<Option<Moment>, Failure> {
        let since = Moment::now();
        // Each future is boxed, so that a feed that rests or queues is small.
        let due = if self.held.as_ref().is_some_and(|held| held.can_renew(token))
            && Box::pin(self.renew(token)).await?
        {
            self.show_held()
        } else {
            let _turn = self.context.api.turns.acquire().await;
            Box::pin(self.fetch(token, since)).await?
        };
        self.backoff.reset();
        self.absences = 0;
        Ok(due)
    }

    async fn fetch(
        &mut self,
        token: &Arc<Token>,
        since: Moment,
    ) -> Result<Option<Moment>, Failure> {
        let (context, query) = (self.context, &*self.post.query);
        let mut trouble = None;
        match query.verb {
            Verb::Read | Verb::Write => {
                let old = self.held.as_ref();
                let end = old.and_then(|old| old.end);
                let (answer, engine) = if query.verb == Verb::Write {
                    // A write that is under way is never given up, but the look at its mount may be.
                    context.in_time(end, context.mount(&query.path, token, since)).await?;
                    context.ask(query, token, since).await?
                } else {
                    context.in_time(end, context.ask(query, token, since)).await?
                };
                self.held =
                    Some(Held::new(&answer, query.verb, engine, token, old, &context.settings)?);
                return Ok(self.show_held());
            }
            Verb::List => {
                let keys = match context.keys(query, token, since).await {
                    // A mount that goes away does not empty what was listed in it.
                    Err(failure)
                        if failure.reason == Reason::NoMount
                            && self.entries.iter().all(is_empty_listing) =>
                    {
                        Vec::new()
                    }
                    outcome => outcome?,
                };
                self.entries = vec![Entry {
                    name: query.path.clone(),
                    body: listing(&keys).into(),
                    expires: None,
                }];
            }
            Verb::Walk => {
                (self.entries, trouble) = context.walk(&query.path, token, &self.entries).await?
            }
        }
        let retry = trouble
            .is_some()
            .then(|| self.backoff.next(None).max(context.settings.default_lease / 10));
        context.board.show(
            self.post,
            self.entries.clone(),
            trouble.map(|it| (it.code(), it.cause)),
        );
        Ok(Some(Moment::now() + retry.unwrap_or_else(|| self.poll_period())))
    }

    /// Whether the lease was extended. If not, it has to be replaced.
    async fn renew(&mut self, token: &Token) -> Result<bool, Failure> {
        let context = self.context;
        let Some(held) = &mut self.held else { return Ok(false) };
        let Some((renewal, term)) = &held.renewal else { return Ok(false) };
        let (increment, end) = (term.full.as_secs(), Some(term.end()));
        let (outcome, field) = match renewal {
            Renewal::Lease(id) => {
                let call = Call::put(
                    "sys/leases/renew",
                    json!({ "lease_id": id, "increment": increment }),
                );
                (context.in_time(end, context.call(&call, token)).await, "lease_duration")
            }
            Renewal::Token(own) => {
                let call = Call::put("auth/token/renew-self", json!({ "increment": increment }));
                (context.in_time(end, context.send(&call, Some(own))).await, "auth.lease_duration")
            }
        };
        match outcome {
            Ok(answer) => Ok(held.extend(answer.asked, answer.time(field))),
            Err(failure) if failure.code() == FaultCode::Unavailable => {
                Err(failure.while_trying("renew the lease"))
            }
            Err(_) => {
                held.renewal = None;
                Ok(false)
            }
        }
    }

    fn show_held(&self) -> Option<Moment> {
        let held = self.held.as_ref()?;
        let expires = held.end.map(Moment::on_the_wall);
        let entry = Entry { name: self.post.query.path.clone(), body: held.body.clone(), expires };
        self.context.board.show(self.post, vec![entry], None);
        held.due
    }

    fn poll_period(&self) -> Duration {
        let settings = &self.context.settings;
        schedule::rest(settings.default_lease, settings.threshold, fastrand::f64())
    }

    /// Reports a failure, and says when to try again.
    fn failed(&mut self, failure: &Failure) -> Option<Moment> {
        let left = self.held.as_ref().and_then(Held::left);
        let cause = match left {
            Some(left) => {
                format!("{}; {}", failure.cause, schedule::time_left("the credential", left))
            }
            None => failure.cause.clone(),
        };
        self.context.board.fail(self.post, failure.code(), cause);
        let usual = self.backoff.next(failure.retry_after);
        let pause = if failure.code() == FaultCode::Absent && self.post.is_optional() {
            if self.context.settings.once {
                return None;
            }
            // Nothing is wrong, so the retries slow down to ordinary polling.
            self.absences += u32::from(self.backoff.failures() > 6);
            usual.saturating_mul(2u32.saturating_pow(self.absences)).min(self.poll_period())
        } else if failure.reason == Reason::Garbled && self.post.query.verb == Verb::Write {
            // Vault has issued something, and would again at each retry.
            self.poll_period()
        } else {
            usual
        };
        Some(Moment::now() + schedule::pause(pause, left))
    }
}

fn listing(keys: &[String]) -> String {
    json!({ "spec": { "keys": keys } }).to_string()
}

fn is_empty_listing(entry: &Entry) -> bool {
    *entry.body == listing(&[])
}
