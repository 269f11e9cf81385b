//! What is valid but probably not meant: a misspelt kind, and a root with nothing in it.

use liveconf_core::backend::{Level, Subscription};
use liveconf_core::{Fault, FaultCode, NearKind, SubscriptionId};

use super::Worker;

#[derive(Default)]
pub struct Doubts {
    /// Critical subscriptions whose kind the files have only under another spelling.
    held: Vec<(SubscriptionId, String)>,
    was_empty: bool,
}

impl Worker {
    /// Compares the kind of a subscription that has just loaded with those in the files.
    pub(super) fn doubt_subscription(&mut self, Subscription { id, selector }: Subscription) {
        let kind = selector.kind;
        let Some(near) = NearKind::find(&kind, self.catalog.kinds.iter().map(String::as_str))
        else {
            return;
        };
        let hint = format_args!("did you mean {}?", near.kind);
        if near.is_alias && selector.critical {
            let cause = format_args!("no resource has this kind; {hint}");
            self.outbox.batch(&self.host).raise(id, &Fault::new(FaultCode::Absent, &kind, cause));
            self.doubts.held.push((id, kind));
        // Every `name.kind.namespace` can also be read as a name and a kind with a group.
        } else if selector.name.is_empty() || !kind.contains('.') {
            self.host.log(Level::Warn, format_args!("no resource has the kind {kind}; {hint}"));
        }
    }

    /// Compares each kind that has just turned up in the files with those that are wanted.
    pub(super) fn doubt_new_kinds(&mut self, loading: bool) {
        for (kind, place, line) in std::mem::take(&mut self.catalog.new_kinds) {
            for (id, _) in self.doubts.held.extract_if(.., |(_, held)| *held == kind) {
                self.outbox.batch(&self.host).clear(id, &kind);
            }
            // A kind that is wanted and has no resource at all gets a warning of its own.
            let in_files = &self.catalog.kinds;
            let is_wanted = self.wanted.wants_kind(&kind);
            let meant = self.wanted.kinds().filter(|it| !loading || in_files.contains(*it));
            let near = match (is_wanted, loading) {
                (false, _) => NearKind::find(&kind, meant).filter(|it| it.is_alias || !loading),
                (true, false) if self.wanted.kinds().all(|named| named != kind) => {
                    let others = in_files.iter().map(String::as_str).filter(|it| *it != kind);
                    NearKind::find(&kind, others).filter(|it| it.is_alias)
                }
                (true, _) => None,
            };
            let Some(NearKind { kind: meant, is_alias }) = near else { continue };
            let file = place.shown(&self.settings.shown_root);
            let state = if is_wanted { "new" } else { "ignored" };
            let message =
                format_args!("{file}:{line}: the kind {kind} is {state}; did you mean {meant}?");
            self.host.log(Level::Warn, message);
            // So that the same slip in another document is reported too.
            if is_alias && !is_wanted && in_files.contains(meant) {
                self.catalog.kinds.remove(&kind);
            }
        }
    }

    /// An empty root may be a volume that is not mounted or filled yet.
    pub(super) fn doubt_emptiness(&mut self) {
        let is_empty = self.catalog.is_empty() && self.failures.current.is_empty();
        if is_empty && !self.doubts.was_empty {
            let root = self.settings.shown_root.display();
            self.host.log(Level::Warn, format_args!("{root} holds no resources"));
        }
        self.doubts.was_empty = is_empty;
    }
}
