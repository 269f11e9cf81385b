//! Selectors, as a struct that C fills in.

use liveconf_core::Selector;

use crate::pointers::{CText, slice};
use crate::status::Outcome;

/// A setting that only one source understands.
#[repr(C)]
pub struct liveconf_param {
    /// Its name.
    name: CText,
    /// Its value.
    value: CText,
}

/// Describes a set of resources. Start from all zeroes: a null or empty field does not narrow it.
#[repr(C)]
pub struct liveconf_selector {
    /// The kind, or any other name that the backend knows it by.
    kind: CText,
    /// The API group; "core" is the group with no name.
    group: CText,
    /// The API version within the group.
    version: CText,
    /// The namespace.
    ns: CText,
    /// The whole name.
    name: CText,
    /// The start of the name.
    name_prefix: CText,
    /// A label selector in Kubernetes syntax, such as "app=web,tier in (a,b)".
    labels: CText,
    /// For a subscription: settings for the source.
    params: *const liveconf_param,
    /// The length of `params`.
    param_count: usize,
    /// For a subscription: stay unsynced while the source does not define the kind.
    critical: bool,
}

impl liveconf_selector {
    pub fn read(&self) -> Outcome<Selector> {
        // SAFETY: it came from C, which lends that many parameters for the call.
        let params = unsafe { slice(self.params, self.param_count, "selector.params") }?;
        let param = |param: &liveconf_param| -> Outcome<_> {
            Ok((
                param.name.text("a param's name")?.into(),
                param.value.text("a param's value")?.into(),
            ))
        };
        Ok(Selector {
            kind: self.kind.text_or_empty("selector.kind")?.into(),
            group: self.group.text_or_empty("selector.group")?.into(),
            version: self.version.text_or_empty("selector.version")?.into(),
            namespace: self.ns.text_or_empty("selector.ns")?.into(),
            name: self.name.text_or_empty("selector.name")?.into(),
            name_prefix: self.name_prefix.text_or_empty("selector.name_prefix")?.into(),
            labels: self.labels.text_or_empty("selector.labels")?.parse()?,
            params: params.iter().map(param).collect::<Outcome<_>>()?,
            critical: self.critical,
        })
    }
}
