//! When a write is made, and what templates share.

use rustix::process::Signal;
use serde_json::json;

use super::Site;

const RANDOM: &str = "PUT /v1/sys/tools/random";

#[test]
fn equal_writes_are_one_across_templates_and_reloads() {
    let write = |pairs| format!(r#"{{{{ (secret {pairs}).Data.random_bytes }}}}"#);
    let site = Site::with(&[
        ("one", &write(r#""sys/tools/random" "format=hex" "bytes=8""#)),
        ("two", &write(r#""/sys/tools/random/" " bytes = 8" "" "format=hex""#)),
    ]);
    let daemon = site.daemon("", &["one:a.out", "two:b.out"]);
    daemon.logs_times("rendered ", 2);
    let value = site.scratch.read("a.out");
    assert_eq!((value.len(), &value), (16, &site.scratch.read("b.out")));

    site.scratch.write("two", &(write(r#""sys/tools/random" "bytes=8" "format=hex""#) + "!"));
    daemon.signal(Signal::HUP);
    site.scratch.becomes("b.out", &(value + "!"));
    assert_eq!(site.count(RANDOM), 1);
}

#[test]
fn no_write_starts_on_a_placeholders_word() {
    let site = Site::with(&[]);
    site.vault.put("secret/data/size", &json!({"data": {"n": "4"}}));
    for (number, text) in [
        "{{ WRITE (print `bytes=` (or (READ).Data.data.n 9)) }}",
        "{{ $n := 9 }}{{ with READ }}{{ $n = .Data.data.n }}{{ end }}{{ WRITE (print `bytes=` $n) }}",
        "{{ if READ }}{{ WRITE `bytes=4` }}{{ else }}{{ WRITE `bytes=9` }}{{ end }}",
        "{{ or (and (READ) (WRITE `bytes=4`)) (WRITE `bytes=9`) }}",
        "{{ with READ }}{{ scratch.Set `n` 4 }}{{ end }}{{ WRITE (print `bytes=` (or (scratch.Get `n`) 9)) }}",
        "{{ $d := sprig_dict `n` 9 }}{{ $e := $d }}{{ with READ }}{{ $_ := sprig_set $e `n` 4 }}{{ end }}\
         {{ WRITE (print `bytes=` $d.n) }}",
        "{{ range loop 4 6 }}{{ WRITE (print `bytes=` .) }}{{ if READ }}{{ break }}{{ end }}{{ end }}",
        "{{ define `w` }}{{ WRITE (print `bytes=` (or . 9)) }}{{ end }}{{ template `w` (READ).Data.data.n }}",
        "{{ define `n` }}{{ if READ }}4{{ else }}9{{ end }}{{ end }}{{ WRITE (print `bytes=` (executeTemplate `n`)) }}",
    ]
    .into_iter()
    .enumerate()
    {
        let text = text.replace("READ", "secret `secret/size`");
        site.scratch.write("in", &text.replace("WRITE", "secret `sys/tools/random`"));
        site.once(&["in:out"]);
        assert_eq!(site.count(RANDOM), number + 1, "{text}");
    }
}

#[test]
fn independent_writes_start_together() {
    let text = "{{ range loop 1 31 }}{{ with secret `sys/tools/random` (print `bytes=` .) }}\
                {{ scratch.MapSet `all` .RequestID .Data }}{{ end }}{{ end }}{{ len (scratch.Get `all`) }}";
    let site = Site::with(&[("in", text)]);
    assert!(site.once(&["in:out"]).stderr.contains("30 new watches"));
    assert_eq!((site.count(RANDOM), &*site.scratch.read("out")), (30, "30"));
}

#[test]
fn no_run_sees_what_another_has_changed_in_a_secret() {
    let text = "{{ with secret `secret/a` }}{{ .Data.data }} {{ $_ := sprig_set .Data.data `new` 1 }}\
                {{ $_ := sprig_unset .Data.data `old` }}{{ $_ := sprig_set .Data.data.deep `self` .Data }}\
                {{ scratch.Set `m` .Data.data }}{{ scratch.MapSet `m` `also` 2 }}\
                {{ sprig_keys (secret `secret/a`).Data.data }}{{ end }}";
    let site = Site::with(&[("in", text)]);
    site.vault.put("secret/data/a", &json!({"data": {"old": 0, "deep": {}}}));
    site.once(&["in:a", "in:b", "in:c"]);
    for name in ["a", "b", "c"] {
        assert_eq!(site.scratch.read(name), "map[deep:map[] old:0] [also deep new]");
    }
}
