use super::*;
use crate::command::Command;

fn request(line: &str) -> Result<Request, String> {
    parse(line.split_whitespace().map(OsString::from))
}

#[track_caller]
fn config(line: &str) -> Config {
    let Ok(Request::Render(config)) = request(line) else { panic!("{line} is refused") };
    config
}

#[test]
fn a_value_follows_an_equals_sign_or_is_the_next_word() {
    for line in ["-log-level info", "--log-level info", "-log-level=info", "--log-level=info"] {
        assert_eq!(config(line).log_level.as_deref(), Some("info"));
    }
    assert_eq!(config("-default-left-delimiter -dry").left_delimiter, "-dry");
    assert_eq!(config("-default-right-delimiter==>").right_delimiter, "=>");
}

#[test]
fn switches_take_gos_booleans() {
    for on in ["", "=1", "=t", "=T", "=true", "=TRUE", "=True"] {
        assert!(config(&format!("-dry{on}")).dry);
    }
    for off in ["0", "f", "F", "false", "FALSE", "False"] {
        assert!(!config(&format!("-template-error-fatal={off}")).template_error_fatal);
    }
}

#[test]
fn the_last_value_wins_but_templates_add_up() {
    let config = config("-once -template one -once=false -template two --");
    assert!(!config.once);
    assert_eq!(config.templates.len(), 2);
}

#[test]
fn help_ends_parsing_and_the_version_does_not() {
    assert_eq!(request("-h -nonsense"), Ok(Request::Help));
    assert_eq!(request("--version -once"), Ok(Request::Version));
    assert!(request("-v -nonsense").is_err());
}

#[test]
fn mistakes_are_named_without_values() {
    for (line, problem) in [
        ("-dry false", r#"cli: extra args: ["false"]"#),
        ("- -vault-token=hush", r#"cli: extra args: ["-"]"#),
        ("-- -once", r#"cli: extra args: ["-once"]"#),
        ("-dry=yes", "flag -dry takes true or false"),
        ("-dry=", "flag -dry takes true or false"),
        ("-template", "flag needs an argument: -template"),
        ("-template=::", "invalid value for flag -template: it names no template"),
        ("-token=hush", "flag provided but not defined: -token"),
        ("-tempalte x", "flag provided but not defined: -tempalte; did you mean -template?"),
        ("---once", "flag provided but not defined: --once; did you mean -once?"),
        ("-consul-token=hush", "flag -consul-token: Consul is not supported yet"),
        ("-config x", "flag -config: config files are not supported yet"),
        ("-exec x", "flag -exec: exec mode is not supported yet"),
    ] {
        assert_eq!(request(line), Err(problem.into()));
    }
}

#[test]
fn templates_split_at_colons() {
    for (value, source, destination, command) in [
        ("in", "in", "", ""),
        ("in:out", "in", "out", ""),
        ("in:out:curl host:80", "in", "out", "curl host:80"),
        ("in:o:true", "in", "o:true", ""),
        ("in::cmd", "in", "cmd", ""),
        (r"c:\in:d:\out:go", r"c:\in", r"d:\out", "go"),
        (":a::b:", "a", "b", ""),
    ] {
        let template = template::parse(value.as_ref()).unwrap();
        assert_eq!((template.source, template.destination), (source.into(), destination.into()));
        assert_eq!(template.command, Command::from_line(command.as_bytes()), "{value}");
    }
}

#[test]
fn each_name_has_one_meaning_and_is_in_the_help() {
    let names: Vec<_> = FLAGS.iter().flat_map(|flag| flag.names).collect();
    for name in &names {
        assert_eq!(names.iter().filter(|other| *other == name).count(), 1, "{name}");
        assert_eq!(table::missing_feature(name), None);
        assert!(help().contains(&format!(" -{name}")), "{name}");
    }
}
