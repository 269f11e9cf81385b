//! Which of a store's resources a topic may have, and how far they can be trusted.

use itertools::{Either, Itertools};
use liveconf_core::{Fault, FaultCode, NearKind, Resource, Selector, Snapshot, Status, View};
use liveconf_wire::Protocol;
use liveconf_wire::extension::Report;
use liveconf_wire::kinds::Table;

use crate::topic::Kinds;

/// Every report has its faults, so their number must not grow with the source.
const MAX_REPORTED_FAULTS: usize = 100;

/// The place of the faults that are the server's own doing.
const PLACE: &str = "liveconf serve";

/// A topic's kinds, as the store's subscriptions make them out.
#[derive(PartialEq)]
pub struct Scope {
    /// By the source's own name.
    kinds: Kinds,
    /// Those of the kinds that a subscription names. Only their sensitive resources are served.
    named: Vec<String>,
}

impl Scope {
    pub fn new(asked: &Kinds, snapshot: &Snapshot) -> Self {
        let mut kinds = asked.clone();
        if let Kinds::One(kind) = &mut kinds
            && let Some(view) = named_views(snapshot).find(|view| view.selector().kind == *kind)
        {
            *kind = view.kind().into();
        }
        let named = named_views(snapshot).map(|view| view.kind());
        let named = named.filter(|kind| covers(&kinds, kind)).map(String::from).collect();
        Self { kinds, named }
    }

    pub fn covers(&self, resource: &Resource) -> bool {
        covers(&self.kinds, resource.kind())
    }

    pub fn withholds(&self, resource: &Resource) -> bool {
        resource.is_sensitive() && !self.named.iter().any(|kind| kind == resource.kind())
    }

    /// All that it covers, withheld or not.
    pub fn resources<'a>(&self, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a Resource> {
        let listed = match &self.kinds {
            Kinds::Every => Some(Either::Left(snapshot.iter())),
            Kinds::One(kind) => Some(Either::Right(snapshot.list(&Selector::kind(kind)))),
            Kinds::None => None,
        };
        listed.into_iter().flatten().filter(|resource| self.covers(resource))
    }

    /// Whether the source has given all that it has. A kind that turns up late has its own first
    /// load, long after the store's.
    pub fn is_loaded(&self, snapshot: &Snapshot) -> bool {
        self.views(snapshot).all(|view| view.status() <= Status::Stale)
    }

    /// The kind, and what it may have been meant for, if the source has none of that name and
    /// was not asked for it.
    pub fn near_miss<'a>(&'a self, snapshot: &'a Snapshot) -> Option<(&'a str, NearKind<'a>)> {
        match &self.kinds {
            Kinds::One(own) if self.named.is_empty() => {
                Some((own, NearKind::find(own, snapshot.kinds())?))
            }
            _ => None,
        }
    }

    /// What a liveconf client is told.
    pub fn report(&self, snapshot: &Snapshot, has_withheld: bool, was_filled: bool) -> Report {
        let views = self.views(snapshot).collect_vec();
        let mut faults = views.iter().flat_map(View::faults).sorted().dedup().collect_vec();
        let mut no_data = !self.is_loaded(snapshot);
        let mut kind = String::new();
        match &self.kinds {
            // One kind that is missing must not make every kind look so.
            Kinds::Every => faults.retain(|fault| fault.code != FaultCode::Absent),
            Kinds::One(own) if views.is_empty() || has_withheld => {
                let cause = format!("{own} is served only if --kind names it");
                (no_data, faults) = (true, vec![Fault::new(FaultCode::Denied, PLACE, cause)]);
            }
            Kinds::One(own) => {
                kind.clone_from(own);
                no_data |= views.iter().all(|view| view.status() == Status::Absent);
                if !was_filled
                    && let Some((_, near)) = self.near_miss(snapshot).filter(|it| it.1.is_alias)
                {
                    let cause = format!("no resource has this kind; did you mean {}?", near.kind);
                    (no_data, faults) = (true, vec![Fault::new(FaultCode::Absent, own, cause)]);
                }
            }
            Kinds::None => {
                let fault = Fault::new(FaultCode::Absent, PLACE, "no kind has this collection");
                (no_data, faults) = (true, vec![fault]);
            }
        }
        if no_data && faults.is_empty() {
            faults.push(Fault::new(FaultCode::Unavailable, PLACE, "its source is still loading"));
        }
        Report {
            kind,
            no_data,
            stale: views.iter().any(|view| view.status() == Status::Stale),
            faults: faults.iter().take(MAX_REPORTED_FAULTS).map(Into::into).collect(),
        }
    }

    fn views<'a>(&self, snapshot: &'a Snapshot) -> impl Iterator<Item = View<'a>> {
        let feeds = |view: &View| view.kind().is_empty() || covers(&self.kinds, view.kind());
        snapshot.subscriptions().filter(feeds)
    }
}

/// What holds up the source's first load, for a liveconf client of any kind.
pub fn loading_report(snapshot: &Snapshot) -> Report {
    let faults = snapshot.health().faults.into_iter().filter(|fault| fault.code.affects_status());
    // Any other code could make a client give up its wait.
    let passing = faults.map(|fault| Fault { code: FaultCode::Unavailable, ..fault });
    let faults = passing.take(MAX_REPORTED_FAULTS).map(|fault| (&fault).into()).collect_vec();
    Report { kind: String::new(), no_data: true, stale: false, faults }
}

/// The spelling under which a kind is served, given its plural or another case. `None` if there is
/// no better one. The source's own kinds win over the table's.
pub fn served_name<'a>(snapshot: &'a Snapshot, table: &'a Table, asked: &str) -> Option<&'a str> {
    subscribed_name(snapshot, asked).or_else(|| {
        let mut protocols = [Protocol::Mcp, Protocol::Xds].into_iter();
        let row = protocols.find_map(|protocol| table.by_kind(protocol, "", asked))?;
        let is_alias = row.kind != asked && !snapshot.kinds().contains(&asked);
        is_alias.then(|| subscribed_name(snapshot, &row.kind).unwrap_or(&row.kind))
    })
}

/// The spelling under which the store subscribed to a kind that a client asks for.
fn subscribed_name<'a>(snapshot: &'a Snapshot, asked: &str) -> Option<&'a str> {
    let names = |view: &View<'a>| [view.selector().kind.as_str(), view.kind()];
    let exact = named_views(snapshot).find(|view| names(view).contains(&asked));
    let alike = |view: &View<'a>| names(view).iter().any(|name| name.eq_ignore_ascii_case(asked));
    exact.or_else(|| named_views(snapshot).find(alike)).map(|view| view.selector().kind.as_str())
}

fn named_views(snapshot: &Snapshot) -> impl Iterator<Item = View<'_>> {
    snapshot.subscriptions().filter(|view| !view.selector().kind.is_empty())
}

fn covers(kinds: &Kinds, kind: &str) -> bool {
    match kinds {
        Kinds::Every => true,
        Kinds::One(own) => own == kind,
        Kinds::None => false,
    }
}
