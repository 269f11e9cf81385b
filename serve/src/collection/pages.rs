//! A collection's encoded resources, in the form in which they are sent.
//!
//! Entries lie side by side in pages, sorted by name. A full response is the pages themselves, so
//! no client needs a copy. An edit rebuilds one page, and two states are compared only where
//! their pages differ.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use imbl::OrdMap;
use imbl::ordmap::DiffItem;
use itertools::{EitherOrBoth, Itertools};

/// One HTTP/2 frame. A page is split when it has grown to twice this.
const PAGE_SIZE: usize = 16 << 10;

/// Half of a SHA-256 digest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version([u8; 16]);

impl Version {
    pub fn of_digest(digest: &[u8; 32]) -> Self {
        Self(std::array::from_fn(|index| digest[index]))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let number = u128::from_str_radix(text, 16).ok();
        number.map(|number| Self(number.to_be_bytes()))
    }

    /// Puts a member's version into a set's, or takes it out again.
    fn toggle(&mut self, member: Self) {
        self.0 = std::array::from_fn(|index| self.0[index] ^ member.0[index]);
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

pub type Name = Arc<str>;

/// One resource as an element of a response's `resources`, with its tag and length.
#[derive(Clone)]
pub struct Entry {
    /// It must cover the name, since a collection's version is made of these alone.
    pub version: Version,
    pub bytes: Bytes,
}

/// New entries, and `None` for each name to remove.
pub type Edits = BTreeMap<Name, Option<Entry>>;

/// What takes a client from one state to another.
#[derive(Clone, Default)]
pub struct Difference {
    pub entries: Vec<Bytes>,
    pub removed: Vec<String>,
}

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Pages {
    by_first_name: OrdMap<Name, Page>,
    version: Version,
}

#[derive(Clone)]
struct Page {
    bytes: Bytes,
    slots: Arc<[Slot]>,
}

struct Slot {
    name: Name,
    version: Version,
    range: Range<usize>,
}

impl Pages {
    /// The same for the same entries, however they came about.
    pub fn version(&self) -> Version {
        self.version
    }

    pub fn is_empty(&self) -> bool {
        self.by_first_name.is_empty()
    }

    pub fn contains(&self, name: &str) -> bool {
        let page = self.by_first_name.get_prev(name);
        page.is_some_and(|(_, page)| page.version_of(name).is_some())
    }

    /// Every entry.
    pub fn whole(&self) -> Vec<Bytes> {
        self.by_first_name.values().map(|page| page.bytes.clone()).collect()
    }

    pub fn apply(&mut self, mut edits: Edits) {
        // From the last page to the first, so that each takes the tail of the edits.
        while let Some((last, _)) = edits.last_key_value() {
            let pages = &self.by_first_name;
            let (own, page) = match pages.get_prev(last) {
                Some((first, page)) => (edits.split_off(first), Some(page)),
                None => (std::mem::take(&mut edits), pages.values().next()),
            };
            self.rebuild(page.cloned(), own);
        }
    }

    fn rebuild(&mut self, page: Option<Page>, edits: Edits) {
        let mut entries = BTreeMap::new();
        if let Some(page) = &page {
            self.by_first_name.remove(&page.slots[0].name);
            entries.extend(page.slots.iter().map(|slot| (slot.name.clone(), page.entry(slot))));
        }
        for (name, edit) in edits {
            let new = edit.as_ref().map(|entry| entry.version);
            let old = match edit {
                Some(entry) => entries.insert(name, entry),
                None => entries.remove(&name),
            };
            let old = old.map(|entry| entry.version);
            old.into_iter().chain(new).for_each(|version| self.version.toggle(version));
        }

        let mut left: usize = entries.values().map(|entry| entry.bytes.len()).sum();
        let mut entries = entries.into_iter().peekable();
        while entries.peek().is_some() {
            let (limit, mut size) = (if left < 2 * PAGE_SIZE { usize::MAX } else { PAGE_SIZE }, 0);
            let fits = |(_, entry): &(Name, Entry)| {
                let is_first = size == 0;
                size += entry.bytes.len();
                is_first || size <= limit
            };
            let page = Page::pack(entries.peeking_take_while(fits).collect());
            left -= page.bytes.len();
            self.by_first_name.insert(page.slots[0].name.clone(), page);
        }
    }

    /// Costs as much as the pages that differ.
    pub fn since(&self, earlier: &Self) -> Difference {
        let (mut old_pages, mut new_pages) = (Vec::new(), Vec::new());
        for item in earlier.by_first_name.diff(&self.by_first_name) {
            match item {
                DiffItem::Add(_, new) => new_pages.push(new),
                DiffItem::Remove(_, old) => old_pages.push(old),
                DiffItem::Update { old, new } => {
                    old_pages.push(old.1);
                    new_pages.push(new.1);
                }
            }
        }
        let old_slots = old_pages.into_iter().flat_map(|page| page.slots.iter());
        compare(old_slots.map(|slot| (&*slot.name, Some(slot.version))), new_pages.into_iter())
    }

    /// For a client that says what it holds.
    pub fn since_versions(&self, held: &BTreeMap<String, String>) -> Difference {
        let held = held.iter().map(|(name, version)| (name.as_str(), Version::parse(version)));
        compare(held, self.by_first_name.values())
    }
}

/// Both sides are sorted by name.
fn compare<'a>(
    old: impl Iterator<Item = (&'a str, Option<Version>)>,
    new: impl Iterator<Item = &'a Page>,
) -> Difference {
    let new = new.flat_map(|page| page.slots.iter().map(move |slot| (page, slot)));
    let (mut runs, mut removed) = (Vec::<(&Page, Range<usize>)>::new(), Vec::new());
    for pair in old.merge_join_by(new, |(name, _), (_, slot)| (*name).cmp(&slot.name)) {
        match pair {
            EitherOrBoth::Left((name, _)) => removed.push(name.into()),
            EitherOrBoth::Both((_, held), (_, slot)) if held == Some(slot.version) => {}
            EitherOrBoth::Both(_, (page, slot)) | EitherOrBoth::Right((page, slot)) => {
                match runs.last_mut() {
                    Some((of, run)) if *of == page && run.end == slot.range.start => {
                        run.end = slot.range.end;
                    }
                    _ => runs.push((page, slot.range.clone())),
                }
            }
        }
    }
    let entries = runs.into_iter().map(|(page, run)| page.bytes.slice(run)).collect();
    Difference { entries, removed }
}

impl Page {
    fn pack(entries: Vec<(Name, Entry)>) -> Self {
        let size = entries.iter().map(|(_, entry)| entry.bytes.len()).sum();
        let mut bytes = BytesMut::with_capacity(size);
        let slots = entries.into_iter().map(|(name, entry)| {
            let start = bytes.len();
            bytes.extend_from_slice(&entry.bytes);
            Slot { name, version: entry.version, range: start..bytes.len() }
        });
        Self { slots: slots.collect(), bytes: bytes.freeze() }
    }

    fn entry(&self, slot: &Slot) -> Entry {
        Entry { version: slot.version, bytes: self.bytes.slice(slot.range.clone()) }
    }

    fn version_of(&self, name: &str) -> Option<Version> {
        let index = self.slots.binary_search_by(|slot| (*slot.name).cmp(name)).ok()?;
        Some(self.slots[index].version)
    }
}

/// By identity, which is what lets a comparison skip a page unread.
impl PartialEq for Page {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.slots, &other.slots)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;
    use sha2::{Digest, Sha256};

    use super::*;

    /// A few of these fill a page.
    fn entry(name: &str, value: u8) -> Entry {
        let text = format!("{name}={value};").repeat(1 + usize::from(value) * 400);
        Entry { version: Version::of_digest(&Sha256::digest(&text).into()), bytes: text.into() }
    }

    fn edits(values: impl IntoIterator<Item = (String, Option<u8>)>) -> Edits {
        let edit = |(name, value): (String, Option<u8>)| {
            (name.as_str().into(), value.map(|value| entry(&name, value)))
        };
        values.into_iter().map(edit).collect()
    }

    fn joined<'a>(values: impl Iterator<Item = (&'a String, &'a u8)>) -> Vec<u8> {
        values.map(|(name, &value)| entry(name, value).bytes).collect_vec().concat()
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]

        #[test]
        fn pages_behave_as_a_map(
            steps in vec(btree_map("[a-h]{1,2}", proptest::option::of(0..4u8), 0..24), 1..8),
        ) {
            let (mut pages, mut model) = (Pages::default(), BTreeMap::new());
            let mut history = vec![(pages.clone(), model.clone())];
            for step in steps {
                pages.apply(edits(step.clone()));
                for (name, value) in step {
                    assert_eq!(pages.contains(&name), value.is_some());
                    match value {
                        Some(value) => model.insert(name, value),
                        None => model.remove(&name),
                    };
                }
                assert!(pages.whole().concat() == joined(model.iter()));
                for (old_pages, old) in &history {
                    assert_eq!(pages.version() == old_pages.version(), model == *old);
                    let changed = joined(model.iter().filter(|(k, v)| old.get(*k) != Some(v)));
                    let gone = old.keys().filter(|k| !model.contains_key(*k)).cloned().collect_vec();
                    let held = old.iter().map(|(k, &v)| (k.clone(), entry(k, v).version.to_string()));
                    for found in [pages.since(old_pages), pages.since_versions(&held.collect())] {
                        assert!(found.entries.concat() == changed);
                        assert_eq!(found.removed, gone);
                    }
                }
                history.push((pages.clone(), model.clone()));
            }
        }
    }

    #[test]
    fn an_edit_leaves_the_other_pages_shared() {
        let mut pages = Pages::default();
        pages.apply(edits((100..400).map(|number| (number.to_string(), Some(1)))));
        let before = pages.whole();
        pages.apply(edits([("250".into(), Some(0))]));
        let is_new = |page: &&Bytes| before.iter().all(|old| old.as_ptr() != page.as_ptr());
        assert!(before.len() > 30);
        assert_eq!(pages.whole().iter().filter(is_new).count(), 1);
    }
}
