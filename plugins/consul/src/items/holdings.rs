//! What the store has of one query: names and digests, and no second copy of the bodies.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};

use super::{Entry, entry, pieces};
use crate::query::Query;

static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

/// The digest and name of each item, in the reply's order.
#[derive(Default)]
pub struct Holdings(Vec<(u64, Box<str>)>);

#[derive(Default)]
pub struct Change {
    /// Each with whether it is new or changed.
    pub entries: Vec<(Entry, bool)>,
    pub removed: Vec<Box<str>>,
    pub is_news: bool,
}

impl Holdings {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, name)| &**name)
    }

    /// Takes in a reply, or nothing of it. With `whole`, unchanged entries are decoded too,
    /// as they are for any change to an ordered set.
    pub fn update(&mut self, query: &Query, body: &str, whole: bool) -> serde_json::Result<Change> {
        let pieces = if body.is_empty() { Vec::new() } else { pieces(&query.what, body)? };
        let digests: Vec<u64> = pieces.iter().map(|piece| HASHER.hash_one(&piece.json)).collect();
        let is_same = digests.iter().eq(self.0.iter().map(|(digest, _)| digest));
        if is_same && !whole {
            return Ok(Change::default());
        }

        let whole = whole || query.is_ordered();
        let places: HashMap<u64, usize> =
            self.0.iter().enumerate().map(|(at, (digest, _))| (*digest, at)).collect();
        let mut entries = Vec::new();
        for (piece, digest) in pieces.iter().zip(&digests) {
            let is_new = !places.contains_key(digest);
            if is_new || whole {
                entries.push((entry(&query.what, piece)?, is_new));
            }
        }

        let new_names = || entries.iter().filter(|(_, is_new)| *is_new).map(|it| &*it.0.name);
        let mut old = std::mem::take(&mut self.0);
        let mut unplaced = new_names();
        let named = digests.into_iter().map(|digest| match places.get(&digest) {
            Some(&at) => (digest, std::mem::take(&mut old[at].1)),
            None => (digest, unplaced.next().unwrap_or_default().into()),
        });
        // A piece that is sent twice has had its name taken.
        self.0 = named.filter(|(_, name)| !name.is_empty()).collect();
        self.0.shrink_to_fit();
        let put: HashSet<&str> = new_names().collect();
        let left = old.into_iter().map(|(_, name)| name);
        let removed = left.filter(|name| !name.is_empty() && !put.contains(&**name)).collect();
        Ok(Change { entries, removed, is_news: !is_same })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;
    use crate::query::{Params, What};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn the_changes_add_up_to_the_reply_and_hold_nothing_else(
            replies in prop::collection::vec(prop::collection::btree_map("[a-e]", 0..3, 0..5), 1..8),
        ) {
            let query = Query::new(What::Nodes, &Params::default());
            let (mut holdings, mut store) = (Holdings::default(), BTreeMap::new());
            for nodes in replies {
                let body: Value = nodes.iter().map(|(name, n)| json!({"Node": name, "N": n})).collect();
                let malformed = r#"[{"Node":"z"},7]"#;
                prop_assert!(holdings.update(&query, malformed, false).is_err());
                let change = holdings.update(&query, &body.to_string(), false).unwrap();
                prop_assert_eq!(change.is_news, store != nodes);
                for name in change.removed {
                    prop_assert!(store.remove(&*name).is_some() && !nodes.contains_key(&*name));
                }
                for (entry, _) in change.entries {
                    let body: Value = serde_json::from_str(&entry.body).unwrap();
                    let n = body["spec"]["N"].as_i64().unwrap() as i32;
                    prop_assert_ne!(store.insert(entry.name, n), Some(n));
                }
                prop_assert_eq!(&store, &nodes);
            }
        }
    }
}
