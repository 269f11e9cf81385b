//! What an inspector is given, and what it can say about a resource.

use std::any::Any;
use std::fmt::Display;

use crate::resource::{Attachments, Finding};
use crate::{FaultCode, Resource};

/// The most refusals, and the most warnings, that are listed for one resource.
const MAX_FINDINGS: usize = 50;

/// A new version of a resource, before the store accepts it.
///
/// A `field` is a path from the document's root, such as `spec.hosts[0]`, or empty. A `cause` is
/// shown even for a sensitive resource, so it must not quote a value.
pub struct Inspection<'a> {
    resource: &'a Resource,
    alias: &'a str,
    pub(super) attachments: Attachments,
    pub(super) refusals: Vec<Finding>,
}

impl<'a> Inspection<'a> {
    pub(super) fn new(resource: &'a Resource, alias: &'a str) -> Self {
        Self { resource, alias, attachments: Attachments::default(), refusals: Vec::new() }
    }

    /// The resource.
    pub fn resource(&self) -> &'a Resource {
        self.resource
    }

    /// The resource's kind, then the name under which it was subscribed to.
    pub fn kind_names(&self) -> [&'a str; 2] {
        [self.resource.kind(), self.alias]
    }

    /// Makes `spec` available from [`Resource::spec`]. Of several of one type, the first counts.
    pub fn attach<T: Any + Send + Sync>(&mut self, spec: T) {
        self.attachments.specs.push(Box::new(spec));
    }

    /// Refuses this version, so that the last valid one stays.
    pub fn refuse(&mut self, field: &str, cause: impl Display) {
        note(&mut self.refusals, FaultCode::Invalid, field, cause);
    }

    /// Raises a [warning](FaultCode::Warning) that lasts as long as this version.
    pub fn warn(&mut self, field: &str, cause: impl Display) {
        note(&mut self.attachments.warnings, FaultCode::Warning, field, cause);
    }
}

fn note(findings: &mut Vec<Finding>, code: FaultCode, field: &str, cause: impl Display) {
    if findings.len() < MAX_FINDINGS {
        findings.push(Finding { code, field: field.into(), cause: cause.to_string() });
    } else if findings.len() == MAX_FINDINGS {
        let cause = format!("there are more faults than the {MAX_FINDINGS} that are listed");
        findings.push(Finding { code, field: String::new(), cause });
    }
}
