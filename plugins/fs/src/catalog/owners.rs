//! Which documents define each key.

use foldhash::HashMap;
use liveconf_core::KeyBuf;
use smallvec::SmallVec;

use crate::place::Place;

/// Where a document is: its line, then its index among those of one section.
pub type Position = (u32, u32);

/// A document that defines a key, or that did so until a moment ago.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    pub place: Place,
    pub position: Position,
    /// It is gone, and its value stays in the store until its grace is over.
    pub departed: bool,
}

pub enum Arrival {
    Alone,
    /// Other documents define the key too. `unseated` is set if the old winner was dropped.
    Shared {
        unseated: bool,
    },
}

#[derive(Default)]
pub struct Owners(HashMap<KeyBuf, OwnersOfKey>);

#[derive(Default)]
struct OwnersOfKey {
    /// Sorted. The store has the first one's value.
    all: SmallVec<[Owner; 1]>,
    /// Spares a search of them all for each document, where many share a key.
    any_departed: bool,
}

impl OwnersOfKey {
    fn has_departed(&self, place: &Place) -> bool {
        self.any_departed && self.all.iter().any(|owner| owner.departed && owner.place == *place)
    }

    fn retain(&mut self, stays: impl Fn(&Owner) -> bool) {
        self.all.retain(|owner| stays(owner));
        self.any_departed = self.all.iter().any(|owner| owner.departed);
    }
}

impl Owners {
    pub fn of(&self, key: &KeyBuf) -> &[Owner] {
        self.0.get(key).map_or(&[], |owners| &owners.all)
    }

    pub fn depart(&mut self, key: &KeyBuf, place: &Place, position: Position) {
        let present = Owner { place: place.clone(), position, departed: false };
        if let Some(owners) = self.0.get_mut(key)
            && let Ok(index) = owners.all.binary_search(&present)
        {
            (owners.all[index].departed, owners.any_departed) = (true, true);
        }
    }

    /// Adds an owner.
    ///
    /// It succeeds the owners that have departed from its file or, if none has, from any: the
    /// resource was edited, or else moved.
    pub fn arrive(&mut self, key: &KeyBuf, place: &Place, position: Position) -> Arrival {
        let owners = self.0.entry(key.clone()).or_default();
        let edited = owners.has_departed(place);
        let stays = |owner: &Owner| !owner.departed || (edited && owner.place != *place);
        let unseated = owners.all.first().is_some_and(|winner| !stays(winner));
        if owners.any_departed {
            owners.retain(stays);
        }
        let (all, owner) =
            (&mut owners.all, Owner { place: place.clone(), position, departed: false });
        all.insert(all.partition_point(|other| *other < owner), owner);
        if all.len() == 1 { Arrival::Alone } else { Arrival::Shared { unseated } }
    }

    pub fn has_departed(&self, key: &KeyBuf, place: &Place) -> bool {
        self.0.get(key).is_some_and(|owners| owners.has_departed(place))
    }

    /// Drops the owners that have departed from a file.
    pub fn expire(&mut self, key: &KeyBuf, place: &Place) {
        if let Some(owners) = self.0.get_mut(key) {
            owners.retain(|owner| !(owner.departed && owner.place == *place));
            if owners.all.is_empty() {
                self.0.remove(key);
            }
        }
    }
}
