//! The host does not trust what a plugin sends.

use serde_json::{Value, json};

use super::{fixture, with_plugin};

const FLAWS: [(&str, &str); 21] = [
    ("body-json", "malformed JSON in its body"),
    ("body-array", "malformed JSON in its body"),
    ("metadata-json", "malformed JSON in its metadata"),
    ("kind", "its kind is not UTF-8"),
    ("namespace", "its namespace is not UTF-8"),
    ("name", "its name is not UTF-8"),
    ("apiVersion", "its apiVersion is not UTF-8"),
    ("metadata", "its metadata is not UTF-8"),
    ("body", "its body is not UTF-8"),
    ("revision", "its revision is not UTF-8"),
    ("origin", "its origin is not UTF-8"),
    ("no-name", "no kind or no name"),
    ("null-body", "its body is not a valid string"),
    ("null-name", "its name is not a valid string"),
    ("huge-length", "its body is not a valid string"),
    ("null-item", "it is a null pointer"),
    ("null-key", "it is a null pointer"),
    ("null-fault", "it reported a null fault"),
    ("fault-text", "\u{fffd}(: \u{fffd}("),
    ("unknown-id", "the unknown subscription 99"),
    ("id-zero", "the unknown subscription 0"),
];

#[test]
fn garbage_is_a_fault_that_keeps_the_old_value_and_lets_good_items_through() {
    let scratch = with_plugin(&fixture("garbage"), &[]);
    let list = |flaw: &str| {
        let run = scratch.run(&format!("list --plugin-dir plugins garbage://{flaw} -o json"));
        let things: Vec<Value> = serde_json::from_str(&run.stdout).expect(&run.stderr);
        let specs = things.iter().map(|thing| json!([thing["metadata"]["name"], thing["spec"]]));
        (run.code, specs.collect::<Value>(), run.stderr)
    };
    assert_eq!(list("none"), (0, json!([["old", 2], ["steady", 2]]), String::new()));
    for (flaw, cause) in FLAWS {
        let (code, specs, stderr) = list(flaw);
        assert_eq!((code, specs), (1, json!([["old", 1], ["steady", 2]])), "{flaw}: {stderr}");
        assert!(stderr.contains(cause), "{flaw}: {stderr}");
    }
}
