//! The storage of a map: a sorted vector while it is small, and then one with a hash index that
//! is sorted when it is next read in order.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Value, heap};

/// Up to this size, looking at every key is quicker than hashing one.
const SMALL: usize = 12;

pub(super) struct Table {
    entries: Vec<(Value, Value)>,
    index: Option<Box<Index>>,
}

#[derive(Clone, Default)]
struct Index {
    positions: HashTable<usize>,
    hasher: RandomState,
    unsorted: bool,
}

impl Table {
    pub fn with_capacity(capacity: usize) -> Self {
        Self::claiming(Vec::with_capacity(capacity), None)
    }

    fn claiming(entries: Vec<(Value, Value)>, index: Option<Box<Index>>) -> Self {
        heap::claim(footprint(&entries));
        Self { entries, index }
    }

    #[inline]
    pub fn entries(&self) -> &[(Value, Value)] {
        &self.entries
    }

    #[inline]
    pub fn get(&self, key: &Value) -> Option<&Value> {
        self.position(key).map(|position| &self.entries[position].1)
    }

    #[inline]
    fn position(&self, key: &Value) -> Option<usize> {
        let Some(index) = &self.index else {
            return self.entries.iter().position(|(other, _)| same(key, other));
        };
        let found = |&position: &usize| same(key, &self.entries[position].0);
        index.positions.find(hash(&index.hasher, key), found).copied()
    }

    pub fn insert(&mut self, key: Value, value: Value) {
        if let Some(position) = self.position(&key) {
            self.entries[position].1 = value;
            return;
        }
        if self.index.is_none() && self.entries.len() == SMALL {
            self.rebuild_index();
        }
        heap::release(footprint(&self.entries));
        let entries = &mut self.entries;
        if let Some(Index { positions, hasher, unsorted }) = self.index.as_deref_mut() {
            *unsorted |= entries.last().is_some_and(|(last, _)| order(last, &key).is_gt());
            let rehash = |&position: &usize| hash(hasher, &entries[position].0);
            positions.insert_unique(hash(hasher, &key), entries.len(), rehash);
            entries.push((key, value));
        } else {
            let before = entries.iter().rposition(|(other, _)| order(other, &key).is_lt());
            entries.insert(before.map_or(0, |position| position + 1), (key, value));
        }
        heap::claim(footprint(entries));
    }

    pub fn remove(&mut self, key: &Value) -> Option<Value> {
        let position = self.position(key)?;
        let Some(Index { positions, hasher, unsorted }) = self.index.as_deref_mut() else {
            return Some(self.entries.remove(position).1);
        };
        positions.find_entry(hash(hasher, key), |&other| other == position).ok()?.remove();
        let (_, value) = self.entries.swap_remove(position);
        if let Some((moved, _)) = self.entries.get(position) {
            *positions.find_mut(hash(hasher, moved), |&old| old == self.entries.len())? = position;
            *unsorted = true;
        }
        Some(value)
    }

    pub fn is_sorted(&self) -> bool {
        self.index.as_ref().is_none_or(|index| !index.unsorted)
    }

    pub fn sort(&mut self) {
        self.entries.sort_by(|(left, _), (right, _)| order(left, right));
        self.rebuild_index();
    }

    fn rebuild_index(&mut self) {
        let Index { positions, hasher, unsorted } = &mut **self.index.get_or_insert_default();
        let hash_at = |&position: &usize| hash(hasher, &self.entries[position].0);
        positions.clear();
        positions.reserve(self.entries.capacity(), hash_at);
        for position in 0..self.entries.len() {
            positions.insert_unique(hash_at(&position), position, hash_at);
        }
        *unsorted = false;
    }
}

impl Clone for Table {
    fn clone(&self) -> Self {
        Self::claiming(self.entries.clone(), self.index.clone())
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        heap::release(footprint(&self.entries));
        heap::drop_nested(|| self.entries.clear());
    }
}

#[inline]
fn same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Str(left), Value::Str(right)) => left == right,
        _ => order(left, right).is_eq(),
    }
}

fn hash(hasher: &RandomState, key: &Value) -> u64 {
    match key {
        Value::Str(text) => hasher.hash_one(text),
        Value::NamedStr(text, _) => hasher.hash_one(text),
        _ => hasher.hash_one(scalar(key)),
    }
}

#[inline]
fn order(left: &Value, right: &Value) -> Ordering {
    if let (Value::Str(left), Value::Str(right)) = (left, right) {
        return left.cmp(right);
    }
    // Go orders keys of different types by where the types lie in memory. This is the usual result.
    let rank = |key: &Value| match key {
        Value::Nil => 0,
        Value::Str(_) => 1,
        Value::Uint(..) => 2,
        Value::Int(..) => 3,
        Value::Float(_) => 4,
        _ => 5,
    };
    let by_type = (rank(left), left.type_name()).cmp(&(rank(right), right.type_name()));
    by_type.then_with(|| (scalar(left), left.as_str()).cmp(&(scalar(right), right.as_str())))
}

/// A number that orders and identifies a key among those of its type, unless it is a string.
fn scalar(key: &Value) -> i128 {
    let float = |number: f64| {
        let magnitude = i128::from(number.abs().to_bits());
        if number < 0.0 { -magnitude } else { magnitude }
    };
    match key {
        Value::Nil | Value::Str(_) | Value::NamedStr(..) => 0,
        Value::Bool(truth) => i128::from(*truth),
        Value::Int(number, _) => i128::from(*number),
        Value::Uint(number, _) => i128::from(*number),
        Value::Float(number) => float(*number),
        Value::Complex(real, imaginary) => (float(*real) << 64) + float(*imaginary),
        other => other.address() as i128,
    }
}

fn footprint(entries: &Vec<(Value, Value)>) -> usize {
    heap::size_of_container::<(Value, Value)>(entries.capacity())
}
