//! One subscription: discover its kind, list it, watch it, and start again when that is the only
//! way to be right. The store keeps the last good data throughout, and works out the differences.

mod alarms;
mod events;
mod holdings;
mod list;
mod object;
mod target;
mod watch;

use std::future::ready;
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
use self::holdings::Holdings;
use self::target::{Scope, Target};
use crate::Cluster;
use crate::api::QUICK_ANSWER;
use crate::discovery::{Resolution, resolve};

/// The limit is low enough to find a restarted server within ten seconds.
const RETRIES: Backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(4));

/// Lists are costly, so those that keep being needed are spaced further apart.
const RELISTS: Backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(30));

/// A kind that was served for this long ends a run of rediscoveries.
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
    holdings: Holdings,
    /// Of the kind that the store may hold objects of.
    definition: Option<Definition>,
}

struct Definition {
    /// The name that its CRD has, if it has one.
    crd: String,
    namespaced: bool,
}

impl Mirror {
    pub fn new(cluster: Arc<Cluster>, Subscription { id, selector }: Subscription) -> Self {
        Self {
            alarms: Alarms::new(cluster.host, id),
            cluster,
            id,
            selector,
            streams_lists: true.into(),
            holdings: Holdings::default(),
            definition: None,
        }
    }

    pub async fn run(mut self) {
        if self.selector.kind.is_empty() {
            let cause =
                "a cluster has too many kinds to mirror them all; name the ones that you need";
            return self.alarms.raise(&Fault::new(FaultCode::Invalid, "k8s", cause));
        }
        let mut retries = RETRIES;
        loop {
            let target = self.discover().await;
            if target.scopes.is_empty() {
                let batch = self.cluster.host.batch();
                self.alarms.clear_all(&batch);
                batch.synced(self.id);
                return batch.commit();
            }
            // Each scope is on its own, so that a namespace which is closed to us stops no other.
            let started = Instant::now();
            let scopes = target.scopes.iter().map(|scope| self.keep_up(&target, scope));
            let mut endings = scopes.collect::<FuturesUnordered<_>>().filter_map(ready);
            let Some(not_found) = endings.next().await else { return };
            drop(endings);
            if started.elapsed() > STEADY {
                retries.reset();
            }
            // Discovery can trail a deleted CRD by a moment.
            if retries.failures() > 1 {
                self.alarms.raise_only(&not_found);
            }
            retries.pause(None).await;
        }
    }

    /// Lists and watches one scope until its URL is gone, which is the fault that it gives, or
    /// until the host has all that it wants.
    async fn keep_up(&self, target: &Target, scope: &Scope) -> Option<Fault> {
        let (mut retries, mut relists) = (RETRIES, RELISTS);
        loop {
            let version = match self.list(target, scope).await {
                Ok(version) => version,
                Err(failure) => {
                    let fault = cannot("list", &scope.resource, &failure);
                    if failure.code() == Some(StatusCode::NOT_FOUND) {
                        return Some(fault);
                    } else if !failure.is_routine() || retries.failures() > 0 {
                        self.alarms.raise_in_place_of(&self.selector.kind, &fault);
                    }
                    retries.pause(failure.retry_after()).await;
                    continue;
                }
            };
            if self.cluster.settings.once {
                return None;
            }
            retries.reset();
            if self.follow(target, scope, version).await {
                relists.reset();
            } else if relists.failures() > 1 {
                let cause = "cannot watch: each watch ends at once, so only lists bring changes";
                self.alarms.raise(&Fault::new(FaultCode::Unavailable, &scope.resource, cause));
            }
            relists.pause(None).await;
        }
    }

    /// Waits until the cluster serves the kind.
    async fn discover(&mut self) -> Target {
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
                let crd = format!("{}.{}", kind.plural, group.group);
                let earlier =
                    self.definition.replace(Definition { crd, namespaced: kind.namespaced });
                if earlier.is_some_and(|earlier| earlier.namespaced != kind.namespaced) {
                    self.holdings.empty(&cluster.host, self.id);
                }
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
            // Deleting a CRD deletes its objects, whether or not we were there to see it.
            if absences >= ABSENCES_TO_DELETE && self.definition_is_gone().await {
                self.definition = None;
                self.holdings.empty(&cluster.host, self.id);
            }
            self.alarms.raise_only(&fault);
            tokio::time::sleep(jitter(DISCOVERY_INTERVAL)).await;
        }
    }

    /// A CRD that serves no version is missing from discovery too, but its objects remain.
    /// Without the right to look, discovery has the last word.
    async fn definition_is_gone(&self) -> bool {
        let Some(Definition { crd, .. }) = &self.definition else { return false };
        let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{crd}");
        let refusal = self.cluster.api.get(&path, &[], QUICK_ANSWER).await.err();
        matches!(
            refusal.and_then(|failure| failure.code()),
            Some(StatusCode::NOT_FOUND | StatusCode::FORBIDDEN)
        )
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
