//! A batch that a backend is still filling.
//!
//! The costly work on each item is done here, on the backend's threads and outside the writer's
//! lock: checking, hashing, filtering, decoding and validating.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::field_lines::FieldLines;
use super::{Mirror, Op, SubscriptionId};
use crate::resource::Finding;
use crate::{Fault, FaultCode, Item, Key, Resource};

pub(crate) struct Staging {
    mirror: Arc<Mirror>,
    ops: Mutex<BTreeMap<SubscriptionId, Vec<Op>>>,
    /// What passed the checks, so that overlapping subscriptions do not decode it again.
    checked: Mutex<HashMap<[u8; 32], Resource>>,
    field_lines: FieldLines,
}

impl Staging {
    pub(crate) fn new(mirror: Arc<Mirror>) -> Self {
        let (ops, checked, field_lines) = Default::default();
        Self { mirror, ops, checked, field_lines }
    }

    pub(crate) fn mirror(&self) -> Arc<Mirror> {
        self.mirror.clone()
    }

    pub(crate) fn push(&self, id: SubscriptionId, op: Op) {
        self.ops.lock().entry(id).or_default().push(op);
    }

    pub(crate) fn put(&self, id: SubscriptionId, item: &Item) {
        if item.kind.is_empty() || item.name.is_empty() {
            return self.malformed(id, None, "it has no kind or no name");
        }
        let state = self.mirror.state();
        let key = item.key();
        let Some(set) = state.sets.get(&id).map(|set| &set.0) else {
            // Whether the subscription has ended or never existed is for the commit to say.
            return self.push(id, Op::Remove(key.into()));
        };
        if !set.covers(key) {
            return;
        }
        let refuse = |findings: &[Finding]| {
            self.push(id, Op::Reject(Some(key.into()), self.placed(item, findings)));
        };
        match Resource::try_from(item) {
            Err(malformed) => refuse(&[Finding::invalid(malformed)]),
            // It may have matched until now.
            Ok(resource) if !set.selector.matches(&resource) => {
                self.push(id, Op::Remove(key.into()))
            }
            Ok(resource) => {
                let several = state.sets.len() > 1;
                match self.admit(resource, state.index.get(key), &set.selector.kind, several) {
                    Ok(resource) => {
                        let warnings = resource.attachments().map_or(&[][..], |all| &all.warnings);
                        let warnings = self.placed(item, warnings);
                        self.push(id, Op::Put(resource, warnings));
                    }
                    Err(findings) => refuse(&findings),
                }
            }
        }
    }

    /// Turns findings into faults at the place where the item is now.
    fn placed(&self, item: &Item, findings: &[Finding]) -> Box<[Fault]> {
        let key = item.key();
        let place = |finding: &Finding| {
            let fault = match item.origin {
                "" => Fault::new(finding.code, key.to_string(), finding),
                file => Fault::new(finding.code, file, format_args!("{key}: {finding}")),
            };
            // Any other source's origins may name files on another machine.
            let line = (self.mirror.url.scheme() == "fs" && !finding.field.is_empty())
                .then(|| self.field_lines.find(item.origin, item.line, &finding.field));
            self.redacted(fault.at_line(line.flatten().unwrap_or(item.line)))
        };
        findings.iter().map(place).collect()
    }

    /// Runs the host's checks, unless this content has passed them already.
    fn admit(
        &self,
        mut resource: Resource,
        current: Option<&Resource>,
        alias: &str,
        may_overlap: bool,
    ) -> Result<Resource, Vec<Finding>> {
        let checks = &self.mirror.checks;
        let remember = may_overlap && !checks.is_empty();
        let twin = current.filter(|current| **current == resource).cloned().or_else(|| {
            remember.then(|| self.checked.lock().get(resource.digest()).cloned()).flatten()
        });
        match twin {
            // Sharing the old copy keeps a relist from doubling the memory.
            Some(twin) if twin.is_identical(&resource) => return Ok(twin),
            Some(twin) => resource.attach(twin.attachments().cloned()),
            None if checks.is_empty() => {}
            None => checks.run(&mut resource, alias)?,
        }
        if remember {
            self.checked.lock().insert(*resource.digest(), resource.clone());
        }
        Ok(resource)
    }

    /// Reports an item that broke the ABI's rules.
    pub(crate) fn malformed(&self, id: SubscriptionId, key: Option<Key>, cause: &str) {
        let place = key.map_or("backend".into(), |key| key.to_string());
        let cause = format_args!("a malformed item was refused: {cause}");
        self.reject(id, key, Fault::new(FaultCode::Invalid, place, cause));
    }

    pub(crate) fn reject(&self, id: SubscriptionId, key: Option<Key>, fault: Fault) {
        self.push(id, Op::Reject(key.map(Into::into), [self.redacted(fault)].into()));
    }

    pub(crate) fn raise(&self, id: SubscriptionId, fault: Fault) {
        self.push(id, Op::Raise(self.redacted(fault).into()));
    }

    pub(crate) fn clear(&self, id: SubscriptionId, place: String) {
        self.push(id, Op::Clear(self.mirror.url.redact(place)));
    }

    pub(crate) fn commit(self) {
        self.mirror.commit(self.ops.into_inner());
    }

    fn redacted(&self, fault: Fault) -> Fault {
        let url = &self.mirror.url;
        Fault { place: url.redact(fault.place), cause: url.redact(fault.cause), ..fault }
    }
}
