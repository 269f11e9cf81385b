//! An answer that has turned empty, or whose index went back: is it true?

use std::sync::atomic::Ordering::Relaxed;

use liveconf_core::FaultCode;
use liveconf_plugin_support::http::{Client, Method, Request};

use super::{Answer, Api, Ask, Failure};
use crate::query::{Family, Query, SERVERS, What};

/// Makes a prefix with nothing under it, whose index is that of all keys.
const UNUSED_SUFFIX: &str = "~liveconf-index";

impl Api {
    pub(super) async fn settle_doubts(
        &self,
        client: &Client,
        ask: &Ask,
        answer: Answer,
    ) -> Result<Answer, Failure> {
        let Ask { query, known, .. } = ask;
        let sample = known.sample.as_deref().filter(|_| answer.is_empty());
        let went_back = known.is_ahead_of(&answer);
        let is_low = answer.index.is_some_and(|index| index < known.floor);
        let suspect = went_back || (sample.is_some() && known.interrupted && is_low);

        let mut present_index = None;
        match (&query.what, sample) {
            (What::Tree(_), Some(key)) => match self.read_key(client, query, key).await? {
                // A right or the key has come back since, so the tree must be read again.
                Some(found) if !found.is_empty() && !suspect => return Ok(answer),
                found => present_index = found.and_then(index_if_absent),
            },
            (What::Key(_), Some(key)) if suspect => {
                present_index = self.read_key(client, query, key).await?.and_then(index_if_absent);
            }
            (What::Instances(service) | What::ConnectInstances(service), Some(_)) => {
                self.check_right_to_service(client, query, service).await?;
                self.check_right_to_nodes(client, ask, &answer).await?;
            }
            _ => {}
        }
        if suspect && present_index.is_none() {
            present_index = self.family_index(client, query).await?;
        }
        // One query's index may fall, as when a parent tree is deleted. Its tables' never does.
        let state_lost = suspect
            && match present_index {
                Some(index) => index < known.floor,
                None => went_back && (known.interrupted || query.what.family() != Family::Other),
            };
        Ok(Answer { state_lost, confirmed: sample.is_some(), ..answer })
    }

    /// Consul never tells a request with no token that ACLs hid something, nor any before 1.11.
    /// Gives whether to read again, as a right that was lacking may have come since the answer.
    pub(super) async fn check_first_emptiness(
        &self,
        client: &Client,
        ask: &Ask,
        answer: &Answer,
    ) -> Result<bool, Failure> {
        let query = &*ask.query;
        let checked = match &query.what {
            What::Instances(service) | What::ConnectInstances(service) => {
                match self.check_right_to_service(client, query, service).await {
                    Ok(()) => self.check_right_to_nodes(client, ask, answer).await,
                    refused => refused,
                }
            }
            What::Tree(prefix) => self.check_right_to_tree(client, query, prefix).await,
            // Every catalog lists the servers, and their nodes.
            What::Services => self.check_right_to_service(client, query, SERVERS).await,
            What::Nodes if query.scope.get("partition").is_none() => Err(Failure::hidden()),
            What::NodeServices(_) => self.check_right_to_any_node(client, &query.scope).await,
            _ => return Ok(false),
        };
        let is_denied = checked.as_ref().is_err_and(|failure| failure.code == FaultCode::Denied);
        let has_lacked_right = self.has_lacked_right.fetch_or(is_denied, Relaxed);
        checked.map(|()| has_lacked_right)
    }

    /// A prefix read hides what is denied, but a key read is refused outright. None if the name
    /// cannot be asked for.
    async fn read_key(
        &self,
        client: &Client,
        query: &Query,
        key: &str,
    ) -> Result<Option<Answer>, Failure> {
        let key = Query::new(What::Key(key.into()), &query.scope);
        if key.what.check_name().is_err() {
            return Ok(None);
        }
        Answer::new(&key.what, self.send(client, key.request()).await?).map(Some)
    }

    /// A token with rights only deeper down is refused too, as it would be by Consul's flag once
    /// there is any key that it cannot see.
    async fn check_right_to_tree(
        &self,
        client: &Client,
        query: &Query,
        prefix: &str,
    ) -> Result<(), Failure> {
        let is_folder = prefix.is_empty() || prefix.ends_with('/');
        match self.read_key(client, query, &format!("{prefix}{UNUSED_SUFFIX}")).await {
            // `app` is often read under a rule for `app/`.
            Err(failure) if failure.code == FaultCode::Denied && !is_folder => {
                self.read_key(client, query, &format!("{prefix}/{UNUSED_SUFFIX}")).await.map(drop)
            }
            checked => checked.map(drop),
        }
    }

    /// The health endpoints hide a denied service, but the agent's own refuses it.
    async fn check_right_to_service(
        &self,
        client: &Client,
        query: &Query,
        service: &str,
    ) -> Result<(), Failure> {
        let is_local = |(name, value)| name == "dc" && self.settings.scope.get(name) == Some(value);
        if !query.scope.iter().all(is_local) {
            return Ok(());
        }
        let path = format!("/v1/agent/health/service/name/{service}");
        let failure = Failure::of(&self.send(client, Request::new(Method::GET, &path)).await?);
        if failure.code == FaultCode::Denied { Err(failure) } else { Ok(()) }
    }

    /// The index of the last write to the query's tables, as the leader has it, if it will say.
    async fn family_index(&self, client: &Client, query: &Query) -> Result<Option<u64>, Failure> {
        let paths = match &query.what {
            What::Key(name) | What::Tree(name) | What::KeyNames(name) => {
                let path = format!("/v1/kv/{name}{UNUSED_SUFFIX}");
                vec![query.scope.request(Method::GET, &path).param("keys", "")]
            }
            what if what.family() == Family::Catalog && !query.scope.is_imported() => {
                ["/v1/catalog/services", "/v1/catalog/nodes", "/v1/health/state/warning"]
                    .map(|path| query.scope.request(Method::GET, path))
                    .into()
            }
            _ => Vec::new(),
        };
        let mut highest = None;
        for request in paths {
            match Answer::new(&query.what, self.send(client, request).await?) {
                Ok(answer) => highest = highest.max(answer.index),
                Err(failure) if failure.code == FaultCode::Unavailable => return Err(failure),
                Err(_) => return Ok(None),
            }
        }
        Ok(highest)
    }
}

/// A missing key has the index of all keys.
fn index_if_absent(key: Answer) -> Option<u64> {
    key.index.filter(|_| key.is_empty())
}
