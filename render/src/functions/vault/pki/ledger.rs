//! Decides, for each request, between a certificate on disk and a new one.
//!
//! Which files to search, and which parts are needed, shows only when templates run. So they first
//! run on trial, with what has been found so far. Vault is asked once one of them has lacked a part
//! and no file is left to search, or once the certificate is due.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use foldhash::{HashMap, HashSet};
use liveconf_template::Str;
use log::{info, warn};

use super::fit;
use super::recover::{Recovered, Stock, recover};
use super::value::Parts;
use crate::digest::fingerprint;
use crate::functions::vault::request::Write;
use crate::state::{Key, State};

/// A reused certificate is replaced up to this share of its life early.
const JITTER: f64 = 0.05;
/// How long Vault may take to replace one before that is worth a warning.
const GRACE: Duration = Duration::from_secs(1);

/// What one call was given.
pub struct Use {
    pub(super) request: Write,
    pub(super) served: Served,
}

pub(super) enum Served {
    Issued(Str),
    /// Nothing, while Vault is asked.
    Awaited,
    Held {
        lacked: Rc<Cell<bool>>,
        is_trial: bool,
        /// Whether no other data was missing, which might have named more files.
        is_certain: bool,
    },
}

#[derive(Default)]
pub struct Certificates {
    entries: HashMap<Write, Entry>,
    /// What each template writes, by destination.
    files: HashMap<Key, Files>,
    /// In the order of their calls, which is likely to be that of their certificates in a file.
    unsettled: Vec<Write>,
    /// The templates to run again, by destination.
    outdated: HashSet<Key>,
    next_due: Option<SystemTime>,
    /// The destinations that have been searched for a certificate that cannot be reused.
    unchecked: HashSet<Key>,
}

#[derive(Default)]
struct Entry {
    readers: HashSet<Key>,
    /// The readers that can do with `held`, though it is not whole.
    content: HashSet<Key>,
    /// The readers whose files are searched, each with how many of those it had.
    places: Vec<(Key, usize)>,
    has_new_files: bool,
    is_lacking: bool,
    held: Option<Rc<Parts>>,
    /// The end of a certificate in the files that was due when it was found.
    lapses: Option<SystemTime>,
    /// That of `held`, or of the one that lapses once Vault is asked.
    term: Option<Term>,
    is_issuing: bool,
    /// Whether a template has made the call, with no new certificate, since it was last due.
    is_overdue: bool,
}

/// In the order in which they became known.
#[derive(Default)]
struct Files {
    paths: Vec<PathBuf>,
    known: HashSet<PathBuf>,
}

struct Term {
    /// When to replace it and, from then on, when to say that it has not been.
    due: SystemTime,
    expires: SystemTime,
}

impl Use {
    pub fn lacked_a_part(&self) -> bool {
        matches!(&self.served, Served::Held { lacked, .. } if lacked.get())
    }
}

impl Certificates {
    pub(super) fn is_issuing(&self, request: &Write) -> bool {
        self.entries.get(request).map_or_else(|| !fit::is_checkable(request), |it| it.is_issuing)
    }

    pub(super) fn held(&self, request: &Write) -> Option<Rc<Parts>> {
        self.entries.get(request)?.held.clone()
    }

    pub(super) fn suffices(&self, request: &Write, reader: Option<&Key>) -> bool {
        self.entries.get(request).zip(reader).is_some_and(|(it, key)| it.content.contains(key))
    }

    /// For a reload, after which templates may use other parts.
    pub fn forget_trials(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.content.clear());
    }

    /// Takes in a run of the template for `reader`, which also writes `side_files`. Returns what
    /// its certificates were made for, as [`Record::certificates`](crate::state::Record) has it.
    pub fn note_run(
        &mut self,
        reader: &Key,
        uses: Vec<Use>,
        side_files: &[PathBuf],
    ) -> BTreeMap<String, String> {
        let mut purposes = BTreeMap::new();
        let files = self.files.entry(reader.clone()).or_default();
        if uses.iter().any(|it| matches!(it.served, Served::Held { .. })) {
            files.add([reader.path().into()].iter().chain(side_files));
        }
        for Use { request, served } in uses {
            if !fit::is_checkable(&request) {
                if matches!(served, Served::Awaited)
                    && self.unchecked.insert(reader.clone())
                    && Stock::of([reader.path().into()].iter()).has_leaf_for(&request)
                {
                    warn_of_reissue(reader.path(), "an argument cannot be checked against it");
                }
                continue;
            }
            let entry = self.entries.entry(request.clone()).or_default();
            entry.readers.insert(reader.clone());
            let certificate = match served {
                Served::Issued(certificate) => {
                    (entry.held, entry.term) = (None, None);
                    Some(certificate)
                }
                Served::Awaited => {
                    entry.is_overdue = true;
                    None
                }
                Served::Held { lacked, is_trial, is_certain } => {
                    entry.is_overdue = entry.is_issuing;
                    entry.note_files(reader, files.paths.len());
                    if lacked.get() {
                        entry.content.remove(reader);
                        entry.is_lacking |= is_certain;
                    } else if is_trial && entry.content.insert(reader.clone()) {
                        self.outdated.insert(reader.clone());
                    }
                    if entry.is_lacking || entry.has_new_files {
                        self.unsettled.push(request.clone());
                    }
                    entry.certificate().cloned()
                }
            };
            purposes.extend(certificate.map(|it| (digest(&it), fingerprint(request.arguments()))));
        }
        purposes
    }

    /// Searches and decides, and returns the destinations whose templates must run again.
    pub fn settle(&mut self, threshold: f64, state: &mut State) -> HashSet<Key> {
        let (mut stock, now) = (Default::default(), SystemTime::now());
        for request in std::mem::take(&mut self.unsettled) {
            let mut found = self.search(&request, threshold, state, &mut stock);
            let Some(entry) = self.entries.get_mut(&request) else { continue };
            let is_lacking = std::mem::take(&mut entry.is_lacking);
            entry.has_new_files = false;
            let lapsing = found.take_if(|it| entry.held.is_none() && it.due <= now);
            entry.lapses = entry.lapses.max(lapsing.map(|it| it.expires));
            if let Some(Recovered { parts, due, expires }) = found {
                entry.held = Some(parts.into());
                entry.term.get_or_insert(Term { due, expires });
            } else if is_lacking {
                if entry.held.take().is_some() {
                    let why = "a template uses its key, CA or whole chain, and none on disk fits";
                    warn_of_reissue(first_place(&entry.readers), why);
                }
                entry.is_issuing = true;
                entry.term = entry.lapses.map(|expires| Term { due: now + GRACE, expires });
            } else {
                continue;
            }
            let due = entry.term.as_ref().map(|term| term.due);
            self.next_due = self.next_due.into_iter().chain(due).min();
            self.outdated.extend(entry.readers.iter().cloned());
        }
        std::mem::take(&mut self.outdated)
    }

    /// When [`Certificates::replace_due`] next has work.
    pub fn next_due(&self) -> Option<SystemTime> {
        self.next_due
    }

    /// Has Vault asked for those that are due. They are served until it answers, with warnings.
    /// A run that renders `once` only warns.
    pub fn replace_due(&mut self, now: SystemTime, once: bool) {
        if self.next_due.take_if(|due| *due <= now).is_none() {
            return;
        }
        for entry in self.entries.values_mut() {
            let Some(term) = entry.term.as_mut().filter(|_| entry.is_issuing || !once) else {
                continue;
            };
            if term.due <= now {
                let place = first_place(&entry.readers);
                let left = term.expires.duration_since(now).unwrap_or_default();
                let life = life_left(left);
                if !std::mem::replace(&mut entry.is_issuing, true) {
                    info!(target: "view", "replacing a certificate for {place:?}, which {life}");
                    term.due = now + GRACE;
                } else {
                    // If not, its templates have stopped making the call, or have yet to run.
                    if std::mem::take(&mut entry.is_overdue) {
                        warn!(target: "view", "Vault has not replaced a certificate for {place:?}, which {life}");
                    } else if left.is_zero() {
                        continue;
                    }
                    let pause = if left.is_zero() { Duration::from_mins(5) } else { left / 4 };
                    term.due = now + pause.clamp(GRACE, Duration::from_hours(1));
                }
                self.outdated.extend(entry.readers.iter().cloned());
            }
            self.next_due = self.next_due.into_iter().chain([term.due]).min();
        }
    }

    /// More than the entry holds, if its new files give that. Requests that search the same files
    /// share the stock.
    fn search(
        &self,
        request: &Write,
        threshold: f64,
        state: &mut State,
        (stocked, stock): &mut (Vec<(Key, usize)>, Stock),
    ) -> Option<Recovered> {
        let entry = self.entries.get(request).filter(|it| it.has_new_files)?;
        if *stocked != entry.places {
            let files = entry.places.iter().filter_map(|(reader, _)| self.files.get(reader));
            *stock = Stock::of(files.flat_map(|files| &files.paths));
            stocked.clone_from(&entry.places);
        }
        let purpose = fingerprint(request.arguments());
        let mut is_anothers = |digest: String| {
            let is_known =
                |key| state.get(key).certificates.get(&digest).is_some_and(|it| *it != purpose);
            entry.readers.iter().any(is_known)
        };
        let is_free = |certificate: &Str| match entry.certificate() {
            Some(own) => own == certificate,
            None => {
                !entry.is_issuing
                    && !is_anothers(digest(certificate))
                    && self.entries.values().all(|other| other.certificate() != Some(certificate))
            }
        };
        let share = if threshold > 0.0 && threshold < 1.0 { threshold } else { 1.0 - JITTER };
        let share = share * (1.0 - JITTER * fastrand::f64());
        recover(stock, request, share, is_free)
            .filter(|it| entry.held.as_deref() != Some(&it.parts))
    }
}

impl Entry {
    fn certificate(&self) -> Option<&Str> {
        self.held.as_ref()?.certificate.as_ref()
    }

    fn note_files(&mut self, reader: &Key, count: usize) {
        match self.places.iter_mut().find(|(known, _)| known == reader) {
            Some((_, known)) if *known == count => return,
            Some((_, known)) => *known = count,
            None => self.places.push((reader.clone(), count)),
        }
        self.has_new_files = true;
    }
}

impl Files {
    fn add<'f>(&mut self, paths: impl Iterator<Item = &'f PathBuf>) {
        self.paths.extend(paths.filter(|&path| self.known.insert(path.clone())).cloned());
    }
}

/// A request may have come from a secret, so a destination names it.
fn first_place(readers: &HashSet<Key>) -> &Path {
    readers.iter().map(Key::path).min().unwrap_or("".as_ref())
}

/// Or a run from cron would issue one each time, and nobody would know why.
fn warn_of_reissue(place: &Path, why: &str) {
    warn!(target: "view", "the certificate for {place:?} is not reused: {why}");
}

fn life_left(left: Duration) -> String {
    match left.as_secs() {
        _ if left.is_zero() => "has expired".into(),
        seconds @ ..120 => format!("has {seconds}s left"),
        seconds @ ..7200 => format!("has {}m left", seconds / 60),
        seconds => format!("has {}h left", seconds / 3600),
    }
}

fn digest(certificate: &Str) -> String {
    fingerprint([certificate.as_bytes()])
}
