//! What Go's collector does and reference counts do not: knowing how much is in use, dropping
//! deep values, and freeing cycles.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;
use std::rc::Weak;

use foldhash::HashMap;

use super::map::Shared;
use super::{Map, Value, lending, types};

thread_local! {
    static IN_USE: Cell<usize> = const { Cell::new(0) };
    static DROP_DEPTH: Cell<usize> = const { Cell::new(0) };
    static RUNS: Cell<usize> = const { Cell::new(0) };
    /// Maps that were given a container after they were made. Every cycle passes through one.
    static SUSPECTS: RefCell<Vec<Weak<Shared>>> = const { RefCell::new(Vec::new()) };
}

/// About how many bytes this thread's values hold.
#[inline]
pub fn in_use() -> usize {
    IN_USE.get()
}

#[inline]
pub(super) fn claim(bytes: usize) {
    IN_USE.set(IN_USE.get() + bytes);
}

#[inline]
pub(super) fn release(bytes: usize) {
    IN_USE.set(IN_USE.get() - bytes);
}

#[inline]
pub(super) fn size_of_container<T>(capacity: usize) -> usize {
    const HEADERS: usize = 96;
    HEADERS + capacity * size_of::<T>()
}

/// Runs `drop_members`, on more stack if a long chain of containers is using this one up.
#[inline]
pub(super) fn drop_nested(drop_members: impl FnOnce()) {
    let depth = DROP_DEPTH.get();
    DROP_DEPTH.set(depth + 1);
    if depth % 32 == 31 {
        stacker::maybe_grow(128 << 10, 2 << 20, drop_members);
    } else {
        drop_members();
    }
    DROP_DEPTH.set(depth);
}

pub(super) fn suspect(map: Weak<Shared>) {
    SUSPECTS.with_borrow_mut(|suspects| {
        if suspects.len() == suspects.capacity() {
            suspects.retain(|map| map.strong_count() > 0);
            suspects.reserve(suspects.len());
        }
        suspects.push(map);
    });
}

/// Lives as long as a run. A function may start another, so only the last to end frees cycles.
pub struct RunGuard(());

impl RunGuard {
    pub fn enter() -> Self {
        RUNS.set(RUNS.get() + 1);
        Self(())
    }
}

impl Drop for RunGuard {
    fn drop(&mut self) {
        if RUNS.replace(RUNS.get() - 1) == 1 {
            lending::undo_changes();
            if SUSPECTS.with_borrow(|maps| !maps.is_empty()) {
                break_cycles();
            }
        }
    }
}

/// Removes the map entries that close a cycle. After a run, only maps that are in a cycle or
/// belong to the embedder still exist, so there is usually nothing to look at.
fn break_cycles() {
    let mut search = HashMap::default();
    // Holding what was visited keeps its addresses from being used again during the search.
    let mut visited = Vec::new();
    for shared in SUSPECTS.take().iter().filter_map(Weak::upgrade) {
        shared.suspected.set(false);
        let root = Value::Map(Map::from_shared(&types::ANY_MAP, shared));
        cut_cycles_under(root, &mut search, &mut visited);
    }
}

/// A container on the path of the search.
struct Visit {
    container: Value,
    /// The members left to look at, each with its key if the container is a map.
    members: Vec<(Value, Value)>,
    leads_back: bool,
}

impl Visit {
    fn new(container: Value) -> Self {
        let keyless = |values: &[Value]| values.iter().map(|v| (Value::Nil, v.clone())).collect();
        let members = match &container {
            Value::Map(map) => map.entries().to_vec(),
            Value::List(list) => keyless(list),
            Value::Struct(record) => keyless(record.values()),
            Value::Object(object) => keyless(&object.members()),
            _ => Vec::new(),
        };
        Self { container, members, leads_back: false }
    }
}

/// Searches depth first. `leads_back` says, by address, whether a container is on the path or
/// reaches it. Only a map can drop such a member; any other container passes the finding up.
fn cut_cycles_under(root: Value, leads_back: &mut HashMap<usize, bool>, visited: &mut Vec<Value>) {
    let Entry::Vacant(unseen) = leads_back.entry(root.address()) else { return };
    unseen.insert(true);
    let mut path = vec![Visit::new(root)];
    while let Some(mut visit) = path.pop() {
        let Some((key, member)) = visit.members.pop() else {
            leads_back.insert(visit.container.address(), visit.leads_back);
            visited.push(visit.container);
            continue;
        };
        let found =
            if member.address() == 0 { Some(&false) } else { leads_back.get(&member.address()) };
        match (found, &visit.container) {
            (Some(false), _) => {}
            (Some(true), Value::Map(map)) => drop(map.remove(&key)),
            (Some(true), _) => visit.leads_back = true,
            (None, _) => {
                leads_back.insert(member.address(), true);
                visit.members.push((key, member.clone()));
                path.extend([visit, Visit::new(member)]);
                continue;
            }
        }
        path.push(visit);
    }
}
