//! Maps that outlive a run, and whose changes do not.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::map::Shared;
use super::table::Table;

thread_local! {
    static LENDING: Cell<bool> = const { Cell::new(false) };
    /// The lent maps that this run has changed, each with what it held before.
    static CHANGED: RefCell<Vec<(Rc<Shared>, Rc<Table>)>> = const { RefCell::new(Vec::new()) };
}

/// Makes values that many runs will share. A run may change any map that `make` has made, and the
/// map is put back as it was when that run ends.
pub fn lending<T>(make: impl FnOnce() -> T) -> T {
    let outer = LENDING.replace(true);
    let made = make();
    LENDING.set(outer);
    made
}

#[inline]
pub(super) fn is_lending() -> bool {
    LENDING.get()
}

#[inline]
pub(super) fn before_change(map: &Rc<Shared>) {
    if map.lent.get() && !is_lending() {
        map.lent.set(false);
        CHANGED.with_borrow_mut(|changed| changed.push((map.clone(), map.table.borrow().clone())));
    }
}

pub(super) fn undo_changes() {
    for (map, table) in CHANGED.take() {
        map.table.replace(table);
        map.lent.set(true);
    }
}
