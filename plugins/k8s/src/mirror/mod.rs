//! One subscription: discover its kind, list it, watch it, and start again when that is the only
//! way to be right. The store keeps the last good data throughout, and works out the differences.

mod alarms;
mod events;
mod list;
mod object;
mod target;
mod watch;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use http::StatusCode;
use liveconf_core::backend::Subscription;
use liveconf_core::{Fault, FaultCode, Selector, SubscriptionId};
use liveconf_plugin_support::{Backoff, jitter};

use self::alarms::{Alarms, cannot};
use self::target::Target;
use crate::Cluster;
use crate::api::QUICK_ANSWER;
use crate::discovery::{Resolution, resolve};

/// The limit is low enough to find a restarted server within ten seconds.
const RETRIES: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(4));

/// Lists are costly, so those that keep being needed are spaced further apart.
const RELISTS: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(30));

/// A watch that lasted this long ends a run of relists.
const STEADY: Duration = Duration::from_secs(10);

/// How often discovery is asked for a kind that it lacks.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(4);

/// How many times in a row a ready server must lack a kind before its objects count as deleted.
const ABSENCES_TO_DELETE: u32 = 2;

pub struct Mirror {
    cluster: Arc<Cluster>,
    id: SubscriptionId,
    selector: Selector,
    alarms: Alarms,
    /// Until the server proves unable to.
    streams_lists: AtomicBool,
}

impl Mirror {
    pub fn new(cluster: Arc<Cluster>, Subscription { id, selector }: Subscription) -> Self {
        Self {
            alarms: Alarms::new(cluster.host, id),
            cluster,
            id,
            selector,
            streams_lists: true.into(),
        }
    }

    pub async fn run(mut self) {
        if self.selector.kind.is_empty() {
            let cause =
                "a cluster has too many kinds to mirror them all; name the ones that you need";
            return self.alarms.raise(&Fault::new(FaultCode::Invalid, "k8s", cause));
        }
        let (mut retries, mut relists, mut has_listed) = (RETRIES, RELISTS, false);
        loop {
            let target = self.discover(has_listed).await;
            let versions = match self.list(&target).await {
                Ok(versions) => versions,
                Err((scope, failure)) => {
                    // An expired page, or a kind that has just gone, is routine the first time.
                    let routine =
                        failure.is_version_lost() || failure.code() == Some(StatusCode::NOT_FOUND);
                    if !routine || retries.failures() > 0 {
                        self.alarms.raise_only(&cannot("list", &scope.resource, &failure));
                    }
                    retries.pause(failure.retry_after()).await;
                    continue;
                }
            };
            if self.cluster.settings.once || versions.is_empty() {
                return;
            }
            has_listed = true;
            retries.reset();

            let started = Instant::now();
            let watches = target
                .scopes
                .iter()
                .zip(versions)
                .map(|(scope, version)| self.follow(&target, scope, version));
            watches.collect::<FuturesUnordered<_>>().next().await;
            if started.elapsed() > STEADY {
                relists.reset();
            } else if relists.failures() > 1 {
                let cause = "cannot watch: each watch ends at once, so only lists bring changes";
                self.alarms.raise_only(&Fault::new(
                    FaultCode::Unavailable,
                    &self.selector.kind,
                    cause,
                ));
            }
            relists.pause(None).await;
        }
    }

    /// Waits until the cluster serves the kind.
    async fn discover(&mut self, has_listed: bool) -> Target {
        let cluster = self.cluster.clone();
        let (mut retries, mut absences) = (RETRIES, 0);
        loop {
            let groups = match cluster.discovery.groups(&cluster.api).await {
                Ok(groups) => groups,
                Err(failure) => {
                    absences = 0;
                    self.alarms.raise_only(&cannot("discover", &self.selector.kind, &failure));
                    retries.pause(failure.retry_after()).await;
                    continue;
                }
            };
            let resolution = resolve(&groups, &self.selector);
            if let Resolution::Found(group, kind) = resolution {
                // A kind of the same name that appears in another group later is not ours.
                self.selector.group = group.group_name().into();
                cluster.host.name_kind(self.id, &kind.name);
                return Target::new(group, kind, &self.selector, &cluster.settings);
            }

            // A server that is starting leaves out kinds that it has not loaded yet.
            let is_absent = matches!(resolution, Resolution::Absent);
            let may_yet_load = is_absent
                || matches!(resolution, Resolution::Unknown(_) | Resolution::OtherVersions(_));
            let fault = if may_yet_load && !self.server_is_ready().await {
                absences = 0;
                Fault::new(
                    FaultCode::Unavailable,
                    &self.selector.kind,
                    "cannot discover: the server is not ready",
                )
            } else {
                absences = if is_absent { absences + 1 } else { 0 };
                self.explain(&resolution)
            };
            if has_listed && absences == ABSENCES_TO_DELETE {
                // Deleting a CRD deletes its objects, whether or not we were there to see it.
                let batch = cluster.host.batch();
                batch.replace(self.id);
                batch.commit();
            }
            self.alarms.raise_only(&fault);
            tokio::time::sleep(jitter(DISCOVERY_INTERVAL)).await;
        }
    }

    /// Some proxies and policies refuse the question, which is no sign that the server is starting.
    async fn server_is_ready(&self) -> bool {
        match self.cluster.api.get("/readyz", &[], QUICK_ANSWER).await {
            Ok(response) => response.text(&mut Vec::new()).await.is_ok(),
            Err(failure) => {
                matches!(failure.code(), Some(StatusCode::FORBIDDEN | StatusCode::NOT_FOUND))
            }
        }
    }

    fn explain(&self, resolution: &Resolution) -> Fault {
        let Selector { kind, group, .. } = &self.selector;
        let (code, cause) = match resolution {
            Resolution::Ambiguous(all) => (
                FaultCode::Invalid,
                format!("it is in several API groups; name one of {}", all.join(", ")),
            ),
            Resolution::Unwatchable => {
                (FaultCode::Invalid, "it cannot be listed and watched".into())
            }
            Resolution::OtherVersions(served) => {
                (FaultCode::Absent, format!("it is served only as {}", served.join(", ")))
            }
            Resolution::Unknown(failing) => {
                // With no group to go by, any broken API would hold back every missing kind.
                let named = !group.is_empty() || kind.contains('.');
                let code = if named { FaultCode::Unavailable } else { FaultCode::Absent };
                (
                    code,
                    format!(
                        "it was not found, but discovery is failing for {}",
                        failing.join(", ")
                    ),
                )
            }
            _ if group.is_empty() => (FaultCode::Absent, "the cluster has no such kind".into()),
            _ => (FaultCode::Absent, format!("the cluster has no such kind in the group {group}")),
        };
        Fault::new(code, kind, cause)
    }
}
