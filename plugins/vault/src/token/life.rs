//! Learns how long a token lasts, and extends it.

use std::time::Duration;

use serde_json::json;

use super::Token;
use crate::Context;
use crate::api::{Answer, Call, Failure, Reason};
use crate::clock::Moment;
use crate::schedule::Term;

/// However many requests are refused, the token is checked no more often than this.
pub const CHECK_GAP: Duration = Duration::from_secs(1);
const LONGEST_GAP: Duration = Duration::from_mins(5);

/// What is known of a token's life.
pub struct Life {
    pub term: Option<Term>,
    pub renewable: bool,
    /// Whether it has been allowed to ask about itself. If so, a refusal means that it is dead.
    pub has_answered: bool,
    /// When it was first examined.
    since: Moment,
}

impl Life {
    pub fn new(term: Option<Term>, renewable: bool) -> Self {
        Self { term, renewable, has_answered: false, since: Moment::now() }
    }

    /// Whether it is to be renewed, but every request about it has been refused.
    pub fn is_unknown(&self) -> bool {
        self.renewable && self.term.is_none() && !self.has_answered
    }

    /// Renews a token or looks it up, and notes what that tells of its life.
    pub async fn examine(
        &mut self,
        context: &Context,
        token: &Token,
        renew: bool,
    ) -> Result<(), Failure> {
        if renew && self.renew(context, token).await? {
            return Ok(());
        }
        let is_renewable = self.renewable && !renew;
        let looked_up =
            context.send(&Call::get("auth/token/lookup-self"), token.header.as_ref()).await;
        match looked_up.and_then(|answer| answer.with("data")) {
            // The refusal may have been the last of a gateway's outage.
            Ok(answer)
                if renew
                    && answer.is_true("data.renewable")
                    && self.renew(context, token).await? =>
            {
                return Ok(());
            }
            Ok(_) if is_renewable && self.term.is_some() => {
                self.has_answered = true;
            }
            Ok(answer) => self.note(token, &answer, "data.ttl"),
            // Older servers do not say that a token is dead.
            Err(failure) if failure.reason == Reason::Forbidden && self.has_answered => {
                return Err(Failure::new(Reason::DeadToken, "the token is expired or revoked"));
            }
            // It may lack both rights, which is no fault, or a gateway may refuse all for now.
            Err(failure) if is_refusal(&failure) && self.is_unknown() => return Ok(()),
            Err(failure) if is_refusal(&failure) && !self.has_answered => {}
            Err(failure) => return Err(failure),
        }
        // A refusal to renew is final only if the lookup went as ever. A gateway may refuse all.
        self.renewable = is_renewable;
        Ok(())
    }

    /// Gives false if it is refused.
    async fn renew(&mut self, context: &Context, token: &Token) -> Result<bool, Failure> {
        let call = Call::put("auth/token/renew-self", json!({}));
        let renewed =
            context.in_time(token.end(), context.send(&call, token.header.as_ref())).await;
        match renewed.and_then(|answer| answer.with("auth")) {
            Ok(answer) => {
                self.note(token, &answer, "auth.lease_duration");
                Ok(true)
            }
            Err(failure) if is_refusal(&failure) => Ok(false),
            Err(failure) => Err(failure),
        }
    }

    fn note(&mut self, token: &Token, answer: &Answer, field: &str) {
        // With under a second left, a token reports none, as one that never ends does.
        let ends = self.term.is_some() || answer.field("data.expire_time").is_some();
        let granted = answer.time(field).or(ends.then_some(Duration::ZERO));
        self.term = granted.map(|granted| match self.term {
            Some(term) => term.renewed(answer.asked, granted),
            None => Term::new(answer.asked, granted),
        });
        self.has_answered = true;
        *token.end.lock() = self.term.map(Term::end);
    }

    /// When to attend to the token next.
    pub fn next(&self, replaceable: bool) -> Option<Moment> {
        let now = Moment::now();
        if self.is_unknown() {
            // Ever more seldom, since each refusal is a line in Vault's audit log.
            return Some(now + ((now - self.since) / 4).clamp(CHECK_GAP, LONGEST_GAP));
        }
        let term = self.term?;
        if replaceable || self.renewable && !term.is_last() {
            return Some(term.due(fastrand::f64()));
        }
        // A shorter grant may be a lowered TTL and not the maximum, so renewal goes on.
        let left = term.end() - now;
        Some(now + if self.renewable { left / 2 } else { left }.max(CHECK_GAP))
    }
}

fn is_refusal(failure: &Failure) -> bool {
    !matches!(failure.reason, Reason::Down | Reason::Garbled | Reason::DeadToken)
}
