//! Decides, for each request, between a certificate on disk and a new one.
//!
//! Which files to search, and which parts are needed, shows only when templates run. So they first
//! run on trial, with what has been found so far. Vault is asked once one of them has lacked a part
//! and no file is left to search, or once the certificate is due.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use foldhash::{HashMap, HashSet};
use liveconf_template::Str;
use log::{info, warn};

use super::fit;
use super::recover::{Stock, recover};
use super::value::Parts;
use crate::data::fingerprint;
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
    /// In the order of their calls, which is likely to be that of their certificates in a file.
    unsettled: Vec<Write>,
    /// The templates to run again, by destination.
    outdated: HashSet<Key>,
    next_due: Option<SystemTime>,
}

#[derive(Default)]
struct Entry {
    readers: HashSet<Key>,
    /// The readers that can do with `held`, though it is not whole.
    content: HashSet<Key>,
    files: Vec<PathBuf>,
    has_new_files: bool,
    is_lacking: bool,
    held: Option<Held>,
    is_issuing: bool,
    /// Whether a template has been given `held` since it was last found to be due.
    is_overdue: bool,
}

struct Held {
    parts: Rc<Parts>,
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
        Some(self.entries.get(request)?.held.as_ref()?.parts.clone())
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
        for Use { request, served } in uses.into_iter().filter(|it| fit::is_checkable(&it.request))
        {
            let entry = self.entries.entry(request.clone()).or_default();
            entry.readers.insert(reader.clone());
            let certificate = match served {
                Served::Issued(certificate) => {
                    entry.held = None;
                    Some(certificate)
                }
                Served::Held { lacked, is_trial, is_certain } => {
                    entry.is_overdue = entry.is_issuing;
                    entry.add_files([reader.path().into()].iter().chain(side_files));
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
        let mut stock = Stock::default();
        for request in std::mem::take(&mut self.unsettled) {
            let found = self.search(&request, threshold, state, &mut stock);
            let Some(entry) = self.entries.get_mut(&request) else { continue };
            let is_lacking = std::mem::take(&mut entry.is_lacking);
            entry.has_new_files = false;
            if let Some(found) = found {
                let due = entry.held.as_ref().map_or(found.due, |held| held.due);
                self.next_due = self.next_due.into_iter().chain([due]).min();
                entry.held = Some(Held { due, ..found });
            } else if is_lacking {
                (entry.is_issuing, entry.held) = (true, None);
            } else {
                continue;
            }
            self.outdated.extend(entry.readers.iter().cloned());
        }
        std::mem::take(&mut self.outdated)
    }

    /// When [`Certificates::replace_due`] next has work.
    pub fn next_due(&self) -> Option<SystemTime> {
        self.next_due
    }

    /// Has Vault asked for those that are due. They are served until it answers, with warnings.
    pub fn replace_due(&mut self, now: SystemTime) {
        if self.next_due.take_if(|due| *due <= now).is_none() {
            return;
        }
        for entry in self.entries.values_mut() {
            let Some(held) = &mut entry.held else { continue };
            if held.due <= now {
                // The request may have come from a secret, so a destination names it.
                let place = entry.readers.iter().map(Key::path).min().unwrap_or("".as_ref());
                let left = held.expires.duration_since(now).unwrap_or_default();
                let life = life_left(left);
                if !std::mem::replace(&mut entry.is_issuing, true) {
                    info!(target: "view", "replacing a certificate for {place:?}, which {life}");
                    held.due = now + GRACE;
                } else {
                    // If not, its templates have stopped making the call, or have yet to run.
                    if std::mem::take(&mut entry.is_overdue) {
                        warn!(target: "view", "Vault has not replaced a certificate for {place:?}, which {life}");
                    } else if left.is_zero() {
                        continue;
                    }
                    let pause = if left.is_zero() { Duration::from_mins(5) } else { left / 4 };
                    held.due = now + pause.clamp(GRACE, Duration::from_hours(1));
                }
                self.outdated.extend(entry.readers.iter().cloned());
            }
            self.next_due = self.next_due.into_iter().chain([held.due]).min();
        }
    }

    /// More than the entry holds, if its new files give that.
    fn search(
        &self,
        request: &Write,
        threshold: f64,
        state: &mut State,
        stock: &mut Stock,
    ) -> Option<Held> {
        let entry = self.entries.get(request).filter(|it| it.has_new_files)?;
        let purposes: BTreeMap<_, _> =
            entry.readers.iter().flat_map(|key| state.get(key).certificates.clone()).collect();
        let purpose = fingerprint(request.arguments());
        let is_free = |certificate: &Str| match entry.certificate() {
            Some(own) => own == certificate,
            None => {
                !entry.is_issuing
                    && purposes.get(&digest(certificate)).is_none_or(|known| *known == purpose)
                    && self.entries.values().all(|other| other.certificate() != Some(certificate))
            }
        };
        let share = if threshold > 0.0 && threshold < 1.0 { threshold } else { 1.0 - JITTER };
        let share = share * (1.0 - JITTER * fastrand::f64());
        let found = recover(stock.load(&entry.files), request, share, is_free)?;
        let is_new = entry.held.as_ref().is_none_or(|held| *held.parts != found.parts);
        is_new.then(|| Held { parts: found.parts.into(), due: found.due, expires: found.expires })
    }
}

impl Entry {
    fn certificate(&self) -> Option<&Str> {
        self.held.as_ref()?.parts.certificate.as_ref()
    }

    fn add_files<'f>(&mut self, files: impl Iterator<Item = &'f PathBuf>) {
        let mut known: HashSet<&PathBuf> = self.files.iter().collect();
        let new: Vec<_> = files.filter(|file| known.insert(file)).cloned().collect();
        self.has_new_files |= !new.is_empty();
        self.files.extend(new);
    }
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
