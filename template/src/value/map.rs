//! Go's maps: shared, mutable, and read in the order of their keys.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;

use super::table::Table;
use super::{Str, Type, Value, heap, lending};
use crate::{Error, Result};

/// A Go map. Clones are the same map: a change through one shows in all.
#[derive(Clone)]
pub struct Map {
    ty: &'static Type,
    shared: Option<Rc<Shared>>,
}

pub(super) struct Shared {
    /// Copied on a write while [`Entries`] of it exist, so no borrow outlives a call.
    pub(super) table: RefCell<Rc<Table>>,
    /// Whether the search for cycles will start from here.
    pub(super) suspected: Cell<bool>,
    frozen: Cell<bool>,
    /// Whether it is lent, and the present run has not changed it.
    pub(super) lent: Cell<bool>,
}

/// A map's keys and values as they were at one moment, sorted by key.
pub struct Entries(Option<Rc<Table>>);

impl Deref for Entries {
    type Target = [(Value, Value)];

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.0.as_ref().map_or(&[], |table| table.entries())
    }
}

impl Map {
    /// An empty map of the map type `ty`.
    pub fn new(ty: &'static Type) -> Self {
        Self::from_table(ty, Table::with_capacity(0))
    }

    /// A map of `entries`, which must suit `ty`. Of two with the same key, the last wins.
    pub fn from_entries(
        ty: &'static Type,
        entries: impl IntoIterator<Item = (impl Into<Value>, impl Into<Value>)>,
    ) -> Self {
        let entries = entries.into_iter();
        let mut table = Table::with_capacity(entries.size_hint().0);
        for (key, value) in entries {
            table.insert(key.into(), value.into());
        }
        Self::from_table(ty, table)
    }

    fn from_table(ty: &'static Type, table: Table) -> Self {
        Self::sharing(ty, Rc::new(table))
    }

    fn sharing(ty: &'static Type, table: Rc<Table>) -> Self {
        let (suspected, frozen) = Default::default();
        let (table, lent) = (RefCell::new(table), Cell::new(lending::is_lending()));
        Self::from_shared(ty, Rc::new(Shared { table, suspected, frozen, lent }))
    }

    /// Marks a map that stands for several equal ones, so that merging into it makes a copy. It
    /// must not be a `map[string]interface {}`, which templates can change directly.
    pub fn frozen(self) -> Self {
        self.shared.iter().for_each(|shared| shared.frozen.set(true));
        self
    }

    /// A copy that may be changed, if this is [frozen](Self::frozen).
    pub(crate) fn thawed(&self) -> Option<Self> {
        let shared = self.shared.as_ref().filter(|shared| shared.frozen.get())?;
        Some(Self::sharing(self.ty, shared.table.borrow().clone()))
    }

    pub(super) fn from_shared(ty: &'static Type, shared: Rc<Shared>) -> Self {
        Self { ty, shared: Some(shared) }
    }

    /// The nil map, which is empty and refuses insertion.
    pub fn nil(ty: &'static Type) -> Self {
        Self { ty, shared: None }
    }

    /// The map type.
    #[inline]
    pub fn ty(&self) -> &'static Type {
        self.ty
    }

    /// Whether it is the nil map.
    pub fn is_nil(&self) -> bool {
        self.shared.is_none()
    }

    /// What `%p` prints, which is the same for clones; 0 for nil.
    pub fn address(&self) -> usize {
        self.shared.as_ref().map_or(0, |shared| Rc::as_ptr(shared).addr())
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.shared.as_ref().map_or(0, |shared| shared.table.borrow().entries().len())
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value under `key`, whose type counts: an `int64` does not find an `int`.
    #[inline]
    pub fn get(&self, key: &Value) -> Option<Value> {
        self.shared.as_ref()?.table.borrow().get(key).cloned()
    }

    /// The value under a `string` key.
    pub fn get_str(&self, key: impl Into<Str>) -> Option<Value> {
        self.get(&Value::Str(key.into()))
    }

    /// Sets the value under `key`. It fails only on the nil map.
    pub fn insert(&self, key: impl Into<Value>, value: impl Into<Value>) -> Result<()> {
        let shared = self.shared.as_ref().ok_or_else(|| Error::new("cannot add to a nil map"))?;
        let value = value.into();
        lending::before_change(shared);
        if value.is_container() && !lending::is_lending() && !shared.suspected.replace(true) {
            heap::suspect(Rc::downgrade(shared));
        }
        Rc::make_mut(&mut shared.table.borrow_mut()).insert(key.into(), value);
        Ok(())
    }

    /// Takes out the value under `key`.
    pub fn remove(&self, key: &Value) -> Option<Value> {
        let shared = self.shared.as_ref()?;
        lending::before_change(shared);
        Rc::make_mut(&mut shared.table.borrow_mut()).remove(key)
    }

    /// The entries, without copying them. The map may be changed while they are in use.
    pub fn entries(&self) -> Entries {
        Entries(self.shared.as_ref().map(|shared| {
            let mut table = shared.table.borrow_mut();
            if !table.is_sorted() {
                Rc::make_mut(&mut table).sort();
            }
            Rc::clone(&table)
        }))
    }
}
