//! Runaway input ends in an error, long input takes linear work, and errors show no data.

use liveconf_template::Limits;

use crate::{render, render_within};

const CYCLE: &str = r#"{{ $m := sprig_dict }}{{ $_ := sprig_set $m "self" $m }}"#;

#[test]
fn results_past_the_limit_are_refused() {
    let limits = Limits { bytes: 100_000, ..Limits::default() };
    for call in [
        r#"sprig_repeat 9223372036854775807 "ab""#,
        r#"sprig_nindent 9223372036854775807 "a\nb""#,
        "sprig_until -9223372036854775808",
        "sprig_untilStep -9223372036854775808 9223372036854775807 2",
        "sprig_seq 1000000000000",
        r#"sprig_replace "" $s $s"#,
        "sprig_wrapWith 1 $s $s",
        r#"sprig_split "" $s"#,
        r#"sprig_regexSplit "" $s -1"#,
        "sprig_join $s (sprig_until 1000)",
        "sprig_concat (sprig_until 4000) (sprig_until 4000)",
        "sprig_toJson (sprig_list $s $s $s)",
    ] {
        let source = format!(r#"{{{{ $s := sprig_repeat 40000 "a" }}}}{{{{ {call} | len }}}}"#);
        let error = render_within(&source, limits).expect_err(call);
        assert!(error.message().contains("limit"), "{call}: {error}");
    }
}

#[test]
fn a_map_that_holds_itself_is_compared_but_not_copied_or_written() {
    for function in ["deepCopy", "toJson", "toString", "quote", "cat", "dict", "sortAlpha"] {
        let error = render(&format!("{CYCLE}{{{{ sprig_{function} $m }}}}")).expect_err(function);
        assert!(error.message().contains("holds itself"), "{error}");
    }
    let compare = "{{ sprig_deepEqual $m $n }} {{ sprig_list $m $n | sprig_uniq | len }}";
    assert_eq!(
        render(&format!("{CYCLE}{}{compare}", CYCLE.replace("$m", "$n"))).unwrap(),
        "true 1"
    );
}

#[test]
fn shared_members_are_compared_once_and_copied_within_the_memory_limit() {
    let doubled = "{{ $a := 0 }}{{ $b := 0 }}{{ range 60 }}
        {{- $a = sprig_list $a $a }}{{ $b = sprig_list $b $b }}{{ end }}";
    let compare = "{{ sprig_deepEqual $a $b }} {{ sprig_list $a $b | sprig_uniq | len }}";
    assert_eq!(render(&format!("{doubled}{compare}")).unwrap(), "true 1");
    let limits = Limits { memory: 1 << 20, ..Limits::default() };
    let error =
        render_within(&format!("{doubled}{{{{ sprig_deepCopy $a }}}}"), limits).unwrap_err();
    assert!(error.message().contains("memory"), "{error}");
}

#[test]
fn uniq_does_not_compare_every_pair() {
    let limits = Limits { steps: 100_000, ..Limits::default() };
    let source = "{{ sprig_until 30000 | sprig_chunk 1 | sprig_uniq | len }}";
    assert_eq!(render_within(source, limits).unwrap(), "30000");
}

#[test]
fn errors_keep_data_out_of_their_message() {
    for call in [
        "fail $s",
        "mustFromJson $s",
        r#"mustToDate "2006" $s"#,
        r#"mustDateModify $s (sprig_toDate "" "")"#,
        "semver $s",
        r#"semverCompare $s "1""#,
        r#"urlParse (print $s "%")"#,
        r#"regexSplit (print $s "(") "" 1"#,
        "decryptAES $s $s",
        "genCAWithKey $s 1 $s",
        "genSelfSignedCert $s (sprig_list $s) nil 1",
        "first $s",
        "dig $s $s $s",
    ] {
        let source = format!("{{{{ $s := sprig_lower `HUNTER2` }}}}{{{{ sprig_{call} }}}}");
        let shown = render(&source).expect_err(call).to_string();
        assert!(!shown.contains("hunter2"), "{shown}");
    }
}
