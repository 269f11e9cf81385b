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

/// A config that ends within a server's block, with the blocks that every server has after it.
fn with_client_blocks(start: &str) -> Config {
    let blocks = r#"
        retry { backoff = "2ns" max_backoff = "3ns" attempts = 4 }
        ssl { verify = false cert = "j" key = "k" ca_cert = "l" ca_path = "m"
              ca_cert_bytes = "n" server_name = "o" }
        transport { dial_keep_alive = "5ns" dial_timeout = "6ns" disable_keep_alives = true
                    idle_conn_timeout = "7ns" max_idle_conns = 8 max_idle_conns_per_host = 9
                    max_conns_per_host = 10 tls_handshake_timeout = "11ns" }
    }"#;
    config(&[start, blocks].concat())
}
