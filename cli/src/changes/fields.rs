//! Finds the fields in which two documents differ.
//!
//! Their JSON is canonical, so equal values have equal text and no tree is built.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use itertools::Itertools;
use liveconf_core::json::{Trail, at_path, elements, for_each_member, join_paths};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline};

/// A longer value is not shown on one line, if it can be taken apart.
pub const MAX_INLINE: usize = 80;

/// After this long, a comparison settles for a correct answer that is not the shortest.
const PATIENCE: Duration = Duration::from_millis(200);

/// So few elements are compared quickly, and their answer must not depend on the machine's load.
const MAX_UNHURRIED: usize = 1000;

/// One field, and its JSON on each side where it is present.
pub struct Field<'a> {
    /// In the syntax of `json::at_path`. An index is that in the new list, unless it was removed.
    pub path: String,
    pub old: Option<&'a str>,
    pub new: Option<&'a str>,
}

pub fn differences<'a>(old: &'a str, new: &'a str) -> Vec<Field<'a>> {
    let mut found = Vec::new();
    compare(Field { path: String::new(), old: Some(old), new: Some(new) }, &mut found);
    // The source's version number is not content.
    found.retain(|field| field.path != "metadata.revision");
    found
}

/// The edits that turn one sequence into another.
pub fn edits(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let deadline = (old.len() + new.len() > MAX_UNHURRIED).then(|| Instant::now() + PATIENCE);
    capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline)
}

fn compare<'a>(field: Field<'a>, found: &mut Vec<Field<'a>>) {
    let Field { ref path, old, new } = field;
    if old == new {
        return;
    }
    let sides = || old.iter().chain(&new);
    let is_divisible = sides().count() == 2 || sides().any(|json| json.len() > MAX_INLINE);
    let all_open_with = |bracket| is_divisible && sides().all(|json| json.starts_with(bracket));
    if all_open_with('{') {
        compare_objects(path, old, new, found);
    } else if all_open_with('[') {
        let [old, new] = [old, new].map(|json| json.and_then(elements).unwrap_or_default());
        compare_lists(path, &old, &new, found);
    } else {
        found.push(field);
    }
}

fn compare_objects<'a>(
    path: &str,
    old: Option<&'a str>,
    new: Option<&'a str>,
    found: &mut Vec<Field<'a>>,
) {
    let mut members = BTreeMap::<Cow<str>, [Option<&str>; 2]>::new();
    for (side, object) in [old, new].into_iter().enumerate() {
        for_each_member(object.unwrap_or("{}"), |key, value| {
            members.entry(key).or_default()[side] = Some(value);
        });
    }
    for (key, [old, new]) in members {
        let path = join_paths(path, &Trail::Root.key(&key).to_string());
        compare(Field { path, old, new }, found);
    }
}

/// Sets aside the elements that are the same, then pairs the rest by `name`, and else by position.
fn compare_lists<'a>(path: &str, old: &[&'a str], new: &[&'a str], found: &mut Vec<Field<'a>>) {
    let changed = edits(old, new).into_iter().filter(|edit| edit.tag() != DiffTag::Equal);
    for (_, old_run, new_run) in changed.map(|edit| edit.as_tag_tuple()) {
        let (old_start, new_start) = (old_run.start, new_run.start);
        for edit in edits(&names(&old[old_run]), &names(&new[new_run])) {
            let old_indexes = edit.old_range().map(|index| old_start + index);
            let new_indexes = edit.new_range().map(|index| new_start + index);
            for pair in old_indexes.zip_longest(new_indexes) {
                let (from, to) = pair.clone().left_and_right();
                let path = format!("{path}[{}]", pair.reduce(|_, to| to));
                let (old, new) = (from.map(|at| old[at]), to.map(|at| new[at]));
                compare(Field { path, old, new }, found);
            }
        }
    }
}

fn names<'a>(elements: &[&'a str]) -> Vec<&'a str> {
    elements.iter().map(|element| at_path(element, "name").unwrap_or_default()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Also checks that each path leads to its value.
    fn summary(old: &str, new: &str) -> Vec<String> {
        let describe = |field: Field| {
            let document = if field.new.is_some() { new } else { old };
            assert_eq!(at_path(document, &field.path), field.new.or(field.old));
            format!("{} {} {}", field.path, field.old.unwrap_or("_"), field.new.unwrap_or("_"))
        };
        differences(old, new).into_iter().map(describe).collect()
    }

    #[test]
    fn paths_lead_to_the_values() {
        assert_eq!(
            summary(
                r#"{"a":[{"b":1}],"c":{"":1,"x.y":2},"d":[]}"#,
                r#"{"a":[{"b":2}],"c":{"x.y":3,"z":{"k":null}},"d":{}}"#
            ),
            ["a[0].b 1 2", r#"c[""] 1 _"#, r#"c["x.y"] 2 3"#, r#"c.z _ {"k":null}"#, "d [] {}"]
        );
    }

    #[test]
    fn an_insertion_or_removal_does_not_change_later_elements() {
        assert_eq!(summary("[1,2,3]", "[0,1,2,3]"), ["[0] _ 0"]);
        assert_eq!(summary("[1,2,3]", "[1,3]"), ["[1] 2 _"]);
    }

    #[test]
    fn an_edited_element_is_known_by_its_name() {
        assert_eq!(
            summary(r#"[{"name":"b","v":1}]"#, r#"[{"name":"a"},{"name":"b","v":2}]"#),
            [r#"[0] _ {"name":"a"}"#, "[1].v 1 2"]
        );
    }

    #[test]
    fn the_revision_is_not_a_difference() {
        let old = r#"{"metadata":{"revision":"1"},"x":1}"#;
        assert_eq!(summary(old, r#"{"metadata":{"revision":"2"},"x":2}"#), ["x 1 2"]);
    }
}
