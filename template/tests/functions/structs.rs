//! Functions given the typed values of data functions.

use crate::render;

#[track_caller]
fn check(pipeline: &str, expected: &str) {
    assert_eq!(render(&format!("{{{{ {pipeline} }}}}")).unwrap(), expected, "{pipeline}");
}

#[test]
fn groups_keep_their_members_in_order() {
    let ids = "}}{{ $k }}:{{ range $group }}{{ .ID }}{{ end }} {{ end";
    check(&format!(r#"range $k, $group := service "" | byTag {ids}"#), "edge:w1 prod:w1w2 ");
    check(&format!(r#"range $k, $group := service "" | byPort {ids}"#), "80:w2 443:w1 ");
    check(&format!(r#"range $k, $group := service "" | byMeta "x" {ids}"#), "_no_x_:w1w2 ");
}

#[test]
fn groups_have_the_types_of_go() {
    check(r#"(service "" | byMeta "zone").eu_1 | byPort | len"#, "1");
    check(r#"(service "" | byMeta "zone").absent | byTag | len"#, "0");
    check(r#"index (service "" | byPort) 80 | printf "%T""#, "[]interface {}");
    check(r#"(tree "app" | byKey).db.absent"#, "<nil>");
}

#[test]
fn by_key_shortens_a_copy_of_the_pair() {
    check(
        r#"$all := tree "app" }}{{ (byKey $all).db.host }} {{ (index $all 0).Key"#,
        "{app/db/host host h} db/host",
    );
}

#[test]
fn unsuitable_lists_are_refused() {
    for pipeline in [
        r#"tree "app" | byTag"#,
        r#"service "" | explode"#,
        r#"service "" | byMeta "zone|int""#,
        r#"tree "clash" | explode"#,
        r#"(service "" | byTag).prod | byPort"#,
    ] {
        assert!(render(&format!("{{{{ {pipeline} }}}}")).is_err(), "{pipeline}");
    }
}

#[test]
fn json_follows_tags_and_hooks() {
    check(
        r#"service "" | toJSON"#,
        r#"[{"id":"w1","ServiceMeta":{"shard":"7","zone":"eu.1"},"Port":443},{"id":"w2","Port":80}]"#,
    );
    check(r#"service "" | byPort | toJSON | regexReplaceAll `\[.*?\]` "…""#, r#"{"443":…,"80":…}"#);
    check("toJSON masked", r#""***""#);
    check("toJSON nilPair", "null");
}

#[test]
fn yaml_and_toml_use_the_names_of_fields() {
    check(r#"index (service "") 1 | toYAML"#, "id: w2\nservicemeta: {}\ntags:\n- prod\nport: 80");
    check(
        r#"index (service "") 0 | toTOML"#,
        "ID = \"w1\"\nTags = [\"edge\", \"prod\"]\nPort = 443\n\n[ServiceMeta]\n  shard = \"7\"\n  zone = \"eu.1\"",
    );
}

#[test]
fn json_numbers_are_written_as_numbers() {
    check(r#"number "1.50" | toJSON"#, "1.50");
    check(r#"number "1.50" | toYAML"#, "1.5");
    check(r#"number "12345678" | toYAML"#, "12345678");
    check(r#"number "1e2" | toTOML"#, "100.0");
    check(r#"number "12" | spew_sdump"#, "(json.Number) (len=2) 12\n");
}

#[test]
fn spew_follows_pointers() {
    check(r#"tree "x" | spew_sprintf "%v""#, "[<*>{x/a a 1} <*>{x/a/b a/b 2}]");
    check(
        r#"index (tree "x") 0 | spew_sprintf "%#v""#,
        "(*dependency.KeyPair){Path:(string)x/a Key:(string)a Value:(string)1}",
    );
    check(
        r#"index (tree "x") 0 | spew_sdump | regexReplaceAll `0x\w+|\(string\) \S+ ` """#,
        "(*dependency.KeyPair)()({\n Path: \"x/a\",\n Key: \"a\",\n Value: \"1\"\n})\n",
    );
    check("spew_sdump nilPair", "(*dependency.KeyPair)(<nil>)\n");
}
