//! `liveconf get`

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::process::ExitCode;

use anyhow::bail;
use clap::ValueHint;
use clap::error::ErrorKind;
use itertools::Itertools;
use liveconf_core::{
    Error, Fault, FaultCode, Key, Resource, Selector, Snapshot, SourceUrl, Status, View,
};

use super::success_if;
use crate::flags::{DEFAULT_URL, SecretFlags, SourceFlags, Span, source_url};
use crate::output::Output;
use crate::output::resources::{self, Format};

const MAX_SUGGESTIONS: usize = 5;

const EXAMPLES: &str = "\
Examples:
  liveconf get ./config web.VirtualService.shop
  liveconf get ./config web.VirtualService -n shop -o json";

/// Print one resource
///
/// Exits 1 if the resource is absent, or if the source has faults.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, override_usage = "liveconf get [OPTIONS] [URL] <KEY>")]
pub struct Get {
    // clap's optional leading argument misreads `URL -o json KEY`, so `target` sorts the two out.
    /// The source: a URL, or the path of a file or folder [default: k8s://]
    #[arg(value_hint = ValueHint::AnyPath)]
    url: Option<OsString>,
    /// name.kind.namespace, or name.kind for a resource outside any namespace
    key: Option<OsString>,
    /// How to print the resource [default: yaml, with secrets hidden]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    secrets: SecretFlags,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Get {
    /// The source and the key. A lone argument is the key.
    pub fn target(&self) -> Result<(SourceUrl, &str), clap::Error> {
        let (url, key) = match (self.url.as_deref(), self.key.as_deref()) {
            (Some(url), Some(key)) => (url, Some(key)),
            (key, _) => (DEFAULT_URL.as_ref(), key),
        };
        let key = key.and_then(OsStr::to_str).filter(|key| !Key::all_readings(key).is_empty());
        let expected = "expected a KEY, written name.kind.namespace or name.kind\n";
        let key = key.ok_or_else(|| clap::Error::raw(ErrorKind::InvalidValue, expected))?;
        Ok((source_url(url), key))
    }

    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        let (url, key) = self.target().unwrap_or_else(|usage| usage.exit());
        let flags = &self.flags;
        let scope = flags.scope();
        let lookup = Lookup { key, namespace: &scope.namespace };
        let loaded = if flags.names_kinds() {
            flags.open(&url, Span::FirstLoad)?.load()
        } else {
            let source = flags.open_selected(&url, lookup.readings(&scope), Span::FirstLoad)?;
            let mut loaded = source.load();
            loaded.faults = lookup.relevant_faults(&loaded.snapshot);
            loaded
        };
        let views = match flags.names_kinds() {
            true => loaded.snapshot.subscriptions().collect(),
            false => plausible_readings(&loaded.snapshot),
        };

        let found = lookup.find(&loaded.snapshot);
        if let Ok(Some(resource)) = found {
            let format = self.output.unwrap_or(Format::Yaml);
            resources::write_one(out, resource, format, self.secrets.secrecy(self.output))?;
            out.flush()?;
        }
        loaded.report();
        // After a timeout or a denial, it is not known to be absent.
        if found?.is_none() && views.iter().all(|view| view.status() != Status::Syncing) {
            bail!("{key} was not found in {url}{}", lookup.suggestion(&loaded.snapshot));
        }
        Ok(success_if(loaded.is_sound()))
    }
}

struct Lookup<'a> {
    key: &'a str,
    /// From `--namespace`, or empty.
    namespace: &'a str,
}

impl Lookup<'_> {
    /// A selector for each thing that the key could mean, since some sources refuse "every kind".
    fn readings(&self, scope: &Selector) -> Vec<Selector> {
        let keys = Key::all_readings(self.key).into_iter();
        let in_scope = keys.filter(|key| key.namespace.is_empty() || scope.matches_name(*key));
        let selector = |key: Key| {
            let namespace = if key.namespace.is_empty() { self.namespace } else { key.namespace };
            Selector { kind: key.kind.into(), ..scope.clone() }.namespace(namespace).name(key.name)
        };
        in_scope.map(selector).collect()
    }

    fn find<'s>(&self, snapshot: &'s Snapshot) -> Result<Option<&'s Resource>, Error> {
        match snapshot.find(self.key)? {
            None if !self.namespace.is_empty() => {
                snapshot.find(&format!("{}.{}", self.key, self.namespace))
            }
            found => Ok(found),
        }
    }

    /// Leaves out the faults that only say that a reading was the wrong guess.
    fn relevant_faults(&self, snapshot: &Snapshot) -> Vec<Fault> {
        if let Ok(Some(found)) = self.find(snapshot) {
            let holders = snapshot.subscriptions().filter(|view| view.get(found.key()).is_some());
            return holders.flat_map(|view| view.faults()).sorted().dedup().collect();
        }
        let views = plausible_readings(snapshot);
        let mut faults = views.iter().flat_map(View::faults).sorted().dedup().collect_vec();
        if views.iter().any(|view| view.status() != Status::Absent) {
            faults.retain(|fault| fault.code != FaultCode::Absent);
        }
        faults
    }

    fn suggestion(&self, snapshot: &Snapshot) -> String {
        let has_the_name = |resource: &&Resource| {
            self.key.strip_prefix(resource.name()).is_some_and(|rest| rest.starts_with('.'))
        };
        let near = snapshot.iter().filter(has_the_name).take(MAX_SUGGESTIONS);
        let keys = near.map(Resource::key).join(" or ");
        if keys.is_empty() { keys } else { format!("; did you mean {keys}?") }
    }
}

/// Once the source has answered one reading, its refusal of a less likely one means nothing.
fn plausible_readings(snapshot: &Snapshot) -> Vec<View<'_>> {
    let mut is_answered = false;
    let is_plausible = |view: &View| {
        is_answered |= view.status().is_synced();
        !(is_answered && view.is_refused())
    };
    snapshot.subscriptions().filter(is_plausible).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use liveconf_core::backend::{Backend, Host, Subscription};
    use liveconf_core::{Item, Registry, Store, SubscriptionId};

    use super::*;
    use crate::source::Source;

    /// Has `a.b.rule.shop`, and answers for every other kind with a fault.
    struct Picky(Host, FaultCode);

    impl Backend for Picky {
        fn subscribe(&self, subscriptions: Vec<Subscription>) {
            let batch = self.0.batch();
            for Subscription { id, selector } in subscriptions {
                if selector.kind == "rule" {
                    let item = Item::default();
                    batch.put(id, &Item { kind: "rule", namespace: "shop", name: "a.b", ..item });
                    batch.synced(id);
                } else {
                    batch.raise(id, &Fault::new(self.1, selector.kind, "no"));
                }
            }
            batch.commit();
        }

        fn unsubscribe(&self, _id: SubscriptionId) {}
    }

    fn ask(key: &str, refusal: FaultCode) -> (Lookup<'_>, Snapshot) {
        let lookup = Lookup { key, namespace: "" };
        let registry = Registry::new().register("picky", move |_, host| Ok(Picky(host, refusal)));
        let builder = Store::builder("picky://").select(lookup.readings(&Selector::all()));
        let loaded = Source::new(builder.open(&registry).unwrap(), Duration::ZERO).load();
        assert!(loaded.timeout.is_none(), "it waits for a reading that is {refusal:?}");
        (lookup, loaded.snapshot)
    }

    #[test]
    fn wrong_readings_are_not_errors_when_one_answers() {
        for refusal in [FaultCode::Absent, FaultCode::Denied, FaultCode::Invalid] {
            let (lookup, snapshot) = ask("a.b.rule.shop", refusal);
            assert_eq!(lookup.find(&snapshot).unwrap().unwrap().name(), "a.b");
            assert_eq!(lookup.relevant_faults(&snapshot), []);
        }
    }

    #[test]
    fn refusals_are_reported_when_they_may_be_why_nothing_was_found() {
        let faults = |key, refusal| {
            let (lookup, snapshot) = ask(key, refusal);
            lookup.relevant_faults(&snapshot).iter().join(", ")
        };
        assert_eq!(faults("x.rule.shop", FaultCode::Absent), "");
        assert_eq!(faults("x.rule.shop", FaultCode::Denied), "");
        assert_eq!(faults("x.v2.rule", FaultCode::Denied), "v2: no");
        assert_eq!(faults("x.rool.shop", FaultCode::Absent), "rool: no, rool.shop: no, shop: no");
    }
}
