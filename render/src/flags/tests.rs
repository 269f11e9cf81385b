//! The syntax of flags. What each one sets is tested beside the config.

use super::*;

fn request(line: &str) -> Result<Request, String> {
    parse(line.split_whitespace().map(OsString::from))
}

#[track_caller]
fn flags(line: &str) -> Flags {
    let Ok(Request::Render(flags)) = request(line) else { panic!("{line} is refused") };
    flags
}

#[test]
fn a_value_follows_an_equals_sign_or_is_the_next_word() {
    let paths = flags("-config a --config b -config=c --config==d -config -dry --").paths;
    assert_eq!(paths, ["a", "b", "c", "=d", "-dry"].map(std::path::PathBuf::from));
}

#[test]
fn switches_take_gos_booleans_and_the_last_wins() {
    for on in ["", "=1", "=t", "=T", "=true", "=TRUE", "=True"] {
        assert!(flags(&format!("-dry{on}")).dry);
    }
    for off in ["0", "f", "F", "false", "FALSE", "False"] {
        assert!(!flags(&format!("-dry -dry={off}")).dry);
    }
}

#[test]
fn help_ends_parsing_and_the_version_does_not() {
    assert!(matches!(request("-h -nonsense"), Ok(Request::Help)));
    assert!(matches!(request("--version -once"), Ok(Request::Version(_))));
    assert!(request("-v -nonsense").is_err());
}

#[test]
fn mistakes_are_named_without_values() {
    for (line, problem) in [
        ("-dry false", r#"cli: extra args: ["false"]"#),
        ("- -vault-token=hush", r#"cli: extra args: ["-"]"#),
        ("-- -once", r#"cli: extra args: ["-once"]"#),
        ("-consul-token= hush", "cli: extra args: a word follows the value of -consul-token"),
        ("-template", "flag needs an argument: -template"),
        ("-token=hush", "flag provided but not defined: -token"),
        ("-tempalte x", "flag provided but not defined: -tempalte; did you mean -template?"),
        ("---once", "flag provided but not defined: --once; did you mean -once?"),
    ] {
        assert_eq!(request(line).err().unwrap(), problem);
    }
    let quoted_whole = parse(["-consul-token hush".into()]).err().unwrap();
    assert_eq!(quoted_whole, "flag -consul-token is followed by a space; put = before its value");
}

#[test]
fn bad_values_are_refused_at_once() {
    for (flag, value, why) in [
        ("-dry", "yes", "expected true or false"),
        ("-once", "", "expected true or false"),
        ("-template", "::", "it names no template"),
        ("-wait", "2s:1s", "the maximum is below the minimum"),
        ("-wait", "-1s", "expected MIN or MIN:MAX, such as 2s:10s"),
        ("-max-stale", "5", "expected a duration such as 500ms, 30s or 1h30m"),
        ("-consul-retry-attempts", "0x10", "expected a whole number"),
        ("-consul-auth", "", "expected USER or USER:PASSWORD"),
        ("-kill-signal", "", "expected a signal such as SIGHUP, SIGTERM or SIGNULL"),
    ] {
        let problem = request(&format!("{flag}={value} -h")).err().unwrap();
        assert_eq!(problem, format!("invalid value for flag {flag}: {why}"));
    }
}
