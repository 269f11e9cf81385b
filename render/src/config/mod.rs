//! The settings of a run, whatever their source.
//!
//! Files, flags and variables each become a tree of values (`syntax`). The trees merge into the
//! keys of `schema`, in the order of `load`, and `resolve` applies the defaults.

mod consul;
mod environment;
mod files;
mod generated;
mod http;
mod load;
mod nomad;
mod resolve;
mod schema;
mod servers;
mod sources;
mod syntax;
#[cfg(test)]
mod tests;
mod vault;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use liveconf_core::{SourceUrl, Store, StoreBuilder};

pub use self::environment::setting;
pub use self::load::Flags;
pub use self::schema::parse_bool;
pub use self::vault::VaultConfig;
use crate::process::{ChildSettings, Command, Environment, Generated, Signal};
use crate::write::Destination;

/// The sources that every config has.
pub const SERVERS: [&str; 3] = ["consul", "nomad", "vault"];

/// It holds secrets, so it cannot be printed.
#[derive(PartialEq)]
pub struct Config {
    pub templates: Vec<TemplateConfig>,
    pub once: bool,
    pub dry: bool,
    /// Whether a dry run prints differences in place of whole files.
    pub diff: bool,
    /// Whether those, and checkers' output, are shown for templates that read secrets.
    pub show_secrets: bool,
    /// How long the first render may take.
    pub timeout: Option<Duration>,
    pub parse_only: bool,
    /// Whether absent data that a template waits for ends the run, and after how long.
    pub failed_lookup_patience: Option<Duration>,
    /// `None` is no signal.
    pub reload_signal: Option<Signal>,
    pub kill_signal: Option<Signal>,
    pub pid_file: Option<PathBuf>,
    /// Unchecked until it is bound.
    pub status_addr: Option<String>,
    /// From the flag or the config alone.
    pub state_dir: Option<PathBuf>,
    /// The folder in which what is read is saved as fixtures.
    pub record: Option<PathBuf>,
    pub plugin_dirs: Vec<PathBuf>,
    pub exec: Option<ChildSettings>,
    pub deduplicate: Option<Deduplication>,
    /// By name, such as `consul`. None is opened until a template reads from it.
    pub sources: BTreeMap<String, SourceConfig>,
    /// The names of those that a `source` block or flag describes.
    pub named_sources: BTreeSet<String>,
    pub vault: VaultConfig,
    /// The variables that tell other programs how the servers are reached.
    pub generated: Vec<Generated>,
    pub log: LogConfig,
}

#[derive(Clone, PartialEq, Default)]
pub struct LogConfig {
    /// Unchecked, like the rest, until the log is set up.
    pub level: Option<String>,
    pub format: Option<String>,
    pub file: Option<LogFileConfig>,
    pub syslog: Option<SyslogConfig>,
    /// Doubts about the config, to log as soon as there is a log.
    pub warnings: Vec<String>,
}

/// `None` is no limit.
#[derive(Clone, Debug, PartialEq)]
pub struct LogFileConfig {
    pub path: PathBuf,
    pub max_bytes: Option<u64>,
    pub max_age: Option<Duration>,
    /// How many stay besides the current one.
    pub max_files: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SyslogConfig {
    pub facility: String,
    pub name: String,
}

/// One template, with the global defaults applied.
#[derive(Clone, Debug, PartialEq)]
pub struct TemplateConfig {
    pub text: Text,
    /// Its path may be empty in a dry run.
    pub destination: Destination,
    pub command: Option<Command>,
    pub command_timeout: Duration,
    pub command_environment: Environment,
    /// Whether a failure ends the run, or only skips this template.
    pub error_fatal: bool,
    pub error_on_missing_key: bool,
    /// Empty for `{{`.
    pub left_delimiter: String,
    /// Empty for `}}`.
    pub right_delimiter: String,
    /// Patterns, with `*`, of the functions that fail when called.
    pub function_denylist: Vec<String>,
    /// The folder that `file` and `writeToFile` must stay within.
    pub sandbox_path: Option<PathBuf>,
    pub wait: Option<Wait>,
    pub rollout: RolloutConfig,
}

/// The settings of a template that consul-template does not have.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RolloutConfig {
    /// Templates with the same one are replaced together.
    pub bundle: Option<String>,
    pub check_command: Option<Command>,
    /// `None` is the default.
    pub check_timeout: Option<Duration>,
    /// Where `emit` writes.
    pub destination_dir: Option<PathBuf>,
    /// The percentage of its lines that an output may lose at once.
    pub max_shrink: Option<f64>,
    /// When a greater loss goes through by itself.
    pub max_shrink_hold: Option<Duration>,
}

/// Where a template's text is.
#[derive(Clone, Debug, PartialEq)]
pub enum Text {
    File(PathBuf),
    Inline(Vec<u8>),
}

/// A change is rendered after `min` without another, or `max` after the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wait {
    pub min: Duration,
    pub max: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Deduplication {
    pub prefix: String,
    pub ttl: Duration,
}

/// How to open one store. It holds secrets, so it cannot be printed.
#[derive(Clone, Default, PartialEq)]
pub struct SourceConfig {
    pub url: String,
    pub options: Vec<(String, String)>,
    pub credentials: Vec<(String, Credential)>,
    pub retry: Retry,
}

#[derive(Clone, PartialEq)]
pub enum Credential {
    Value(Vec<u8>),
    File(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Retry {
    /// How many retries follow a failure; `None` is without end.
    pub attempts: Option<u32>,
    /// Whether the user set `attempts` or `enabled = false`, which then holds after a render too.
    pub explicit: bool,
    pub backoff: Duration,
    /// Zero is no cap.
    pub max_backoff: Duration,
}

impl Default for Retry {
    fn default() -> Self {
        let (backoff, max_backoff) = (Duration::from_millis(250), Duration::from_mins(1));
        Self { attempts: Some(12), explicit: false, backoff, max_backoff }
    }
}

impl TemplateConfig {
    pub fn new(text: Text, destination: PathBuf) -> Self {
        Self {
            text,
            destination: Destination::at(destination),
            command: None,
            command_timeout: Duration::from_secs(30),
            command_environment: Environment::default(),
            error_fatal: true,
            error_on_missing_key: false,
            left_delimiter: String::new(),
            right_delimiter: String::new(),
            function_denylist: Vec::new(),
            sandbox_path: None,
            wait: None,
            rollout: RolloutConfig::default(),
        }
    }

    /// `None` if it only emits, so that the text around the calls goes nowhere.
    pub fn main_destination(&self) -> Option<&Destination> {
        let only_emits = self.rollout.destination_dir.is_some() && self.destination.path == *"";
        (!only_emits).then_some(&self.destination)
    }

    /// The file or folder that it is known by.
    pub fn target(&self) -> &Path {
        let folder = self.rollout.destination_dir.as_deref();
        folder.filter(|_| self.main_destination().is_none()).unwrap_or(&self.destination.path)
    }

    /// What tells it from other templates that emit into the same folder.
    pub fn identity(&self) -> &[u8] {
        match &self.text {
            Text::File(path) => path.as_os_str().as_encoded_bytes(),
            Text::Inline(text) => text,
        }
    }
}

impl SourceConfig {
    /// Whether it has a server's name, and is another sort of store: one that holds fixtures.
    pub fn stands_in(&self, name: &str) -> bool {
        SERVERS.contains(&name) && !self.has_plugin(name)
    }

    pub fn has_plugin(&self, name: &str) -> bool {
        SourceUrl::from(&self.url).plugin() == name
    }

    /// A store that subscribes later.
    pub fn builder(&self) -> StoreBuilder {
        let builder = Store::builder(self.url.as_str()).select([]);
        let builder = self.options.iter().fold(builder, |it, (name, value)| it.option(name, value));
        self.credentials.iter().fold(builder, |builder, (name, credential)| match credential {
            Credential::Value(value) => builder.credential(name, value.clone()),
            Credential::File(path) => builder.credential_file(name, path),
        })
    }
}
