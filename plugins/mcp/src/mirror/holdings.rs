//! The resources of one collection as the server sent them, and how a response changes them.

use std::collections::BTreeMap;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use liveconf_core::backend::Batch;
use liveconf_core::{Fault, FaultCode, KeyBuf, SubscriptionId};

use crate::decode::{Decoder, Envelope};
use crate::target::Target;

/// Entries are compared by their bytes, since a restarted server reuses versions.
#[derive(Default)]
pub struct Holdings {
    by_name: HashMap<String, Held>,
    /// What is wrong with entries that the store was not told of. It lasts until the next whole set.
    strays: Vec<Fault>,
}

struct Held {
    entry: Bytes,
    key: KeyBuf,
    /// Its version, or why it cannot be read.
    state: Result<String, String>,
}

/// Where changes go.
pub struct Delivery<'a> {
    pub batch: &'a Batch,
    pub to: &'a [SubscriptionId],
    pub target: &'a Target,
    pub decoder: &'a mut Decoder,
}

/// One response, as it is applied.
#[derive(Default)]
struct Pass {
    complaints: Vec<String>,
    /// The names that were delivered, if a removal could follow.
    delivered: Option<Vec<String>>,
    gone: Vec<KeyBuf>,
}

impl Holdings {
    pub fn len(&self) -> usize {
        self.by_name.len()
    }

    pub fn strays(&self) -> &[Fault] {
        &self.strays
    }

    /// An unreadable resource is listed with no version, so that it is sent again or removed.
    pub fn versions(&self) -> BTreeMap<String, String> {
        let version = |held: &Held| held.state.clone().unwrap_or_default();
        self.by_name.iter().map(|(name, held)| (name.clone(), version(held))).collect()
    }

    /// Gives a new subscription all that is held.
    pub fn replay(&self, delivery: &mut Delivery) {
        for held in self.by_name.values() {
            if let Ok(envelope) = delivery.decoder.open(held.entry.clone(), delivery.target) {
                // Any error is known already, and the subscription has now been told of it.
                let _ = delivery.send(&envelope);
            }
        }
    }

    /// Applies a whole set, and returns what is wrong with it.
    pub fn replace(&mut self, entries: Vec<Bytes>, delivery: &mut Delivery) -> Vec<String> {
        let mut before: HashMap<Bytes, (String, Held)> =
            self.by_name.drain().map(|(name, held)| (held.entry.clone(), (name, held))).collect();
        let mut pass = Pass { delivered: (!before.is_empty()).then(Vec::new), ..Pass::default() };
        self.strays.clear();
        self.by_name.reserve(entries.len());
        for entry in entries {
            match before.remove(&entry) {
                Some((name, held)) if !self.by_name.contains_key(&name) => {
                    pass.note(&name, &held);
                    // The new bytes take the place of the old, to free the old response.
                    self.by_name.insert(name, Held { entry, ..held });
                }
                _ => self.take(entry, true, delivery, &mut pass),
            }
        }

        let any_nameless = self.strays.iter().any(|fault| fault.code == FaultCode::Invalid);
        for (name, held) in before.into_values() {
            match self.by_name.get(&name) {
                Some(now) if now.key == held.key => {}
                // An entry with no name could be any of the missing ones.
                None if any_nameless => drop(self.by_name.insert(name, held)),
                _ => pass.gone.push(held.key),
            }
        }
        self.finish(pass, delivery)
    }

    /// Applies an increment, and returns what is wrong with it.
    pub fn amend(
        &mut self,
        entries: Vec<Bytes>,
        removed: &[String],
        delivery: &mut Delivery,
    ) -> Vec<String> {
        let gone = removed.iter().filter_map(|name| Some(self.by_name.remove(name)?.key)).collect();
        let mut pass = Pass { delivered: Some(Vec::new()), gone, ..Pass::default() };
        for entry in entries {
            // A copy, or each increment would stay in memory for as long as any part of it.
            self.take(Bytes::copy_from_slice(&entry), false, delivery, &mut pass);
        }
        self.finish(pass, delivery)
    }

    fn take(&mut self, entry: Bytes, whole: bool, delivery: &mut Delivery, pass: &mut Pass) {
        let target = delivery.target;
        let mut envelope = match delivery.decoder.open(entry.clone(), target) {
            Ok(envelope) => envelope,
            Err(cause) => {
                let cause = format!("a resource cannot be identified: {cause}");
                self.add_stray(Fault::new(FaultCode::Invalid, &target.collection, &cause));
                return pass.complaints.push(cause);
            }
        };
        let name = &envelope.metadata.name;
        match self.by_name.get(name) {
            Some(_) if whole => {
                let cause = format_args!("{name} was sent twice; the first is used");
                return self.add_stray(Fault::new(FaultCode::Collision, &target.collection, cause));
            }
            Some(held) if held.entry == entry => return pass.note(name, held),
            _ => {}
        }
        let outcome = delivery.send(&envelope);
        let key = envelope.owned_key(target);
        let name = std::mem::take(&mut envelope.metadata.name);
        let held = Held { entry, key, state: outcome.map(|()| envelope.metadata.version) };
        pass.note(&name, &held);
        if let Some(delivered) = &mut pass.delivered {
            delivered.push(name.clone());
        }
        pass.gone.extend(self.by_name.insert(name, held).map(|old| old.key));
    }

    fn add_stray(&mut self, fault: Fault) {
        if self.strays.iter().all(|stray| stray.code != fault.code) {
            self.strays.push(fault);
        }
    }

    /// A key can come under a new name, as when a server of another sort takes over an address.
    fn finish(&self, pass: Pass, delivery: &Delivery) -> Vec<String> {
        let delivered = pass.delivered.iter().flatten().filter_map(|name| self.by_name.get(name));
        let kept: HashSet<_> = delivered.map(|held| held.key.as_key()).collect();
        for key in pass.gone.iter().map(KeyBuf::as_key).filter(|key| !kept.contains(key)) {
            delivery.to.iter().for_each(|&id| delivery.batch.remove(id, key));
        }
        pass.complaints
    }
}

impl Pass {
    fn note(&mut self, name: &str, held: &Held) {
        if let Err(cause) = &held.state {
            self.complaints.push(format!("{name}: {cause}"));
        }
    }
}

impl Delivery<'_> {
    /// Puts a resource, or tells the store to keep its last good value.
    fn send(&mut self, envelope: &Envelope) -> Result<(), String> {
        let item = self.decoder.item(envelope, self.target).inspect_err(|cause| {
            let key = envelope.key(self.target);
            let fault = Fault::new(FaultCode::Invalid, key.to_string(), cause);
            self.to.iter().for_each(|&id| self.batch.reject(id, key, &fault));
        })?;
        self.to.iter().for_each(|&id| self.batch.put(id, &item));
        Ok(())
    }
}
