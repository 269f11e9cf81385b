//! What one client has of one collection, and so what to send it next.

use std::collections::BTreeMap;
use std::sync::Arc;

use liveconf_wire::extension::Report;

use super::messages::Response;
use crate::collection::{Difference, Edition, Pages, Version};

pub struct Subscription {
    /// Whether the client takes differences.
    pub incremental: bool,
    newest: Option<Arc<Edition>>,
    /// Whether `newest` came since it was last compared with what was sent.
    is_due: bool,
    base: Base,
    sent: Option<(Option<Version>, Option<Report>)>,
    /// That of the response that is not answered yet. Nothing more is sent until it is.
    outstanding_nonce: Option<String>,
}

/// What the next difference is measured against.
enum Base {
    /// The next response is the whole collection.
    Unknown,
    /// What the client said that it held when it subscribed.
    Claimed(BTreeMap<String, String>),
    Sent(Pages),
}

impl Subscription {
    pub fn new(incremental: bool, initial_versions: BTreeMap<String, String>) -> Self {
        let claims = incremental && !initial_versions.is_empty();
        let base = if claims { Base::Claimed(initial_versions) } else { Base::Unknown };
        Self { incremental, newest: None, is_due: false, base, sent: None, outstanding_nonce: None }
    }

    /// How many bytes of the client's own it holds.
    pub fn claimed_size(&self) -> usize {
        let Base::Claimed(versions) = &self.base else { return 0 };
        claimed_size(versions)
    }

    pub fn is_sensitive(&self) -> bool {
        self.newest.as_ref().is_some_and(|edition| edition.is_sensitive)
    }

    pub fn outstanding_nonce(&self) -> Option<&str> {
        self.outstanding_nonce.as_deref()
    }

    pub fn offer(&mut self, edition: Option<Arc<Edition>>) {
        self.newest = edition;
        self.is_due = true;
    }

    /// The client has answered. If it threw the response away, what it holds is not known.
    pub fn settle(&mut self, discarded: bool) {
        self.outstanding_nonce = None;
        if discarded {
            self.base = Base::Unknown;
        }
    }

    /// The next response, if there is news and the client is ready for it.
    pub fn respond(&mut self, name: &str, nonce: u64) -> Option<Response> {
        if self.outstanding_nonce.is_some() || !std::mem::take(&mut self.is_due) {
            return None;
        }
        let edition = self.newest.as_ref()?;
        let state = (edition.version(), edition.report.clone());
        if self.sent.as_ref() == Some(&state) {
            return None;
        }
        let (incremental, Difference { entries, removed }) = match (&edition.pages, &self.base) {
            (None, _) => (true, Difference::default()),
            (Some(pages), Base::Claimed(versions)) => (true, pages.since_versions(versions)),
            (Some(_), Base::Sent(held)) if self.incremental => {
                (true, edition.since(held).into_owned())
            }
            (Some(pages), _) => (false, Difference { entries: pages.whole(), removed: Vec::new() }),
        };
        if let Some(pages) = &edition.pages {
            self.base = if self.incremental { Base::Sent(pages.clone()) } else { Base::Unknown };
        }
        self.sent = Some(state);
        Some(Response {
            name: name.into(),
            nonce: self.outstanding_nonce.insert(nonce.to_string()).clone(),
            version: edition.version().unwrap_or_default().to_string(),
            incremental,
            entries,
            removed,
            report: edition.report.clone(),
        })
    }
}

/// Counts the map's own memory too, or a flood of empty strings would be free.
pub fn claimed_size(versions: &BTreeMap<String, String>) -> usize {
    let size = |(name, version): (&String, &String)| name.len() + version.len();
    versions.iter().map(size).sum::<usize>() + versions.len() * size_of::<[String; 2]>()
}
