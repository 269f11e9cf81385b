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

/// The owners of each key are sorted, and the store has the first one's value.
#[derive(Default)]
pub struct Owners(HashMap<KeyBuf, SmallVec<[Owner; 1]>>);

impl Owners {
    pub fn of(&self, key: &KeyBuf) -> &[Owner] {
        self.0.get(key).map_or(&[], |owners| owners)
    }

    pub fn depart(&mut self, key: &KeyBuf, place: &Place, position: Position) {
        let present = Owner { place: place.clone(), position, departed: false };
        if let Some(owners) = self.0.get_mut(key)
            && let Ok(index) = owners.binary_search(&present)
        {
            owners[index].departed = true;
        }
    }

    /// Adds an owner.
    ///
    /// It succeeds the owners that have departed from its file or, if none has, from any: the
    /// resource was edited, or else moved.
    pub fn arrive(&mut self, key: &KeyBuf, place: &Place, position: Position) -> Arrival {
        let owners = self.0.entry(key.clone()).or_default();
        let edited = owners.iter().any(|owner| owner.departed && owner.place == *place);
        let stays = |owner: &Owner| !owner.departed || (edited && owner.place != *place);
        let unseated = owners.first().is_some_and(|winner| !stays(winner));
        owners.retain(|owner| stays(owner));
        let owner = Owner { place: place.clone(), position, departed: false };
        owners.insert(owners.partition_point(|other| *other < owner), owner);
        if owners.len() == 1 { Arrival::Alone } else { Arrival::Shared { unseated } }
    }

    pub fn has_departed(&self, key: &KeyBuf, place: &Place) -> bool {
        self.of(key).iter().any(|owner| owner.departed && owner.place == *place)
    }

    /// Drops the owners that have departed from a file.
    pub fn expire(&mut self, key: &KeyBuf, place: &Place) {
        if let Some(owners) = self.0.get_mut(key) {
            owners.retain(|owner| !(owner.departed && owner.place == *place));
            if owners.is_empty() {
                self.0.remove(key);
            }
        }
    }
}
