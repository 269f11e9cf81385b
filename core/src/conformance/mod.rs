//! The conformance suite: checks that a plugin keeps the contract, against a real source.
//!
//! `liveconf plugin test` runs it in a child process. Called from a Rust test, it survives a plugin
//! that hangs, but not one that crashes.
//!
//! ```
//! use std::sync::LazyLock;
//! use liveconf_core::conformance::Suite;
//! use liveconf_core::{Store, memory};
//!
//! static SOURCE: LazyLock<memory::Source> = LazyLock::new(memory::Source::new);
//! liveconf_core::export_backend!(example, SOURCE.opener());
//!
//! # fn main() {
//! let rule = |n: u32| format!("{{kind: rule, metadata: {{name: a}}, spec: {{n: {n}}}}}");
//! SOURCE.apply(&rule(0)).unwrap();
//! Suite::linked(&PLUGIN, Store::builder("example://").kind("rule"))
//!     .change(|n| Ok(SOURCE.apply(&rule(n))?))
//!     .shared_process()
//!     .run()
//!     .assert_passed();
//! # }
//! ```

mod journal;
mod lifecycle;
mod outage;
mod report;
mod rig;
mod source;
mod subscriptions;

use std::path::PathBuf;
use std::time::Duration;

use liveconf_abi as abi;
pub use report::{Check, Outcome, Report, Verdict};

use self::rig::{Rig, call_within};
use self::source::Source;
use crate::backend::BoxError;
use crate::plugin::load::load;
use crate::registry::{plugin_for, plugin_name};
use crate::{Plugin, StoreBuilder};

/// A run of the suite, before it starts.
///
/// The store that it is given names the source, the credentials and what to subscribe to. That
/// source should be healthy, and hold some data that nothing else changes.
#[must_use]
pub struct Suite<'a> {
    subject: Subject,
    store: StoreBuilder,
    source: Source<'a>,
    timeout: Duration,
    shared_process: bool,
}

enum Subject {
    Library(PathBuf),
    Linked(&'static Plugin),
}

impl<'a> Suite<'a> {
    /// Tests this very file. The plugin's name comes from the file's, or else from the scheme.
    pub fn library(path: impl Into<PathBuf>, store: StoreBuilder) -> Self {
        Self::new(Subject::Library(path.into()), store)
    }

    /// Tests a plugin that is part of this program.
    pub fn linked(plugin: &'static Plugin, store: StoreBuilder) -> Self {
        Self::new(Subject::Linked(plugin), store)
    }

    fn new(subject: Subject, store: StoreBuilder) -> Self {
        let timeout = Duration::from_secs(30);
        Self { subject, store, source: Source::default(), timeout, shared_process: false }
    }

    /// How to change a subscribed resource. It is called several times, with a count from 1, and
    /// must leave new content each time.
    pub fn change(mut self, change: impl FnMut(u32) -> Result<(), BoxError> + 'a) -> Self {
        self.source.change = Some(Box::new(change));
        self
    }

    /// How to take the source down, and how to bring it back with the same data.
    pub fn outage(
        mut self,
        stop: impl FnOnce() -> Result<(), BoxError> + 'a,
        start: impl FnOnce() -> Result<(), BoxError> + 'a,
    ) -> Self {
        self.source.outage = Some((Box::new(stop), Box::new(start)));
        self
    }

    /// Bounds each wait for the plugin. The default is 30 s, and only a failure waits that long.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Skips the count of threads and descriptors, which other tests in the process would upset.
    pub fn shared_process(self) -> Self {
        Self { shared_process: true, ..self }
    }

    /// Runs every check.
    pub fn run(self) -> Report {
        self.run_with(|_| {})
    }

    /// As [`run`](Self::run), and shows each verdict at once, in the order of [`Check::ALL`].
    pub fn run_with(self, mut show: impl FnMut(&Verdict)) -> Report {
        let mut run = Run { report: Report::default(), show: &mut show };
        // Each failure is in the report; the error only ends the run early.
        if let Ok(table) = run.require(Check::Load, self.load()) {
            let rig = Rig::new(table, self.store, self.timeout);
            if run.basics(&rig).is_ok() {
                run.scenarios(&rig, self.source, self.shared_process);
            }
            run.skip_while(|check| check != Check::Order);
            run.record(Check::Order, rig.evidence().order().into());
            run.record(Check::Data, rig.evidence().data());
        }
        run.skip_while(|_| true);
        run.report
    }

    fn load(&self) -> Result<abi::Plugin, String> {
        let path = match &self.subject {
            Subject::Library(path) => path.clone(),
            Subject::Linked(plugin) => return Ok(plugin.table),
        };
        let name = path.file_name().and_then(plugin_name);
        let name = name.unwrap_or(plugin_for(self.store.scheme())).to_owned();
        call_within(self.timeout, "loading the library", move || load(&path, &name))?
            .map_err(|error| error.to_string())
    }
}

struct Run<'a> {
    report: Report,
    show: &'a mut dyn FnMut(&Verdict),
}

impl Run<'_> {
    /// Every later check opens, syncs and closes, and would only fail the same way.
    fn basics(&mut self, rig: &Rig) -> Result<(), Check> {
        let trial = self.require(Check::Sync, rig.open_synced())?;
        self.require(Check::Close, trial.close())?;
        self.require(Check::Reopen, lifecycle::reopen(rig))
    }

    fn scenarios(&mut self, rig: &Rig, mut source: Source, shared_process: bool) {
        let shared = || Outcome::Skipped("the process is shared with other tests".into());
        let leaks = if shared_process { shared() } else { lifecycle::leaks(rig).into() };
        self.record(Check::Leaks, leaks);

        let changes = match source.change {
            Some(_) => subscriptions::changes(rig, &mut source).into(),
            None => Outcome::Skipped("no change command was given".into()),
        };
        if matches!(changes, Outcome::Failed(_)) {
            // The other checks would each wait for a change that is known not to come.
            source.change = None;
        }
        self.record(Check::Changes, changes);
        self.record(Check::SecondSubscription, subscriptions::second(rig, &mut source).into());
        self.record(Check::NoMatch, subscriptions::no_match(rig).into());
        self.record(Check::Unsubscribe, subscriptions::unsubscribe(rig, &mut source).into());
        self.outage(rig, &mut source);
        self.record(Check::Silence, lifecycle::silence(rig, &mut source).into());
    }

    fn outage(&mut self, rig: &Rig, source: &mut Source) {
        let Some((stop, start)) = source.outage.take() else {
            let skipped = Outcome::Skipped("no stop and start commands were given".into());
            self.record(Check::Outage, skipped.clone());
            return self.record(Check::Recovery, skipped);
        };
        let scene = outage::Scene::set(rig);
        let Ok(scene) = scene.map_err(|why| self.record(Check::Outage, Outcome::Failed(why)))
        else {
            return self.skip_while(|check| check == Check::Recovery);
        };
        let endured = self.require(Check::Outage, scene.endure(stop));
        // Whatever the plugin did, the source is left running.
        match (outage::restart(start), endured) {
            (Err(why), _) => self.record(Check::Recovery, Outcome::Failed(why)),
            (Ok(()), Ok(seen)) => self.record(Check::Recovery, scene.recover(seen, source).into()),
            (Ok(()), Err(_)) => self.skip_while(|check| check == Check::Recovery),
        }
    }

    fn require<T>(&mut self, check: Check, result: Result<T, String>) -> Result<T, Check> {
        self.record(check, result.as_ref().map(drop).map_err(String::clone).into());
        result.map_err(|_| check)
    }

    /// Skips the checks that come next, on account of the last failure.
    fn skip_while(&mut self, skips: impl Fn(Check) -> bool) {
        while let Some(verdict) = self.report.skip_next().filter(|next| skips(next.check)) {
            self.record(verdict.check, verdict.outcome);
        }
    }

    fn record(&mut self, check: Check, outcome: Outcome) {
        let verdict = Verdict { check, outcome };
        (self.show)(&verdict);
        self.report.verdicts.push(verdict);
    }
}
