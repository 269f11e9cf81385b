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
use crate::mounts::MountId;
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
        has_found: false,
        home: None,
    };
    let (mut rereads, mut receipt) = (context.rereads.subscribe(), None);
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
        drop(receipt.take());
        let may_reread = post.query.verb != Verb::Write
            && (is_failing || feed.held.as_ref().is_none_or(|held| !held.is_issued));
        let reread = async {
            loop {
                if let Some(receipt) = rereads.recv().await.ok().filter(|_| may_reread) {
                    break receipt;
                }
            }
        };
        let follows_token =
            is_failing || feed.held.as_ref().is_some_and(|held| held.owner.is_some());
        select! {
            () = context.clock.until(due) => {}
            () = context.tokens.changed_from(token.as_ref().ok()), if follows_token => {}
            () = post.needed.notified(), if is_failing => {}
            asked = reread => receipt = Some(asked),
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
    /// Whether the last answer held anything.
    has_found: bool,
    /// The KV mount in which it last found something.
    home: Option<MountId>,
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
            Box::pin(self.fetch(token, since)).await.map_err(|failure| self.weigh(failure))?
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
        let end = self.held.as_ref().and_then(|old| old.end);
        // A look at the mount keeps `home` current. Polls share one, unless there was an outage.
        let mount_since = match query.verb {
            Verb::Write => Some(since),
            _ if self.backoff.failures() > 0 => self.home.map(|_| since),
            _ => self.home.map(|_| since - context.settings.default_lease / 10),
        };
        if let Some(since) = mount_since {
            context.in_time(end, context.mount(&query.path, token, since)).await?;
        }
        let mut trouble = None;
        match query.verb {
            Verb::Read | Verb::Write => {
                let (answer, engine) = if query.verb == Verb::Write {
                    // A write that is under way is never given up.
                    context.ask(query, token, since).await?
                } else {
                    context.in_time(end, context.ask(query, token, since)).await?
                };
                let old = self.held.as_ref();
                self.held = Some(Held::new(&answer, query, engine, token, old, &context.settings)?);
                self.note_answer(true)?;
                return Ok(self.show_held());
            }
            Verb::List => {
                let keys = match context.keys(query, token, since).await {
                    Err(failure) if failure.reason == Reason::NoMount && !self.has_found => {
                        Vec::new()
                    }
                    outcome => outcome?,
                };
                self.note_answer(!keys.is_empty())?;
                self.entries = vec![Entry {
                    name: query.path.clone(),
                    body: json!({ "spec": { "keys": keys } }).to_string().into(),
                    expires: None,
                    owner: None,
                }];
            }
            Verb::Walk => {
                let walked = context.walk(&query.path, token, &self.entries).await?;
                self.note_answer(!walked.0.is_empty())?;
                (self.entries, trouble) = walked;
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

    /// Refuses an empty answer from another mount than the one that gave something, as from a Vault
    /// that has lost its state.
    fn note_answer(&mut self, has_found: bool) -> Result<(), Failure> {
        let mount = self.context.mounts.id_of(&self.post.query.path);
        if has_found {
            self.home = mount.or(self.home);
        } else if self.has_found && self.home.is_some() && mount != self.home {
            let cause = "the mount was replaced, and the new one has nothing at this path";
            return Err(Failure::new(Reason::Down, cause));
        }
        self.has_found = has_found;
        Ok(())
    }

    /// What went with its mount was not deleted, so it is out of reach and not absent.
    fn weigh(&mut self, failure: Failure) -> Failure {
        match failure.reason {
            Reason::NoMount if self.has_found => Failure { reason: Reason::Down, ..failure },
            Reason::Missing => self.note_answer(false).err().unwrap_or(failure),
            Reason::Removed => {
                self.has_found = false;
                failure
            }
            _ => failure,
        }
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
        match outcome.and_then(|answer| answer.with(field)) {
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
        let entry = Entry {
            name: self.post.query.path.clone(),
            body: held.body.clone(),
            expires,
            owner: held.owner.clone(),
        };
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
