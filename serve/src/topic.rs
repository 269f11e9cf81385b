//! What a request asks for.
//!
//! Requests that would get the same bytes have one topic, and so share one collection. Above all,
//! the API version is no part of it. However many names clients make up, a resource is therefore
//! encoded in only a few ways.

use std::fmt;

use liveconf_core::{Resource, Selector};
use liveconf_wire::Protocol;
use liveconf_wire::bodies::STRUCT_MESSAGE;
use liveconf_wire::extension::from_pattern;
use liveconf_wire::kinds::{Row, Table};

/// The one Istio group that has kinds which are not in the table, and they travel as `Struct`.
const MIXER_GROUP: &str = "config.istio.io";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Topic {
    pub protocol: Protocol,
    pub kinds: Kinds,
    pub form: Form,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kinds {
    Every,
    One(String),
    /// A collection with no kind of its own, or a name that means nothing.
    None,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Form {
    /// Whole documents, for liveconf clients. Their stores narrow by group and version.
    Document,
    /// The spec as a protobuf message.
    Typed(Typed),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Typed {
    /// Empty for any group.
    pub group: String,
    /// `None` for a kind of Istio's that the table lacks.
    pub message: Option<String>,
    /// Whether the table has the kind, which makes Istio's ends its readers.
    pub listed: bool,
}

impl Topic {
    /// For a liveconf client, whose `pattern` wins over the name that it wants the answer under.
    pub fn of_documents(table: &Table, protocol: Protocol, name: &str, pattern: &str) -> Self {
        let row = table.by_collection(protocol, name).filter(|_| pattern.is_empty());
        let kinds = match (row, from_pattern(if pattern.is_empty() { name } else { pattern })) {
            (Some(row), _) => Kinds::named(&row.kind),
            (None, Some(Selector { kind, .. })) if kind.is_empty() => Kinds::Every,
            (None, Some(Selector { kind, .. })) => Kinds::One(kind),
            (None, None) => Kinds::None,
        };
        Self { protocol, kinds, form: Form::Document }
    }

    /// For any other client. `None` if the name is neither in the table nor `group/version/Kind`.
    pub fn of_messages(table: &Table, protocol: Protocol, name: &str) -> Option<Self> {
        if let Some(row) = table.by_collection(protocol, name) {
            return Some(Self::of_row(protocol, row));
        }
        let Selector { group, kind, .. } = from_pattern(name)?;
        let is_istio = group.ends_with(".istio.io");
        // Mixer's kinds have only classic rows, and keep their messages over xDS.
        let classic = || table.by_kind(Protocol::Mcp, &group, &kind).filter(|_| is_istio);
        if let Some(row) = table.by_kind(protocol, &group, &kind).or_else(classic) {
            return Some(Self::of_row(protocol, row));
        }
        // A newer istiod may ask for a kind that the table lacks, and would refuse a Struct.
        let message = (!is_istio || group == MIXER_GROUP).then(|| STRUCT_MESSAGE.into());
        let form = Form::Typed(Typed { group, message, listed: false });
        Some(Self { protocol, kinds: Kinds::named(&kind), form })
    }

    /// Is answered, with no resources.
    pub fn of_nothing(protocol: Protocol) -> Self {
        let typed = Typed { group: String::new(), message: None, listed: false };
        Self { protocol, kinds: Kinds::None, form: Form::Typed(typed) }
    }

    fn of_row(protocol: Protocol, row: &Row) -> Self {
        let message = if row.message.is_empty() { STRUCT_MESSAGE } else { &row.message };
        let group = if row.api_version.is_empty() { "" } else { row.group() };
        let typed = Typed { group: group.into(), message: Some(message.into()), listed: true };
        Self { protocol, kinds: Kinds::named(&row.kind), form: Form::Typed(typed) }
    }
}

impl Kinds {
    fn named(kind: &str) -> Self {
        if kind.is_empty() { Self::None } else { Self::One(kind.into()) }
    }
}

impl Form {
    /// Whether a resource of the right kind is of the right group too.
    pub fn takes(&self, resource: &Resource) -> bool {
        let Self::Typed(Typed { group, listed, .. }) = self else { return true };
        match resource.api_version().split_once('/') {
            _ if group.is_empty() => true,
            Some((own, _)) => own == group,
            // With no `apiVersion` it is not in every group, or each made-up one would copy it.
            None => group == "core" || (*listed && resource.api_version().is_empty()),
        }
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kinds = match &self.kinds {
            Kinds::Every => "every kind",
            Kinds::One(kind) => kind,
            Kinds::None => "no kind",
        };
        let protocol = if self.protocol == Protocol::Mcp { "MCP" } else { "xDS" };
        write!(f, "{kinds} over {protocol}")
    }
}
