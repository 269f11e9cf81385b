//! Which kinds the cluster serves.

mod documents;
mod resolve;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use http::StatusCode;
use http::header::{ACCEPT, ETAG, IF_NONE_MATCH};
pub use resolve::{Resolution, resolve};
use tokio::sync::Mutex;

use self::documents::{Index, parse_index, parse_resources};
use crate::api::{Api, Failure, QUICK_ANSWER};

/// Asks for everything in one answer, or else for the list of groups.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
    application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// Subscriptions that ask within this time of each other share one answer.
const FRESH: Duration = Duration::from_millis(500);

const PARALLEL_REQUESTS: usize = 16;

/// One version of one API group. A group's preferred version comes before its others.
#[derive(Clone)]
pub struct GroupVersion {
    /// Empty for the core group.
    pub group: String,
    pub version: String,
    /// Whether its server is failing, so that `kinds` may lack some.
    pub stale: bool,
    pub kinds: Vec<Kind>,
}

#[derive(Clone)]
pub struct Kind {
    pub name: String,
    pub plural: String,
    pub singular: String,
    pub short_names: Vec<String>,
    pub namespaced: bool,
    pub watchable: bool,
}

impl GroupVersion {
    pub fn api_version(&self) -> String {
        if self.group.is_empty() {
            self.version.clone()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }

    pub fn path(&self) -> String {
        format!("/{}/{}", if self.group.is_empty() { "api" } else { "apis" }, self.api_version())
    }

    /// The group as a selector names it.
    pub fn group_name(&self) -> &str {
        if self.group.is_empty() { "core" } else { &self.group }
    }
}

type Answer = Result<Arc<[GroupVersion]>, Failure>;

#[derive(Default)]
pub struct Discovery(Mutex<Cache>);

#[derive(Default)]
struct Cache {
    latest: Option<(Instant, Answer)>,
    core: Tagged,
    named: Tagged,
}

/// An answer with its ETag, which makes asking again nearly free.
#[derive(Default)]
struct Tagged {
    etag: Option<String>,
    groups: Vec<GroupVersion>,
}

impl Discovery {
    pub async fn groups(&self, api: &Api) -> Answer {
        let cache = &mut *self.0.lock().await;
        if let Some((_, answer)) = cache.latest.as_ref().filter(|(at, _)| at.elapsed() < FRESH) {
            return answer.clone();
        }
        let answer = async {
            cache.core.refresh(api, "/api").await?;
            cache.named.refresh(api, "/apis").await?;
            Ok(cache.core.groups.iter().chain(&cache.named.groups).cloned().collect())
        };
        let answer = answer.await;
        cache.latest.insert((Instant::now(), answer)).1.clone()
    }
}

impl Tagged {
    async fn refresh(&mut self, api: &Api, path: &str) -> Result<(), Failure> {
        let mut headers = vec![(ACCEPT, AGGREGATED)];
        headers.extend(self.etag.as_deref().map(|etag| (IF_NONE_MATCH, etag)));
        let response = api.get(path, &headers, QUICK_ANSWER).await?;
        if response.status == StatusCode::NOT_MODIFIED {
            return Ok(());
        }
        let etag = response.headers.get(ETAG).and_then(|etag| etag.to_str().ok()).map(String::from);
        *self = match parse_index(response.text(&mut Vec::new()).await?)? {
            Index::Whole(groups) => Self { etag, groups },
            Index::Names(groups) => {
                let filled =
                    stream::iter(groups).map(|group| fill(api, group)).buffered(PARALLEL_REQUESTS);
                Self { etag: None, groups: filled.collect().await }
            }
        };
        Ok(())
    }
}

/// One broken group must not hide the others, so its failure only marks it stale.
async fn fill(api: &Api, group: GroupVersion) -> GroupVersion {
    let kinds = async {
        let response = api.get(&group.path(), &[], QUICK_ANSWER / 2).await?;
        parse_resources(response.text(&mut Vec::new()).await?)
    };
    let kinds = kinds.await;
    GroupVersion { stale: kinds.is_err(), kinds: kinds.unwrap_or_default(), ..group }
}
