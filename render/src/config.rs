//! The settings of a run, whatever their source.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::command::Command;

#[derive(Debug, PartialEq)]
pub struct Config {
    pub templates: Vec<TemplateConfig>,
    pub once: bool,
    pub dry: bool,
    pub parse_only: bool,
    /// Whether a template that fails ends the run, or is only skipped.
    pub template_error_fatal: bool,
    /// Empty for `{{`.
    pub left_delimiter: String,
    /// Empty for `}}`.
    pub right_delimiter: String,
    /// Unchecked, since a bad level has another exit code than a bad flag.
    pub log_level: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct TemplateConfig {
    pub source: PathBuf,
    /// May be empty in a dry run.
    pub destination: PathBuf,
    pub command: Option<Command>,
    pub command_timeout: Duration,
    /// The folder that `file` and `writeToFile` must stay within.
    pub sandbox_path: Option<PathBuf>,
}

/// Variables that templates and commands see in place of the process's own.
pub type Variables = Vec<(OsString, OsString)>;

impl Default for Config {
    fn default() -> Self {
        Self {
            templates: Vec::new(),
            once: false,
            dry: false,
            parse_only: false,
            template_error_fatal: true,
            left_delimiter: String::new(),
            right_delimiter: String::new(),
            log_level: None,
        }
    }
}

impl Config {
    /// Fills in, from the process's environment, what nothing else has set.
    pub fn fill_from_environment(&mut self) {
        let log_level = ["CT_LOG", "CONSUL_TEMPLATE_LOG", "CONSUL_TEMPLATE_LOG_LEVEL"];
        self.log_level = self.log_level.take().or_else(|| log_level.into_iter().find_map(setting));
    }

    /// The variables that tell other programs how Consul is reached.
    pub fn generated_variables(&self) -> Variables {
        [("CONSUL_HTTP_SSL", "false"), ("CONSUL_HTTP_SSL_VERIFY", "true")]
            .map(|(name, value)| (name.into(), value.into()))
            .into()
    }
}

impl TemplateConfig {
    pub fn new(source: PathBuf, destination: PathBuf) -> Self {
        let command_timeout = Duration::from_secs(30);
        Self { source, destination, command: None, command_timeout, sandbox_path: None }
    }
}

/// A variable's trimmed value. A blank one counts as unset.
pub fn setting(variable: &str) -> Option<String> {
    let value = std::env::var_os(variable)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
