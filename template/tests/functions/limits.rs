//! Runaway and hostile input ends in an error that shows no data.

use liveconf_template::Limits;

use crate::{render, render_within};

const WRITERS: [&str; 6] =
    ["toJSON", "toJSONPretty", "toYAML", "toTOML", "spew_sdump", r#"spew_sprintf "%v""#];

#[track_caller]
fn refused(source: &str, why: &str) {
    let limits = Limits { bytes: 100_000, memory: 1 << 20, ..Limits::default() };
    let error = render_within(source, limits).expect_err(source);
    assert!(error.message().contains(why), "{source}: {}", error.revealed());
}

/// Makes `$m` a map with 2^60 paths through 60 maps.
const DOUBLED: &str = r#"{{ $m := parseJSON "" }}{{ range $i := 60 }}{{ $k := print $i }}
    {{- scratch.MapSet $k "a" $m }}{{ scratch.MapSet $k "b" $m }}{{ $m = scratch.Get $k }}{{ end }}"#;
const CYCLIC: &str = r#"{{ scratch.MapSet "m" "a" 1 }}{{ $m := scratch.Get "m" }}
    {{- scratch.MapSet "m" "self" $m }}"#;

#[test]
fn writers_stop_at_cycles_and_at_the_size_limit() {
    for writer in WRITERS {
        let error = render(&format!("{CYCLIC}{{{{ {writer} $m }}}}")).unwrap_err();
        assert!(error.message().contains("holds itself"), "{error}");
        refused(&format!("{DOUBLED}{{{{ {writer} $m | len }}}}"), "longer than the limit");
    }
}

#[test]
fn merging_visits_shared_maps_once() {
    for map in [DOUBLED, CYCLIC] {
        assert_eq!(
            render(&format!("{map}{{{{ mergeMapWithOverride $m $m | len }}}}")).unwrap(),
            "2"
        );
    }
}

#[test]
fn text_cannot_outgrow_the_limit() {
    for call in [
        r#"indent 9223372036854775807 "a""#,
        r#"replaceAll "" $s $s"#,
        r#"regexReplaceAll "" $s $s"#,
        r#"regexReplaceAll "." (print "${0}" $s) $s"#,
        r#"split "" (print "a" $s) | join $s"#,
        r#"split "" (printf "%09000d" 0)"#,
        r#"base64Encode (printf "%090000d" 0)"#,
    ] {
        refused(&format!(r#"{{{{ $s := printf "%01000d" 0 }}}}{{{{ {call} | len }}}}"#), "limit");
    }
}

#[test]
fn parsers_bound_depth_and_memory() {
    for parser in ["parseJSON", "parseYAML"] {
        refused(&format!("{{{{ {parser} `{}` }}}}", "[".repeat(5000)), "nested more than");
    }
    let mut laughs = String::from("a0: &a0 [x]\n");
    for level in 1..40 {
        laughs += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    refused(&format!("{{{{ parseYAML `{laughs}` }}}}"), "memory");
    refused(
        &format!("{{{{ parseJSON `{{\"{}\":1}}` | explodeMap }}}}", "/".repeat(50_000)),
        "memory",
    );
    refused("{{ parseYAML `&a [*a]` }}", "not valid YAML");
    refused("{{ parseYAML `[!a, b]` }}", "not valid YAML");
    refused(&format!("{{{{ regexMatch `{}` `` }}}}", "()".repeat(600_000)), "too long");
}

#[test]
fn yaml_keys_with_no_consistent_order_are_all_written() {
    let keys = (0..300).map(|n| format!("a{n}: 1, a{n}b: 1, ")).collect::<String>();
    let yaml = render(&format!("{{{{ parseYAML `{{{keys}}}` | toYAML }}}}")).unwrap();
    assert_eq!(yaml.lines().count(), 600);
}

#[test]
fn errors_keep_data_out_of_their_message() {
    for call in [
        "parseBool $s",
        "parseInt $s",
        "parseFloat $s",
        "parseJSON $s",
        r#"parseYAML (print "*" $s)"#,
        "base64Decode $s",
        r#"regexMatch (print $s "(") """#,
        "add 1 $s",
        "loop $s",
        r#"scratch.Set $s 1 }}{{ scratch.MapSet $s "a" 1"#,
    ] {
        let source = format!("{{{{ $s := toLower `HUNTER2` }}}}{{{{ {call} }}}}");
        let shown = render(&source).expect_err(call).to_string();
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}
