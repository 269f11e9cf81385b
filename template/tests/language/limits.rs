//! Runaway templates end in an error. These run on the small stack of a test thread.

use liveconf_template::{Limits, Options};

use crate::{render, render_with};

fn refusal(source: &str) -> String {
    let limits = Limits { bytes: 1 << 20, memory: 8 << 20, steps: 200_000, ..Limits::default() };
    render_with(source, &Options { limits, ..Options::default() }).unwrap_err().message().into()
}

#[test]
fn each_kind_of_runaway_meets_its_limit() {
    let doubled = "{{ $l := 1 }}{{ range 100 }}{{ $l = list $l $l }}{{ end }}";
    for (source, expected) in [
        ("{{ define `t` }}{{ template `t` }}{{ end }}{{ template `t` }}", "deeper than"),
        ("{{ range 9223372036854775807 }}{{ end }}", "200000 steps"),
        (
            "{{ block `t` 0 }}{{ if lt . 60 }}{{ template `t` int . }}{{ template `t` int . }}{{ end }}{{ end }}",
            "200000 steps",
        ),
        (
            "{{ $s := printf `%999999d` 1 }}{{ range 1000 }}{{ $t := str $s }}{{ end }}",
            "200000 steps",
        ),
        ("{{ $s := `x` }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}", "1048576 bytes"),
        ("{{ range 99999 }}some thirty bytes of plain text{{ end }}", "1048576 bytes"),
        ("{{ printf `%9999999v` .l }}", "1048576 bytes"),
        ("{{ printf `%.9999999f` 1.5 }}", "1048576 bytes"),
        (&format!("{doubled}{{{{ $l }}}}"), "1048576 bytes"),
        (
            "{{ $l := 1 }}{{ range 99 }}{{ $l = list $l (printf `%999999d` .) }}{{ end }}",
            "holds more than",
        ),
        ("{{ $l := 1 }}{{ range 999 }}{{ $l = list $l }}{{ end }}{{ $l }}", "200 deep"),
    ] {
        let message = refusal(source);
        assert!(message.contains(expected), "{source}: {message}");
    }
}

#[test]
fn nesting_is_allowed_up_to_its_limit() {
    let shapes: [fn(usize) -> String; 4] = [
        |n| format!("{{{{ {}1{} }}}}", "(print ".repeat(n), ")".repeat(n)),
        |n| format!("{{{{ 1{} }}}}", " | print".repeat(n)),
        |n| format!("{}1{}", "{{ range 1 }}".repeat(n), "{{ end }}".repeat(n)),
        |n| {
            format!(
                "{{{{ {}1{} }}}}",
                "(".repeat(n / 10),
                format!("{})", " | print".repeat(9)).repeat(n / 10)
            )
        },
    ];
    for shape in shapes {
        assert_eq!(render(shape(150)).unwrap(), "1");
        for too_deep in [160, 100_000] {
            assert_eq!(refusal(&shape(too_deep)), "nested more than 150 deep");
        }
    }
}

#[test]
fn recursion_through_the_deepest_source_does_not_overflow() {
    let (open, close) = ("{{ with 1 }}".repeat(145), "{{ end }}".repeat(145));
    let deep_value = "{{ $l := 1 }}{{ range 199 }}{{ $l = list $l }}{{ end }}{{ $l }}";
    let source = format!(
        "{{{{ block `t` 1 }}}}{open}{deep_value}{{{{ template `t` }}}}{close}{{{{ end }}}}"
    );
    assert!(render(source).unwrap_err().message().contains("deeper than"));
}

#[test]
fn long_but_honest_work_is_allowed() {
    let recursion = "{{ block `t` 0 }}{{ if lt . 5000 }}{{ template `t` int . }}{{ else }}{{ . }}{{ end }}{{ end }}";
    assert_eq!(render(recursion).unwrap(), "5000");
    let chain =
        format!("{{{{ if 0 }}}}{}{{{{ else }}}}last{{{{ end }}}}", "{{ else if 0 }}".repeat(5000));
    assert_eq!(render(chain).unwrap(), "last");
}

#[test]
fn a_very_deep_value_is_dropped_without_overflow() {
    let source = "{{ $l := 1 }}{{ range 200000 }}{{ $l = list $l }}{{ end }}{{ len $l }}";
    assert_eq!(render(source).unwrap(), "1");
}

#[test]
fn an_error_never_stands_in_for_a_hash_or_a_key() {
    let functions = liveconf_template::Functions::standard();
    for (source, expected) in [
        ("{{ sprig_bcrypt (sprig_repeat 73 `a`) }}", "72 bytes"),
        ("{{ sprig_htpasswd `a` (sprig_repeat 73 `a`) }}", "72 bytes"),
        ("{{ sprig_htpasswd `a:b` `c` }}", "colon"),
        ("{{ sprig_genPrivateKey `x` }}", "rsa, dsa"),
    ] {
        let template =
            liveconf_template::Template::compile("t", source, &functions, &Options::default());
        let error = template.unwrap().render(&crate::fixture::data()).unwrap_err();
        assert!(error.message().contains(expected), "{source}: {error}");
    }
}
