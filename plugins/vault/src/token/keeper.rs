//! The task that gets a token, renews it, and gets another when it nears its end.

use std::future::pending;
use std::sync::Arc;

use liveconf_core::{Fault, FaultCode, SubscriptionId};
use liveconf_plugin_support::Backoff;
use liveconf_plugin_support::http::HeaderValue;
use tokio::select;
use tokio::time::sleep;

use super::file::TokenFile;
use super::life::{CHECK_GAP, Life};
use super::{Login, Source, Text, Token};
use crate::Context;
use crate::api::{Failure, Reason};
use crate::clock::Moment;
use crate::schedule::{self, Term};

const PLACE: &str = "Vault token";

pub async fn keep(context: &Context) {
    let backoff = context.settings.http.backoff();
    let mut keeper = Keeper { context, token: None, fault: None, backoff };
    match context.settings.token_source() {
        Source::Nothing => drop(keeper.adopt(None)),
        Source::Login(login) => keeper.keep_logged_in(login).await,
        Source::Given(text) => keeper.keep_given(&text).await,
    }
}

struct Keeper<'a> {
    context: &'a Context,
    token: Option<Arc<Token>>,
    fault: Option<Fault>,
    backoff: Backoff,
}

impl Keeper<'_> {
    async fn keep_given(&mut self, text: &Text) {
        let file = if let Text::File(path) = text { Some(TokenFile::new(path)) } else { None };
        loop {
            let content = text.read();
            let known = content.clone().unwrap_or_default();
            let changed = async {
                match &file {
                    Some(file) => file.changed_from(&known).await,
                    None => pending().await,
                }
            };
            let redeemed = match content {
                Ok(content) => self.context.redeem(&content).await,
                Err(failure) => Err(failure),
            };
            match redeemed {
                Ok(header) => {
                    let token = self.adopt(Some(header));
                    let life = Life::new(None, self.context.settings.renews_token());
                    select! { () = changed => {}, () = self.maintain(&token, life, false) => {} }
                }
                Err(failure) => {
                    // A wrapping token that Vault has refused will never work.
                    let may_mend = failure.reason == Reason::Down && !known.is_empty();
                    let retry = self.failed(&failure);
                    select! { () = changed => {}, () = self.context.clock.until(may_mend.then_some(retry)) => {} }
                }
            }
        }
    }

    async fn keep_logged_in(&mut self, login: &Login) {
        let mut between_logins = self.context.settings.http.backoff();
        loop {
            let retry = match self.context.log_in(login).await {
                Ok((header, answer)) => {
                    let token = self.adopt(Some(header));
                    let term =
                        answer.time("auth.lease_duration").map(|it| Term::new(answer.asked, it));
                    let renewable =
                        self.context.settings.renews_token() && answer.is_true("auth.renewable");
                    self.maintain(&token, Life::new(term, renewable), true).await;
                    // Tokens that die as soon as they are issued must not make a flood.
                    let gap = between_logins.next(None);
                    answer.asked + term.map_or(gap, |term| gap.min(term.full / 2))
                }
                Err(failure) => self.failed(&failure),
            };
            self.context.clock.until(Some(retry)).await;
        }
    }

    fn adopt(&mut self, header: Option<HeaderValue>) -> Arc<Token> {
        let same = self.token.take().filter(|token| token.header == header);
        let token = same.unwrap_or_else(|| Arc::new(Token { header, ..Token::default() }));
        self.token = Some(token.clone());
        self.context.tokens.current.send_replace(Some(Ok(token.clone())));
        self.backoff.reset();
        self.report(None);
        token
    }

    /// Renews and checks a token. It returns only if the token is `replaceable`, when it is time to.
    async fn maintain(&mut self, token: &Token, mut life: Life, replaceable: bool) {
        let Context { clock, tokens, settings, .. } = self.context;
        let mut due = life.renewable.then(Moment::now);
        let mut is_failing = false;
        if let Some(term) = life.term {
            *token.end.lock() = Some(term.end());
            due = Some(term.due(fastrand::f64())).filter(|_| !settings.once);
        }
        let mut checked = Moment::default();
        loop {
            let doubted = async {
                tokens.doubted.notified().await;
                sleep((checked + CHECK_GAP).left()).await;
            };
            let is_due = select! { biased; () = clock.until(due) => true, () = doubted, if !is_failing => false };
            if is_due
                && replaceable
                && !is_failing
                && (!life.renewable || life.term.is_some_and(Term::is_last))
            {
                return;
            }
            checked = Moment::now();
            let old_end = token.end();
            let (renew, was_unknown) = (is_due && life.renewable, life.is_unknown());
            match life.examine(self.context, token, renew).await {
                Ok(()) => {
                    self.backoff.reset();
                    let is_ending = life.term.is_some_and(|term| term.is_last() || !life.renewable);
                    let warn = is_ending && !replaceable && settings.renews_token();
                    let left = token
                        .end()
                        .filter(|_| warn)
                        .map(|end| schedule::time_left("it", end.left()));
                    self.report(left.map(|left| {
                        Fault::new(
                            FaultCode::Warning,
                            PLACE,
                            format!("it cannot be renewed further; {left}"),
                        )
                    }));
                    if is_due || was_unknown && !life.is_unknown() {
                        due = life.next(replaceable).filter(|_| !settings.once);
                    }
                    is_failing = false;
                }
                Err(failure) => {
                    let is_dead = failure.reason == Reason::DeadToken;
                    if is_dead {
                        *token.end.lock() =
                            Some(token.end().map_or(checked, |end| end.min(checked)));
                    }
                    if replaceable && (is_dead || token.end().is_some_and(|end| end <= checked)) {
                        return;
                    }
                    // A check that met an outage is no news: the refused request has its own fault.
                    if is_due || is_dead {
                        let failure =
                            if renew { failure.while_trying("renew it") } else { failure };
                        (due, is_failing) = (Some(self.failed(&failure)), true);
                    }
                }
            }
            if token.end() != old_end {
                self.context.board.note_token_end();
            }
        }
    }

    /// Reports a failure, and says when to try again.
    fn failed(&mut self, failure: &Failure) -> Moment {
        let left = self.token.as_ref().and_then(|token| token.end()).map(Moment::left);
        let mut cause = failure.cause.clone();
        if let Some(left) = left.filter(|_| failure.reason != Reason::DeadToken) {
            cause = format!("{cause}; {}", schedule::time_left("the token", left));
        }
        self.report(Some(Fault::new(failure.code(), PLACE, cause)));
        if self.token.is_none() {
            self.context.tokens.current.send_replace(Some(Err(failure.clone())));
        }
        Moment::now() + schedule::pause(self.backoff.next(failure.retry_after), left)
    }

    fn report(&mut self, fault: Option<Fault>) {
        if self.fault != fault {
            let batch = self.context.host.batch();
            match &fault {
                Some(fault) => batch.raise(SubscriptionId::EVERY, fault),
                None => batch.clear(SubscriptionId::EVERY, PLACE),
            }
            batch.commit();
            self.fault = fault;
        }
    }
}
