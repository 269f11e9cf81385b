//! Follows one scope from a version, across as many connections as it takes.

use std::time::{Duration, Instant};

use http::StatusCode;
use liveconf_core::backend::Level;
use liveconf_plugin_support::jitter;
use tokio::time::timeout;

use super::alarms::cannot;
use super::events::{Event, Events};
use super::target::{Scope, Target};
use super::{Mirror, RETRIES};
use crate::api::{Failure, QUICK_ANSWER};

/// A watch that has stayed open this long is working, even if it has had nothing to say.
const ESTABLISHED: Duration = Duration::from_secs(1);

/// How long past its timeout a watch may stay silent before it counts as dead.
const LATENESS: Duration = Duration::from_secs(5);

/// No restore from a backup is quicker than this.
const BRIEF: Duration = Duration::from_secs(5);

/// After a longer break, or one longer than a watch, a restored server could have passed our version.
const LONGEST_RESUMED: Duration = Duration::from_secs(30);

/// After this many watches in a row that were accepted and came to nothing, a new list is made.
const MAX_DUDS: u32 = 3;

/// How far a scope has been followed.
struct Progress {
    version: String,
    /// After a break, the server may have been restored from a backup that is older than our
    /// version. It would then accept a watch, and skip every change up to that version.
    doubtful: bool,
    /// When the server last accepted a watch, or sent anything on one.
    heard: Instant,
    /// Whether the latest watch was accepted, and whether it then proved to be working.
    accepted: bool,
    established: bool,
}

impl Mirror {
    /// Returns when only a new list can make the data right, and says whether any watch worked.
    pub(super) async fn follow(&self, target: &Target, scope: &Scope, version: String) -> bool {
        let mut progress = Progress {
            version,
            doubtful: false,
            heard: Instant::now(),
            accepted: false,
            established: false,
        };
        let (mut backoff, mut duds, mut worked) = (RETRIES, 0, false);
        loop {
            let outcome = self.watch(target, scope, &mut progress).await;
            if progress.established {
                backoff.reset();
                (duds, worked) = (0, true);
            } else if progress.accepted {
                duds += 1;
            }
            let Err(failure) = outcome else { continue };
            if failure.is_version_lost()
                || failure.code() == Some(StatusCode::NOT_FOUND)
                || duds >= MAX_DUDS
            {
                return worked;
            }
            // One broken connection is routine. It is a fault when the next attempt fails too.
            let refused = failure.code().is_some();
            if (refused && !failure.is_routine()) || backoff.failures() > 0 {
                self.alarms.raise(&cannot("watch", &scope.resource, &failure));
            }
            // A load balancer turns a break into a 5xx.
            let broken = failure.code().is_none_or(|code| code.is_server_error());
            let brief = backoff.failures() == 0 && progress.heard.elapsed() < BRIEF;
            progress.doubtful |= broken && !brief;
            if !refused {
                self.cluster.api.reconnect().await;
            }
            backoff.pause(failure.retry_after()).await;
        }
    }

    /// One request, until the server ends it.
    async fn watch(
        &self,
        target: &Target,
        scope: &Scope,
        progress: &mut Progress,
    ) -> Result<(), Failure> {
        (progress.accepted, progress.established) = (false, false);
        if progress.doubtful {
            self.confirm_version(scope, progress).await?;
            progress.doubtful = false;
        }
        let seconds = jitter(self.cluster.settings.watch_timeout).as_secs() + 1;
        let url = scope.url(&[
            ("watch", "true"),
            ("resourceVersion", &progress.version),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &seconds.to_string()),
        ]);
        let mut stream = Events::new(self.cluster.api.get(&url, &[], QUICK_ANSWER).await?);
        (progress.accepted, progress.heard) = (true, Instant::now());

        let end = Instant::now() + Duration::from_secs(seconds);
        loop {
            let next = stream.next(end.saturating_duration_since(Instant::now()) + LATENESS);
            let next = if progress.established {
                Ok(next.await)
            } else {
                timeout(ESTABLISHED, next).await
            };
            match next {
                Ok(events) => match events? {
                    Some(events) => self.apply(target, scope, events, progress)?,
                    None => break,
                },
                Err(_still_open) => progress.established = true,
            }
            if progress.established {
                self.alarms.clear(&scope.resource);
            }
        }
        if !progress.established {
            return Err(Failure::Connection("the server ended the watch at once".into()));
        }
        Ok(())
    }

    /// Events that arrive together are one revision. Those before a bad one still count.
    fn apply<'a>(
        &self,
        target: &Target,
        scope: &Scope,
        mut events: impl Iterator<Item = Result<Event<'a>, Failure>>,
        progress: &mut Progress,
    ) -> Result<(), Failure> {
        progress.heard = Instant::now();
        let batch = self.cluster.host.batch();
        let outcome = events.try_for_each(|event| {
            let event = event?;
            match &event {
                Event::Put(object) => {
                    self.holdings.note(scope, object.key(target), true);
                    batch.put(self.id, &object.item(target));
                }
                Event::Delete(object) => {
                    self.holdings.note(scope, object.key(target), false);
                    batch.remove(self.id, object.key(target));
                }
                Event::Bookmark(_) => {}
            }
            // A bookmark can repeat our own version, which is no progress.
            progress.established |= event.object().version != progress.version;
            progress.version.replace_range(.., &event.object().version);
            Ok(())
        });
        batch.commit();
        outcome
    }

    /// Fails as a lost version if ours may not be of the server's history: if it lies in its future,
    /// or if there was time to write as far again. Versions that are not numbers, as an aggregated
    /// API's may be, have no order.
    async fn confirm_version(&self, scope: &Scope, progress: &Progress) -> Result<(), Failure> {
        let newest = self.newest_version(scope).await?.parse::<u128>();
        let has_gone_back =
            matches!((newest, progress.version.parse()), (Ok(newest), Ok(ours)) if newest < ours);
        if has_gone_back {
            let cause = "the cluster's version has gone back, so its etcd was restored or lost";
            self.cluster.host.log(Level::Warn, format_args!("{}: {cause}", self.selector.kind));
        }
        let longest = LONGEST_RESUMED.min(self.cluster.settings.watch_timeout);
        if has_gone_back || progress.heard.elapsed() > longest {
            return Err(Failure::refused(
                Some(StatusCode::GONE),
                None,
                "it may have been restored",
            ));
        }
        Ok(())
    }
}
