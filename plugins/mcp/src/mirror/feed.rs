//! All that is known of one collection. It outlives streams, and subscriptions share it.

use std::collections::BTreeMap;
use std::sync::Arc;

use liveconf_core::{Fault, FaultCode, SubscriptionId};
use liveconf_wire::extension::Report;
use liveconf_wire::{MAX_REQUEST_SIZE, Protocol};
use tokio::sync::mpsc;

use super::holdings::Holdings;
use crate::lane::Response;
use crate::target::{Naming, Target};

const GALLEY_MAX_REQUEST_SIZE: usize = 1 << 20;

pub struct Feed {
    pub target: Arc<Target>,
    pub members: Vec<SubscriptionId>,
    pub holdings: Holdings,
    /// Keeps its lane open.
    pub lane: Option<mpsc::Sender<()>>,
    pub loaded: bool,
    pub may_resume: bool,
    /// The server's word that it has no such collection.
    pub refusal: Option<Fault>,
    /// Why the last stream ended, until another has answered.
    pub failure: Option<Fault>,
    /// The newest, if the server is liveconf.
    pub report: Option<Report>,
}

impl Feed {
    pub fn new(target: Arc<Target>) -> Self {
        Self {
            target,
            members: Vec::new(),
            holdings: Holdings::default(),
            lane: None,
            loaded: false,
            may_resume: true,
            refusal: None,
            failure: None,
            report: None,
        }
    }

    /// The server's name for the kind. Empty if it is as the subscription has it.
    pub fn kind(&self) -> &str {
        self.report.as_ref().map_or(&self.target.kind, |report| &report.kind)
    }

    /// What to resume from. None if the server could not use it, or would refuse so long a list.
    pub fn known_versions(&self, protocol: Protocol) -> BTreeMap<String, String> {
        let limit = match (&self.report, protocol) {
            _ if !self.may_resume => return BTreeMap::new(),
            (None, Protocol::Xds) => return BTreeMap::new(),
            (None, Protocol::Mcp) => GALLEY_MAX_REQUEST_SIZE,
            (Some(_), _) => MAX_REQUEST_SIZE,
        };
        let versions = self.holdings.versions();
        let size: usize = versions.iter().map(|(name, of)| name.len() + of.len() + 9).sum();
        if size < limit / 10 * 9 { versions } else { BTreeMap::new() }
    }

    /// The fault, if a response is only the server's way to say that it does not know the name.
    pub fn refusal_in(&self, response: &Response) -> Option<Fault> {
        let cause = match self.target.naming {
            _ if response.report.is_some() => return None,
            Naming::LiveconfOnly => {
                "the kind is not in the table of kinds; give its group and version"
            }
            Naming::Guessed if !self.loaded && response.entries.is_empty() => {
                "the server has none, which is also how istiod answers for a version that it \
                 lacks; if the type is right, add it to the table of kinds"
            }
            Naming::Guessed | Naming::Known => return None,
        };
        Some(Fault::new(FaultCode::Absent, &self.target.collection, cause))
    }

    /// What keeps the data from being current, as against what is wrong with the data itself.
    pub fn troubles(&self) -> Vec<Fault> {
        let reported = self.report.iter().flat_map(|report| &report.faults).map(Fault::from);
        let mut faults: Vec<_> = reported.collect();
        let is_explained = faults.iter().any(|fault| fault.code.affects_status());
        if let Some(report) = self.report.as_ref().filter(|report| report.stale || report.no_data)
            && !is_explained
        {
            let state = if report.no_data { "has not synced" } else { "is stale" };
            let cause = format_args!("the server's own source {state}");
            faults.push(Fault::new(FaultCode::Unavailable, &self.target.collection, cause));
        }
        // A server's last good data is whole, so its faults must not make a first load incomplete.
        if self.report.as_ref().is_some_and(|report| report.stale && !report.no_data) {
            let failures = faults.iter_mut().filter(|fault| fault.code.affects_status());
            let failures = failures.filter(|fault| fault.code != FaultCode::Absent);
            failures.for_each(|fault| fault.code = FaultCode::Stale);
        }
        faults.extend(self.refusal.iter().chain(&self.failure).cloned());
        faults
    }
}
