//! Choosing the prefixes whose reads serve many keys.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// A group of this size is cheap enough to resend on each change, so splitting stops there.
const SMALL: usize = 16;
/// Within a tree that could not be shared, a folder is tried only for this many keys.
const WORTH_ANOTHER_TRY: usize = 8;

#[derive(Debug, PartialEq)]
pub struct Fold<'a> {
    pub prefix: &'a str,
    /// The keys that it serves.
    pub keys: Range<usize>,
}

/// Groups sorted, distinct keys under at most `seats` prefixes, largest first.
///
/// It splits the largest group while the seats allow, counting one for each key that is left
/// alone, so that a change resends as little as it can.
pub fn fold<'a>(keys: &[&'a str], seats: usize, refused: impl Fn(&str) -> bool) -> Vec<Fold<'a>> {
    let mut folds = Vec::new();
    let mut used = 1;
    // Size, start, and the length of the nearest prefix above that was refused.
    let mut open = BinaryHeap::from([(keys.len(), Reverse(0), None::<usize>)]);
    while let Some((size, Reverse(start), refused_above)) = open.pop().filter(|it| it.0 > 1) {
        let group = &keys[start..start + size];
        let prefix = common_prefix(group[0], group[size - 1]);
        let next = |key: &str| key[prefix.len()..].chars().next();
        let parts: Vec<_> = group.chunk_by(|a, b| next(a) == next(b)).map(<[_]>::len).collect();

        let is_refused = refused(prefix);
        let is_hopeless = refused_above
            .is_some_and(|length| size < WORTH_ANOTHER_TRY || !prefix[length..].contains('/'));
        let is_large = size > SMALL || prefix.is_empty();
        if !(is_refused || is_hopeless || (is_large && used + parts.len() - 1 <= seats)) {
            folds.push(Fold { prefix, keys: start..start + size });
            continue;
        }
        used += parts.len() - 1;
        let refused_above = if is_refused { Some(prefix.len()) } else { refused_above };
        let mut at = start;
        for part in parts {
            open.push((part, Reverse(at), refused_above));
            at += part;
        }
    }
    folds.truncate(seats);
    folds
}

pub fn common_prefix<'a>(a: &'a str, b: &str) -> &'a str {
    let same = a.chars().zip(b.chars()).take_while(|(a, b)| a == b);
    &a[..same.map(|(c, _)| c.len_utf8()).sum()]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn numbered(prefix: &str, count: usize) -> Vec<String> {
        (0..count).map(|n| format!("{prefix}{n:03}")).collect()
    }

    fn prefixes(keys: &[String], seats: usize, refused: &[&str]) -> Vec<String> {
        let keys: Vec<_> = keys.iter().map(String::as_str).collect();
        let folds = fold(&keys, seats, |prefix| refused.contains(&prefix));
        folds.into_iter().map(|fold| fold.prefix.into()).collect()
    }

    #[test]
    fn uses_the_seats_to_make_groups_small() {
        let keys = numbered("app/", 200);
        assert_eq!(prefixes(&keys, 1, &[]), ["app/"]);
        assert_eq!(prefixes(&keys, 5, &[]), ["app/0", "app/1"]);
        assert_eq!(prefixes(&keys, 100, &[]).len(), 20);
    }

    #[test]
    fn tries_only_deeper_folders_of_a_refused_tree() {
        assert!(prefixes(&numbered("app/", 200), 100, &["app/"]).is_empty());
        let keys = [numbered("app/a/", 10), numbered("app/b/", 3), numbered("app/c", 10)].concat();
        assert_eq!(prefixes(&keys, 100, &["app/"]), ["app/a/00"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn folds_fit_the_seats_and_cover_their_own_keys(
            keys in prop::collection::btree_set("[abéè/]{1,6}", 0..150),
            refused in prop::collection::btree_set("[abéè/]{0,2}", 0..3),
            seats in 0..40usize,
        ) {
            let keys: Vec<_> = keys.iter().map(String::as_str).collect();
            let folds = fold(&keys, seats, |prefix| refused.contains(prefix));
            prop_assert!(folds.len() <= seats);
            let mut served = vec![false; keys.len()];
            for fold in &folds {
                prop_assert!(fold.keys.len() > 1 && !refused.contains(fold.prefix));
                for at in fold.keys.clone() {
                    prop_assert!(keys[at].starts_with(fold.prefix));
                    prop_assert!(!std::mem::replace(&mut served[at], true));
                }
            }
            let alone = served.iter().filter(|served| !**served).count();
            prop_assert!(!refused.is_empty() || seats == 0 || folds.len() + alone <= seats);
        }
    }
}
