//! What the rest of the catalog says of an answer that shows little or nothing.

use std::collections::{BTreeMap, HashMap, HashSet};

use liveconf_plugin_support::http::{Client, Method, Request};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::from_str;
use tokio::sync::Mutex;

use super::{Answer, Api, Ask, Failure, Reach};
use crate::query::{Params, Query, SERVERS, What};

/// A list of nodes is not read past this many bytes, to learn that it has any.
const SOME_NODES: usize = 64 << 10;

/// The last list of services, in lower case, by scope. It is locked while asking, since one answer
/// serves all who wait.
pub type Listings = Mutex<HashMap<Params, (Moment, HashSet<String>)>>;

/// The last interruption, and then an index, which an interruption may have set back.
type Moment = (u64, u64);

impl Api {
    /// An instance is hidden from a token that may not read its node, but its service is still
    /// listed. Fails if that is why an answer is `empty`.
    pub(super) async fn check_right_to_nodes(
        &self,
        client: &Client,
        Ask { query, known, .. }: &Ask,
        empty: &Answer,
    ) -> Result<(), Failure> {
        let scope = &query.scope;
        // The list does not say which services Connect can reach.
        let What::Instances(service) = &query.what else {
            return self.check_right_to_any_node(client, scope).await;
        };
        let moment = (known.last_interruption, empty.index.unwrap_or(0));
        if scope.is_imported() || !self.is_listed(client, scope, service, moment).await? {
            return Ok(());
        }
        let unfiltered = Query::new(query.what.clone(), scope).request();
        if !self.answer_aside(client, unfiltered).await?.is_some_and(|all| all.is_empty()) {
            return Ok(());
        }
        // The service may have gone since the list was read.
        self.listings.lock().await.remove(scope);
        if self.is_listed(client, scope, service, moment).await? {
            let cause = "the service has instances, but the token's ACLs hide their nodes";
            return Err(Failure { cause: cause.into(), ..Failure::hidden() });
        }
        Ok(())
    }

    /// Fails if the token may read no node at all, as every cluster has some.
    pub(super) async fn check_right_to_any_node(
        &self,
        client: &Client,
        scope: &Params,
    ) -> Result<(), Failure> {
        if scope.is_imported() || scope.get("partition").is_some() {
            return Ok(());
        }
        let mut request = Query::new(What::Nodes, scope).request();
        request.max_size = Some(SOME_NODES);
        match self.answer_aside(client, request).await? {
            Some(nodes) if nodes.is_empty() => Err(Failure::hidden()),
            _ => Ok(()),
        }
    }

    /// By a list that was read after `moment`.
    async fn is_listed(
        &self,
        client: &Client,
        scope: &Params,
        service: &str,
        moment: Moment,
    ) -> Result<bool, Failure> {
        let mut listings = self.listings.lock().await;
        if listings.get(scope).is_none_or(|(as_of, _)| *as_of < moment) {
            let request = Query::new(What::Services, scope).request();
            let Some(answer) = self.answer_aside(client, request).await? else { return Ok(false) };
            let names = service_names(&answer).map(|name| name.to_lowercase()).collect();
            let as_of = moment.max((moment.0, answer.index.unwrap_or(0)));
            listings.insert(scope.clone(), (as_of, names));
        }
        Ok(listings[scope].1.contains(&service.to_lowercase()))
    }

    /// Whether a list has lost all but the servers, which even a new cluster has. It is taken to
    /// have had more if nothing is `held`.
    pub(super) async fn is_down_to_servers(
        &self,
        client: &Client,
        query: &Query,
        held: &[String],
        answer: &Answer,
    ) -> Result<bool, Failure> {
        let (listed, own): (Vec<String>, HashSet<String>) = if query.what == What::Nodes {
            let path = format!("/v1/catalog/service/{SERVERS}");
            let request = query.scope.request(Method::GET, &path);
            let servers = self.answer_aside(client, request).await?.unwrap_or_default();
            (node_names(answer).collect(), node_names(&servers).collect())
        } else {
            (service_names(answer).collect(), [SERVERS.into()].into())
        };
        let are_own = |all: &[String]| !all.is_empty() && all.iter().all(|it| own.contains(it));
        Ok(are_own(&listed) && !are_own(held))
    }

    /// None if only this request has failed, which says nothing against the answer in question.
    async fn answer_aside(
        &self,
        client: &Client,
        request: Request,
    ) -> Result<Option<Answer>, Failure> {
        let reply = self.send(client, request.param("stale", "")).await;
        match reply.and_then(|reply| Answer::new(&What::Nodes, reply)) {
            Err(failure) if failure.reach == Reach::Query => Ok(None),
            answer => answer.map(Some),
        }
    }
}

fn service_names(answer: &Answer) -> impl Iterator<Item = String> {
    from_str::<BTreeMap<String, IgnoredAny>>(&answer.body).unwrap_or_default().into_keys()
}

fn node_names(answer: &Answer) -> impl Iterator<Item = String> {
    #[derive(Deserialize)]
    struct OnNode {
        #[serde(rename = "Node")]
        node: String,
    }

    from_str::<Vec<OnNode>>(&answer.body).unwrap_or_default().into_iter().map(|it| it.node)
}
