//! Reads everything in a scope into a batch, and gives the version to watch from.

use std::sync::atomic::Ordering;

use liveconf_core::backend::Level;
use liveconf_core::json;
use serde::Deserialize;

use super::Mirror;
use super::events::{Event, Events};
use super::holdings::Listed;
use super::object::Object;
use super::target::{Scope, Target};
use crate::api::{Failure, QUICK_ANSWER, SLOW_ANSWER};

const PAGE_SIZE: &str = "500";

/// Ends a busy watch from a server that ignores the request for a list.
const STREAM_SECONDS: &str = "60";

#[derive(Deserialize)]
struct Page<'a> {
    metadata: PageMetadata,
    /// Null when there are none, but never left out: some other answer must not read as empty.
    #[serde(borrow, deserialize_with = "Option::deserialize")]
    items: Option<Vec<Object<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageMetadata {
    resource_version: String,
    r#continue: Option<String>,
}

impl Mirror {
    /// Replaces the scope's objects in one revision, or not at all.
    pub(super) async fn list(&self, target: &Target, scope: &Scope) -> Result<String, Failure> {
        if !self.cluster.settings.once && self.streams_lists.load(Ordering::Relaxed) {
            match self.list_as(true, target, scope).await {
                Err(failure) if self.calls_for_pages(&failure) => {}
                outcome => return outcome,
            }
        }
        self.list_as(false, target, scope).await
    }

    /// Whether a paged list may work where a streaming one failed.
    fn calls_for_pages(&self, failure: &Failure) -> bool {
        match (failure, failure.code().map(|code| code.as_u16())) {
            (Failure::Credentials(_), _) | (_, Some(401 | 404 | 429 | 503)) => false,
            // The feature is off, or the server's etcd is too old for it.
            (Failure::Malformed(_), _) | (_, Some(400 | 422 | 500)) => {
                self.cluster.host.log(Level::Debug, format_args!("using paged lists: {failure}"));
                self.streams_lists.store(false, Ordering::Relaxed);
                true
            }
            _ => true,
        }
    }

    async fn list_as(
        &self,
        streaming: bool,
        target: &Target,
        scope: &Scope,
    ) -> Result<String, Failure> {
        let (batch, mut listed) = (self.cluster.host.batch(), Listed::new(target));
        let put = |object: &Object| {
            listed.note(object.key(target));
            batch.put(self.id, &object.item(target));
        };
        let version = if streaming {
            self.stream(scope, put).await?
        } else {
            self.page_through(scope, put).await?
        };
        if self.holdings.replace(scope, listed, &batch, self.id) == target.scopes.len() {
            batch.synced(self.id);
        }
        self.alarms.clear_in(&batch, &self.selector.kind);
        self.alarms.clear_in(&batch, &scope.resource);
        batch.commit();
        Ok(version)
    }

    async fn stream(&self, scope: &Scope, mut put: impl FnMut(&Object)) -> Result<String, Failure> {
        let url = scope.url(&[
            ("watch", "true"),
            ("sendInitialEvents", "true"),
            ("resourceVersionMatch", "NotOlderThan"),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", STREAM_SECONDS),
        ]);
        let mut stream = Events::new(self.cluster.api.get(&url, &[], QUICK_ANSWER).await?);
        let mut settling = true;
        while settling && let Some(events) = stream.next(QUICK_ANSWER).await? {
            for event in events {
                match event? {
                    Event::Put(object) => put(&object),
                    Event::Bookmark(mark) if ends_list(&mark) => return Ok(mark.version.into()),
                    Event::Bookmark(_) => {}
                    // No list has one, so the server has taken this for a plain watch.
                    Event::Delete(_) => settling = false,
                }
            }
        }
        Err(Failure::Malformed("the streaming list has no end mark".into()))
    }

    async fn page_through(
        &self,
        scope: &Scope,
        mut put: impl FnMut(&Object),
    ) -> Result<String, Failure> {
        let (mut buffer, mut next) = (Vec::new(), String::new());
        loop {
            let page = self.page(scope, PAGE_SIZE, &next, &mut buffer).await?;
            page.items.iter().flatten().for_each(&mut put);
            match page.metadata.r#continue.filter(|token| !token.is_empty()) {
                None => return Ok(page.metadata.resource_version),
                Some(token) if token == next => {
                    return Err(Failure::Malformed("a page leads back to itself".into()));
                }
                Some(token) => next = token,
            }
        }
    }

    /// The version that the server has reached.
    pub(super) async fn newest_version(&self, scope: &Scope) -> Result<String, Failure> {
        Ok(self.page(scope, "1", "", &mut Vec::new()).await?.metadata.resource_version)
    }

    async fn page<'b>(
        &self,
        scope: &Scope,
        limit: &str,
        token: &str,
        buffer: &'b mut Vec<u8>,
    ) -> Result<Page<'b>, Failure> {
        // With no version, the list is the newest. Version 0 could be older than what we have.
        let url = scope.url(&[("limit", limit), ("continue", token)]);
        // A short page is asked for after a break, when a silent network must not cost a minute.
        let patience = if limit == PAGE_SIZE { SLOW_ANSWER } else { QUICK_ANSWER };
        let response = self.cluster.api.get(&url, &[], patience).await?;
        let page: Page = serde_json::from_str(response.text(buffer).await?)?;
        // A watch from no version would miss the deletes since this list.
        if page.metadata.resource_version.is_empty() {
            return Err(Failure::Malformed("the list has no resourceVersion".into()));
        }
        Ok(page)
    }
}

fn ends_list(bookmark: &Object) -> bool {
    json::at_path(&bookmark.metadata, r#"annotations["k8s.io/initial-events-end"]"#)
        == Some(r#""true""#)
}
