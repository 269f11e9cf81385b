mod environment;
mod example;
mod keys;
mod merging;
mod nomad;
mod values;
mod vault;

use std::ffi::OsString;

use super::load::Refusal;
use super::*;
use crate::flags::{self, Request};

/// `flags` is split at spaces.
fn load(flags: &str, variables: &[(&str, &str)]) -> Result<Config, Refusal> {
    let request = flags::parse(flags.split_whitespace().map(OsString::from));
    let Request::Render(flags) = request.unwrap() else { panic!("{flags} does not render") };
    flags.load_with(&|name| variables.iter().find(|it| it.0 == name).map(|it| it.1.into()))
}

#[track_caller]
fn config(text: &str) -> Config {
    load("", &[("CT_LOCAL_CONFIG", text)]).unwrap()
}

/// A template with these fields.
#[track_caller]
fn template(fields: &str) -> TemplateConfig {
    config(&format!("template {{ source = \"in\"\n{fields} }}")).templates.remove(0)
}

#[track_caller]
fn problem(text: &str) -> String {
    let (problem, _) = load("", &[("CT_LOCAL_CONFIG", text)]).err().expect(text);
    problem.replace("CT_LOCAL_CONFIG:", "")
}

fn option<'a>(config: &'a Config, name: &str) -> Option<&'a str> {
    option_of(&config.sources["consul"], name)
}

fn option_of<'a>(source: &'a SourceConfig, name: &str) -> Option<&'a str> {
    source.options.iter().find(|it| it.0 == name).map(|it| it.1.as_str())
}

/// Its options and credentials, each as `NAME=VALUE`, and sorted.
fn given_to(source: &SourceConfig) -> String {
    let SourceConfig { options, credentials, .. } = source;
    let credentials = credentials.iter().map(|(name, credential)| match credential {
        Credential::Value(value) => format!("!{name}={}", value.escape_ascii()),
        Credential::File(_) => panic!("{name} is a file"),
    });
    let options = options.iter().map(|(name, value)| format!("{name}={value}"));
    let mut all: Vec<_> = options.chain(credentials).collect();
    all.sort();
    all.join(" ")
}

/// A file's is its path after `@`.
fn credential(config: &Config, name: &str) -> Option<String> {
    config.sources["consul"].credentials.iter().find(|it| it.0 == name).map(|it| match &it.1 {
        Credential::Value(value) => String::from_utf8(value.clone()).unwrap(),
        Credential::File(path) => format!("@{}", path.display()),
    })
}

/// Each as `NAME=VALUE`, with `!` before a secret.
fn generated(config: &Config) -> Vec<String> {
    let show = |it: &Generated| {
        format!("{}{}={}", if it.secret { "!" } else { "" }, it.name, it.value.display())
    };
    config.generated.iter().map(show).collect()
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}
