use liveconf_template::types::{BOOL, INT, STRING_MAP, UINT64};
use serde_json::json;

use super::*;

static INNER: Type = Type::structure("Inner", &fields!(On: BOOL, Meta: STRING_MAP, At: TIME));
record!("Outer" as OUTER { Name: STRING [json("name")], Port: INT, Index: UINT64, Tags: TAGS, Inner: INNER });

fn shown(json: &str, shares: bool) -> Option<String> {
    read(Reader { ty: &OUTER, shares }, json).ok().map(|value| format!("{value:?}"))
}

fn any_json(random: &mut fastrand::Rng, depth: u8) -> serde_json::Value {
    let names = ["name", "Port", "Index", "Tags", "Inner", "On", "Meta", "At", "other"];
    match random.u8(if depth == 0 { 0..6 } else { 0..9 }) {
        0 => json!(null),
        1 => json!(random.bool()),
        2 => json!(random.i8(..)),
        3 => [json!(u64::MAX), json!(0.5)][random.usize(..2)].clone(),
        4 | 5 => json!(random.choice(["", "b", "a\n\"", "2024-03-04T05:06:07Z"])),
        6 => (0..random.u8(..3)).map(|_| any_json(random, depth - 1)).collect(),
        _ => (0..random.u8(..3))
            .map(|_| (random.choice(names).unwrap(), any_json(random, depth - 1)))
            .collect(),
    }
}

#[test]
fn null_is_the_same_as_missing_and_tags_are_sorted() {
    let nulls = r#"{"name":null,"Port":null,"Tags":null,"Inner":null}"#;
    assert_eq!(shown(nulls, true), shown("{}", true));
    assert_eq!(shown(r#"{"Inner":{}}"#, true), shown("{}", true));
    assert!(shown("{}", true).unwrap().contains("Tags:dependency.ServiceTags{}"));
    assert!(shown(r#"{"Tags":["b","a"]}"#, true).unwrap().contains(r#"{"a", "b"}"#));
    assert_eq!(shown(r#"{"Index":-1}"#, true), None);
}

#[test]
fn sharing_changes_no_result_whatever_the_json() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut accepted = 0;
    for json in (0..20_000).map(|_| any_json(&mut random, 3).to_string()) {
        let alone = shown(&json, false);
        assert_eq!(shown(&json, true), alone, "{json}");
        accepted += usize::from(alone.is_some());
    }
    assert!(accepted > 2_000, "{accepted}");
}

#[test]
fn equal_parts_are_one_value_until_many_others_have_come() {
    let meta = |text: String| shared(&STRING_MAP, Some(&RawValue::from_string(text).unwrap()));
    let again = || meta(r#"{"a":"b"}"#.into()).unwrap();
    let first = again();
    assert_eq!(again().address(), first.address());
    (0..10_000).for_each(|n| drop(meta(format!(r#"{{"n":"{n}"}}"#))));
    assert_ne!(again().address(), first.address());
}
