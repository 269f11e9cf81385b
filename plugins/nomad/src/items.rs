//! From Nomad's JSON to resources.

use std::time::{Duration, SystemTime};

use futures_util::{StreamExt, TryStreamExt, stream};
use liveconf_core::backend::Batch;
use liveconf_core::{Item, SubscriptionId};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::api::{Api, Page};
use crate::failure::Failure;
use crate::query::{Query, Scope, What};

/// A resource, apart from its kind.
pub struct Entry {
    pub namespace: String,
    pub name: String,
    body: String,
    revision: Option<u64>,
    created: Option<SystemTime>,
    /// A variable's, if it came with its items.
    pub version: Option<Version>,
}

/// Tells one write of a variable from another, even on a server that has started afresh.
pub type Version = (u64, u64);

/// What a listing says of a variable. A lock's id is a secret, and is left out.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Metadata {
    pub namespace: String,
    pub path: String,
    create_index: u64,
    modify_index: u64,
    create_time: u64,
    modify_time: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Namespace {
    namespace: String,
    services: Option<Vec<Service>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Service {
    service_name: String,
    tags: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Instance {
    #[serde(rename = "ID")]
    id: String,
    namespace: Option<String>,
    modify_index: Option<u64>,
}

impl Metadata {
    pub fn version(&self) -> Version {
        (self.modify_index, self.modify_time)
    }

    fn entry(self, spec: &str) -> Entry {
        let created = SystemTime::UNIX_EPOCH.checked_add(Duration::from_nanos(self.create_time));
        let revision = Some(self.modify_index);
        Entry { revision, created, ..Entry::new(self.namespace, self.path, spec) }
    }
}

impl Entry {
    fn new(namespace: String, name: String, spec: &str) -> Self {
        let body = format!(r#"{{"spec":{spec}}}"#);
        Self { namespace, name, body, revision: None, created: None, version: None }
    }

    /// The variable at `path`, from the reply to a read of it.
    pub fn variable(path: &str, body: &[u8]) -> Result<Self, Failure> {
        let spec = serde_json::from_slice::<&RawValue>(body)?.get();
        let metadata: Metadata = serde_json::from_str(spec)?;
        // The store would drop it, which looks like a deletion.
        if metadata.path != path {
            return Err(Failure::unexpected("the reply is about another variable"));
        }
        Ok(Self { version: Some(metadata.version()), ..metadata.entry(spec) })
    }

    pub fn put(&self, batch: &Batch, id: SubscriptionId, kind: &str) {
        let Self { namespace, name, body, created, .. } = self;
        let revision = &self.revision.map(|index| index.to_string()).unwrap_or_default();
        let (created, sensitive) = (*created, self.version.is_some());
        batch.put(
            id,
            &Item { kind, namespace, name, body, revision, created, sensitive, ..Item::default() },
        );
    }
}

/// All that a query finds, given the first `page` of its reply. Listed variables come without items.
pub async fn entries(api: &Api, query: &Query, page: Page) -> Result<Vec<Entry>, Failure> {
    let (request, scope, index) = (query.request(&api.settings), &query.scope, page.index);
    match &query.what {
        What::Variable(path) => page.body.iter().map(|body| Entry::variable(path, body)).collect(),
        What::Variables(_) | What::Metadata(_) => {
            let listed = api.list::<Metadata>(&request, page).await?.into_iter();
            listed.map(|it| Ok(serde_json::to_string(&it).map(|spec| it.entry(&spec))?)).collect()
        }
        What::Services => Ok(services(api.list(&request, page).await?)),
        What::Instances { service, .. } => {
            instances(scope, service, api.list(&request, page).await?)
        }
        What::AllInstances(prefix) => {
            let mut catalog = services(api.list(&request, page).await?);
            catalog.retain(|service| {
                let start = format!("{}/", service.name);
                start.starts_with(prefix) || prefix.starts_with(&start)
            });
            let reads = stream::iter(catalog).map(|service| async move {
                let scope = scope.within(&service.namespace);
                let request = scope.instances(&service.name);
                let page = api.get(request.clone()).await?.not_before(index)?;
                instances(&scope, &service.name, api.list(&request, page).await?)
            });
            reads.buffered(api.settings.readers()).try_concat().await
        }
    }
}

/// Nomad gives services and their tags in no fixed order.
fn services(catalog: Vec<Namespace>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for Namespace { namespace, services } in catalog {
        for Service { service_name, tags } in services.unwrap_or_default() {
            let mut tags = tags.unwrap_or_default();
            tags.sort();
            let spec = json!({"ServiceName": service_name, "Tags": tags}).to_string();
            entries.push(Entry::new(namespace.clone(), service_name, &spec));
        }
    }
    entries
}

fn instances(scope: &Scope, service: &str, all: Vec<Box<RawValue>>) -> Result<Vec<Entry>, Failure> {
    let entry = |spec: Box<RawValue>| {
        let Instance { id, namespace, modify_index } = serde_json::from_str(spec.get())?;
        let namespace = namespace.unwrap_or_else(|| scope.namespace.clone());
        let entry = Entry::new(namespace, format!("{service}/{id}"), spec.get());
        Ok(Entry { revision: modify_index, ..entry })
    };
    all.into_iter().map(entry).collect()
}
