//! The token that requests carry.

mod file;
mod keeper;
mod life;
mod source;

use std::sync::Arc;

pub use keeper::keep;
use liveconf_plugin_support::http::HeaderValue;
use parking_lot::Mutex;
pub use source::{Login, Source, Text, header};
use tokio::sync::{Notify, watch};

use crate::Context;
use crate::api::{Answer, Call, Failure, Reason};
use crate::clock::Moment;

#[derive(Default)]
pub struct Token {
    /// None for a proxy that adds its own.
    header: Option<HeaderValue>,
    /// When it ends, if that is known. Its leases end with it.
    end: Mutex<Option<Moment>>,
}

impl Token {
    pub fn end(&self) -> Option<Moment> {
        *self.end.lock()
    }
}

#[derive(Default)]
pub struct Tokens {
    /// None until the first attempt to get one is over.
    current: watch::Sender<Option<Result<Arc<Token>, Failure>>>,
    /// Rings when a request is refused, which may be the token's fault.
    doubted: Notify,
}

impl Tokens {
    pub async fn current(&self) -> Result<Arc<Token>, Failure> {
        let mut watcher = self.current.subscribe();
        let current = watcher.wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
        current.expect("the sender is borrowed, so it cannot close")
    }

    /// Waits until there is a token other than `known`.
    pub async fn changed_from(&self, known: Option<&Arc<Token>>) {
        let mut watcher = self.current.subscribe();
        loop {
            let current = watcher.borrow_and_update().clone();
            if matches!(&current, Some(Ok(token)) if known.is_none_or(|known| !Arc::ptr_eq(known, token)))
            {
                return;
            }
            let _ = watcher.changed().await;
        }
    }
}

impl Context {
    /// Makes a call with our own token, and has the token checked if it is refused.
    pub async fn call(&self, call: &Call<'_>, token: &Token) -> Result<Answer, Failure> {
        let mut outcome = self.send(call, token.header.as_ref()).await;
        if let Err(Failure { reason: Reason::Forbidden | Reason::DeadToken, cause, .. }) =
            &mut outcome
        {
            self.tokens.doubted.notify_one();
            if token.header.is_none() {
                *cause = format!("{cause}; no token was given");
            }
        }
        outcome
    }
}
