//! Every flag, once: its names, its help and its effect.

use std::ffi::OsStr;

use super::{Flags, template};

pub(super) struct Flag {
    pub names: &'static [&'static str],
    pub help: &'static str,
    pub effect: Effect,
}

pub(super) enum Effect {
    /// Takes a value only after `=`.
    Switch(fn(&mut Flags, bool)),
    /// Takes a value, which the help calls by the given word.
    Value(&'static str, fn(&mut Flags, &OsStr) -> Result<(), &'static str>),
    /// Ends parsing.
    Help,
}

pub(super) const FLAGS: &[Flag] = &[
    Flag {
        names: &["template"],
        help: "Render SOURCE to DESTINATION, and run COMMAND if that changed it. May be repeated",
        effect: Effect::Value("SOURCE[:DESTINATION[:COMMAND]]", |config, value| {
            template::parse(value).map(|template| config.templates.push(template))
        }),
    },
    Flag {
        names: &["once"],
        help: "Render each template once, and exit",
        effect: Effect::Switch(|parsed, on| parsed.once = on),
    },
    Flag {
        names: &["dry"],
        help: "Print each file that would change. Write nothing, and run no command",
        effect: Effect::Switch(|parsed, on| parsed.dry = on),
    },
    Flag {
        names: &["parse-only"],
        help: "Check the templates' syntax and function names, and run nothing",
        effect: Effect::Switch(|parsed, on| parsed.parse_only = on),
    },
    Flag {
        names: &["default-left-delimiter"],
        help: "What opens an action, in place of {{",
        effect: Effect::Value("TEXT", |config, value| {
            text(value).map(|text| config.left_delimiter = text)
        }),
    },
    Flag {
        names: &["default-right-delimiter"],
        help: "What closes an action, in place of }}",
        effect: Effect::Value("TEXT", |config, value| {
            text(value).map(|text| config.right_delimiter = text)
        }),
    },
    Flag {
        names: &["template-error-fatal"],
        help: "On by default. With =false, a template that fails is logged and skipped",
        effect: Effect::Switch(|parsed, on| parsed.errors_skip = !on),
    },
    Flag {
        names: &["log-level"],
        help: "One of trace, debug, info, warn (the default) and err",
        effect: Effect::Value("LEVEL", |config, value| {
            text(value).map(|text| config.log_level = Some(text))
        }),
    },
    Flag {
        names: &["v", "version"],
        help: "Print the version",
        effect: Effect::Switch(|parsed, on| parsed.version = on),
    },
    Flag { names: &["h", "help"], help: "Print this help", effect: Effect::Help },
];

/// consul-template's other flags, by what they need. `*` stands for any ending.
const UNSUPPORTED: &[(&str, &[&str])] = &[
    ("config files are", &["config"]),
    ("Consul is", &["consul-*", "retry", "max-stale", "dedup"]),
    ("Vault is", &["vault-*"]),
    ("exec mode is", &["exec", "exec-*"]),
    ("watching for changes is", &["wait", "pid-file", "kill-signal", "reload-signal"]),
    ("log files are", &["log-file", "log-rotate-*"]),
    ("syslog is", &["syslog", "syslog-*"]),
];

/// What an unsupported flag needs, as the start of a sentence.
pub(super) fn missing_feature(name: &str) -> Option<&'static str> {
    let matches = |pattern: &&str| match pattern.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix),
        None => name == *pattern,
    };
    UNSUPPORTED.iter().find(|(_, names)| names.iter().any(matches)).map(|(feature, _)| *feature)
}

fn text(value: &OsStr) -> Result<String, &'static str> {
    value.to_str().map(str::to_owned).ok_or("it is not UTF-8")
}
