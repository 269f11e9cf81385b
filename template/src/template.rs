//! A compiled template.

use std::any::Any;

use crate::{Error, Functions, Limits, Result, Value};

/// How a template is read and run.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What opens an action; `{{` if empty.
    pub left_delimiter: String,
    /// What closes an action; `}}` if empty.
    pub right_delimiter: String,
    /// What `.name` gives for a key that a map lacks.
    pub missing_key: MissingKey,
    /// What one run may use.
    pub limits: Limits,
}

/// Go's `missingkey` option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MissingKey {
    /// The zero value of the map's values, as in consul-template.
    #[default]
    Zero,
    /// No value, whatever the map's type: Go's own default.
    Invalid,
    /// An error.
    Error,
}

/// A template, compiled once to be run many times.
pub struct Template {}

impl Template {
    /// Compiles `source`. Errors give `name` as their file.
    pub fn compile(
        _name: &str,
        _source: impl AsRef<[u8]>,
        _functions: &Functions,
        _options: &Options,
    ) -> Result<Self> {
        Err(Error::new("compiling is not available yet"))
    }

    /// Runs it with `dot`, and returns the output.
    pub fn render(&self, dot: &Value) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.run(dot, &mut (), &mut out).map(|()| out)
    }

    /// Runs it with `dot` and appends to `out`, which keeps what came before an error. Functions
    /// reach `host` through [`Context::host`](crate::Context::host).
    pub fn run(&self, _dot: &Value, _host: &mut dyn Any, _out: &mut Vec<u8>) -> Result<()> {
        Err(Error::new("running is not available yet"))
    }
}
