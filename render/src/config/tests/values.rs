//! The types of values, their defaults, and mistakes in them.

use super::*;
use crate::exit::Exit;

#[test]
fn nothing_said_gives_the_defaults() {
    let it = config("");
    assert_eq!((it.reload_signal, it.kill_signal), (Some(Signal::HUP), Some(Signal::INT)));
    assert!(!(it.once || it.dry || it.parse_only) && it.failed_lookup_patience.is_none());
    assert!(it.exec.is_none() && it.deduplicate.is_none() && it.log == LogConfig::default());
    assert_eq!(it.sources["consul"].retry, Retry::default());
    assert_eq!(generated(&it), ["CONSUL_HTTP_SSL=false", "CONSUL_HTTP_SSL_VERIFY=true"]);
    assert_eq!(option_of(&it.sources["nomad"], "address"), Some("http://127.0.0.1:4646"));
    assert_eq!(template(""), TemplateConfig::new(Text::File("in".into()), "".into()));
}

#[test]
fn keys_ignore_case_and_the_last_value_wins() {
    assert!(template(r#"backup = false "BackUp" = true"#).destination.backup);
    assert!(config(r#"{"ONCE": true, "once": null, "consul": null}"#).once);
}

#[test]
fn templates_have_many_spellings() {
    let two = config(r#"template { source = "a" } template { source = "b" }"#).templates;
    assert_eq!(two.len(), 2);
    for text in [
        r#"template = [{ source = "a" }, { source = "b" },]"#,
        r#"{"template": [{"source": "a"}, {"source": "b"}]}"#,
        r#"{"template": {"source": "a"}, "template": {"source": "b"}}"#,
    ] {
        assert_eq!(config(text).templates, two);
    }
    assert_eq!(load("-template a -template b", &[]).unwrap().templates, two);
}

#[test]
fn the_template_flag_splits_at_colons() {
    for (value, source, destination, command) in [
        ("in", "in", "", ""),
        ("in:out", "in", "out", ""),
        ("in:out:host:80,81", "in", "out", "host:80,81"),
        ("in:o:true", "in", "o:true", ""),
        ("in::cmd", "in", "cmd", ""),
        (r"c:\in:d:\out:go", r"c:\in", r"d:\out", "go"),
        (":a::b:", "a", "b", ""),
    ] {
        let base = TemplateConfig::new(Text::File(source.into()), destination.into());
        let expected = TemplateConfig { command: Command::from_line(command.as_bytes()), ..base };
        assert_eq!(load(&format!("-template {value}"), &[]).unwrap().templates, [expected]);
    }
}

#[test]
fn a_template_has_either_source_or_contents() {
    let inline = config(r#"template { source = "" contents = "\xff" }"#);
    assert_eq!(inline.templates[0].text, Text::Inline(vec![0xff]));
    for (fields, why) in [
        ("", "needs source or contents"),
        (r#"source = "a" contents = "b""#, "cannot have both source and contents"),
    ] {
        let refusal = load("", &[("CT_LOCAL_CONFIG", &format!("\ntemplate {{ {fields} }}"))]).err();
        assert_eq!(
            refusal,
            Some((format!("CT_LOCAL_CONFIG:2: a template {why}"), Exit::RunFailed))
        );
    }
}

#[test]
fn modes_are_octal_however_they_are_written() {
    let perms = |text: &str| template(&format!("perms = {text}")).destination.perms;
    for text in ["0600", r#""0600""#, r#""600""#, "0x180", "384", "600"] {
        assert_eq!(perms(text), Some(0o600), "{text}");
    }
    assert_eq!(
        ["420", "440", "02750", "0"].map(perms),
        [Some(0o644), Some(0o440), Some(0o2750), None]
    );
    let warnings =
        |text| config(&format!("template {{ source = \"a\" perms = {text} }}")).log.warnings;
    assert!(warnings("644")[0].ends_with(r#"perms: 644 is read as octal; write it as "0644""#));
    assert!(warnings("0644").is_empty() && warnings("420").is_empty());
    for text in ["2755", "689", "-1", r#""10000""#, r#""rw""#, "true"] {
        assert!(problem(&format!("template {{ perms = {text} }}")).contains("an octal mode"));
    }
}

#[test]
fn owners_are_names_or_numbers() {
    let owner = |fields| Some(template(fields).destination).map(|it| (it.user, it.group)).unwrap();
    assert_eq!(owner(r#"user = 1000 group = "www""#), (Some("1000".into()), Some("www".into())));
    assert_eq!(owner(r#"user = "a" uid = 1 gid = 0"#), (Some("a".into()), Some("0".into())));
    assert_eq!(owner(r#"user = "" uid = -1"#), (None, None));
}

#[test]
fn a_command_keeps_its_commas_and_other_lists_split_at_them() {
    assert_eq!(template(r#"command = "echo a,b""#).command, Command::from_line(b"echo a,b"));
    assert_eq!(template(r#"command = ["echo a,b"]"#).command, Command::from_line(b"echo a,b"));
    assert_eq!(
        template(r#"command = "a" exec { command = ["b", "c d"] }"#).command,
        Command::from_words(["b", "c d"])
    );
    assert_eq!(template("command = []").command, None);
    assert_eq!(template(r#"function_denylist = "a,b*""#).function_denylist, ["a", "b*"]);
    assert_eq!(
        template(r#"command_timeout = "1s" exec { timeout = "2s" }"#).command_timeout,
        seconds(2)
    );
}

#[test]
fn durations_are_gos() {
    let timeout = |text: &str| template(&format!("command_timeout = {text}")).command_timeout;
    assert_eq!(
        [r#""1.5h""#, r#""+1m2s""#, r#""0""#, "0", "5e9"].map(timeout),
        [5400, 62, 0, 0, 5].map(seconds)
    );
    assert_eq!(timeout("5"), Duration::from_nanos(5));
    assert!(config("max_stale = 5").log.warnings[0].contains("counts nanoseconds"));
    for text in [r#""5""#, r#""""#, r#""-1s""#, r#""1d""#, r#""3000000h""#, "-1"] {
        assert!(problem(&format!("max_stale = {text}")).contains("expected a duration"), "{text}");
    }
}

#[test]
fn a_templates_wait_replaces_the_global_one() {
    let wait = |global: &str, own: &str| {
        let it = config(&format!("{global} template {{ source = \"a\" {own} }}"));
        it.templates[0].wait.map(|wait| (wait.min.as_secs(), wait.max.as_secs()))
    };
    assert_eq!(wait(r#"wait = "2s""#, ""), Some((2, 8)));
    assert_eq!(wait(r#"wait = "2s : 3s""#, r#"wait { min = "5s" }"#), Some((5, 20)));
    assert_eq!(wait(r#"wait { min = "2s" max = "3s" }"#, r#"wait = "0""#), Some((2, 3)));
    assert_eq!(wait(r#"wait { max = "3s" }"#, ""), None);
    assert_eq!(problem(r#"wait = "3s:2s""#), "1: wait: the maximum is below the minimum");
}

#[test]
fn an_empty_signal_is_none() {
    let it = config(
        r#"kill_signal = "" reload_signal = "signull" exec { command = "a" reload_signal = "" }"#,
    );
    assert_eq!((it.kill_signal, it.reload_signal), (None, None));
    assert_eq!(it.exec.unwrap().reload_signal, Some(None));
}

#[test]
fn retries_remember_whether_they_were_asked_for() {
    let retry =
        |fields| config(&format!("consul {{ retry {{ {fields} }} }}")).sources["consul"].retry;
    for (fields, attempts, explicit) in [
        ("enabled = true", Some(12), false),
        ("attempts = 12", Some(12), true),
        ("attempts = 0", None, true),
        ("attempts = -1", None, true),
        ("attempts = 3 enabled = false", Some(0), true),
    ] {
        assert_eq!(retry(fields), Retry { attempts, explicit, ..Retry::default() }, "{fields}");
    }
}

#[test]
fn some_blocks_turn_themselves_on() {
    assert!(config(r#"syslog { name = "a" }"#).log.syslog.is_some());
    assert!(config(r#"deduplicate { ttl = "20s" }"#).deduplicate.is_some());
    assert!(
        generated(&config("consul { ssl { verify = false } }"))
            .contains(&"CONSUL_HTTP_SSL=true".into())
    );
    assert!(
        config(r#"syslog { name = "" } deduplicate {} consul { ssl { ca_cert = "" } auth {} }"#)
            == config("")
    );
}

#[test]
fn mistakes_name_the_line_and_key_but_not_the_value() {
    for (text, expected) in [
        (
            "\nconsul {\n tokne = \"hush\" }",
            r#"3: consul: unknown key "tokne"; did you mean "token"?"#,
        ),
        ("templates {}", r#"1: unknown key "templates"; did you mean "template"?"#),
        (
            "syslog \"name2000\" {}",
            r#"1: syslog: unknown key "name2000"; the keys are enabled, facility, name"#,
        ),
        (
            "template { backup = \"true\" }",
            "1: template.backup: expected true or false, found a string",
        ),
        ("template { contents = 1 }", "1: template.contents: expected a string, found a number"),
        ("template = \"in:out\"", "1: template: expected a block, found a string"),
        ("consul { token = 1234 }", "1: consul.token: expected a string, found a number"),
        ("consul { token = [\"hush\"] }", "1: consul.token: expected a string, found a list"),
        ("consul { token = \"hush\\xff\" }", "1: consul.token: it is not UTF-8"),
        ("consul { auth = \"me:hush\" }", "1: consul.auth: expected a block, found a string"),
        ("vault { token \"hush\"\n ssl {} }", "1: vault.token: expected a string, found a block"),
        ("vault { retry { attempts = 1.5 } }", "1: vault.retry.attempts: expected a whole number"),
        (
            "exec { env { custom = [\"\",\n1] } }",
            "2: exec.env.custom: expected a string, found a number",
        ),
        (
            "kill_signal = \"TERM\"",
            "1: kill_signal: expected a signal such as SIGHUP, SIGTERM or SIGNULL",
        ),
    ] {
        assert_eq!(problem(text), expected);
    }
    assert!(problem(r#"template "name" { source = "a" }"#).contains(r#"unknown key "name""#));
}
