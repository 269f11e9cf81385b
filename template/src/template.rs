//! A compiled template.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};

use crate::flow::{CallSite, Flow};
use crate::run::LoopMemory;
use crate::syntax::{self, Program};
use crate::{Context, Functions, Limits, Place, Result, Value};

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
    /// Whether a run reuses what the last one printed for a `range` over the very same list of
    /// records, where nothing else that the loop reads has changed. The output is the same.
    pub remember_loops: bool,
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
pub struct Template {
    pub(crate) name: Box<str>,
    pub(crate) source: Box<[u8]>,
    pub(crate) program: Program,
    pub(crate) missing_key: MissingKey,
    pub(crate) limits: Limits,
    pub(crate) calling: Cell<CallSite>,
    flow: OnceCell<Flow>,
    pub(crate) loop_memory: Option<RefCell<LoopMemory>>,
}

impl Template {
    /// Compiles `source`. Errors give `name` as their file.
    pub fn compile(
        name: &str,
        source: impl AsRef<[u8]>,
        functions: &Functions,
        options: &Options,
    ) -> Result<Self> {
        let source = source.as_ref();
        let program = syntax::parse(name, source, functions, options)?;
        let Options { missing_key, limits, .. } = *options;
        let loop_memory = options.remember_loops.then(RefCell::default);
        Ok(Self {
            name: name.into(),
            source: source.into(),
            program,
            missing_key,
            limits,
            loop_memory,
            calling: Cell::default(),
            flow: OnceCell::new(),
        })
    }

    /// During a run, the call of a function that began last.
    pub fn calling(&self) -> CallSite {
        self.calling.get()
    }

    /// Where a call stands.
    pub fn place_of(&self, call: CallSite) -> Place {
        Place::new(&self.name, &self.source, call.0)
    }

    /// Whether the result of a call that `on` accepts may decide the arguments of `call`, or
    /// whether it is made. In doubt it may.
    pub fn may_depend(&self, call: CallSite, on: impl Fn(CallSite) -> bool) -> bool {
        self.flow.get_or_init(|| Flow::of(&self.program)).depends(call, on)
    }

    /// Runs it with `dot`, and returns the output.
    pub fn render(&self, dot: &Value) -> Result<Vec<u8>> {
        let mut out = Vec::new();
        self.run(dot, &mut (), &mut out).map(|()| out)
    }

    /// Runs it with `dot` and appends to `out`, which keeps what came before an error. Functions
    /// reach `host` through [`Context::host`](crate::Context::host).
    pub fn run(&self, dot: &Value, host: &mut dyn Any, out: &mut Vec<u8>) -> Result<()> {
        Context::run(self, dot, host, out)
    }
}
