//! Runs a compiled template by walking its tree.

mod blocks;
mod calls;
mod expressions;
mod members;
mod memory;

pub(crate) use calls::BYTES_PER_STEP;
pub(crate) use memory::LoopMemory;

use std::any::Any;
use std::mem;

use crate::limits::with_stack;
use crate::value::{deferred, heap};
use crate::{Error, Limits, Result, Str, Template, Value};

/// The run that a function is called from.
pub struct Context<'run> {
    template: &'run Template,
    host: &'run mut dyn Any,
    locals: Vec<Box<dyn Any>>,
    out: Vec<u8>,
    /// The variables of every template that is running, the innermost last.
    slots: Vec<Value>,
    /// Where those of the innermost begin.
    frame: usize,
    depth: usize,
    steps_left: u64,
    /// What [`heap::in_use`] may reach.
    memory_ceiling: usize,
    /// Whether the output of a loop around this point is being remembered.
    is_remembering: bool,
}

impl<'run> Context<'run> {
    pub(crate) fn run(
        template: &'run Template,
        dot: &Value,
        host: &'run mut dyn Any,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let _outlives_the_context = heap::RunGuard::enter();
        let mut context = Self {
            template,
            host,
            locals: Vec::new(),
            out: mem::take(out),
            slots: Vec::new(),
            frame: 0,
            depth: 0,
            steps_left: template.limits.steps,
            memory_ceiling: heap::in_use().saturating_add(template.limits.memory),
            is_remembering: false,
        };
        let result = context.call_template(0, dot);
        let result = deferred::take_failure().and(result).map_err(|error| context.place(error, 0));
        if let Some(memory) = &template.loop_memory {
            // A list that could not be made looked empty to the loops of a run that then failed.
            if result.is_ok() { memory.borrow_mut().end_run() } else { drop(memory.take()) }
        }
        *out = mem::take(&mut context.out);
        result
    }

    /// The limits of the run.
    #[inline]
    pub fn limits(&self) -> &'run Limits {
        &self.template.limits
    }

    /// The embedder's state, as given to [`Template::run`].
    pub fn host<T: Any>(&mut self) -> Result<&mut T> {
        self.host.downcast_mut().ok_or_else(|| Error::new("not available in this program"))
    }

    /// The run's one `T`, made on first use and dropped when the run ends.
    pub fn local<T: Any + Default>(&mut self) -> &mut T {
        let position = self.locals.iter().position(|local| local.is::<T>()).unwrap_or_else(|| {
            self.locals.push(Box::new(T::default()));
            self.locals.len() - 1
        });
        self.locals[position].downcast_mut().expect("it was found by its type")
    }

    /// Counts work that the size of a function's arguments and result does not show, and checks
    /// the memory in use.
    #[inline]
    pub fn spend(&mut self, steps: u64) -> Result<()> {
        if steps > self.steps_left || heap::in_use() > self.memory_ceiling {
            return Err(self.exhausted(steps));
        }
        self.steps_left -= steps;
        Ok(())
    }

    #[cold]
    fn exhausted(&self, wanted: u64) -> Error {
        let Limits { steps, memory, .. } = self.limits();
        Error::new(if wanted > self.steps_left {
            format!("the run takes more than the limit of {steps} steps")
        } else {
            format!("the run holds more than the limit of {memory} bytes")
        })
    }

    /// Runs the template defined as `name`, and returns its output.
    pub fn execute(&mut self, name: &[u8], dot: &Value) -> Result<Str> {
        let Some(&definition) = self.template.program.by_name.get(name) else {
            return Err(Error::new("no template has this name").quoting(name));
        };
        let start = self.out.len();
        let output = self.call_template(definition, dot).map(|()| self.out[start..].into());
        self.out.truncate(start);
        output
    }

    fn call_template(&mut self, definition: usize, dot: &Value) -> Result<()> {
        let Some(body) = &self.template.program.definitions[definition].body else {
            return Err(self.undefined_template(definition));
        };
        let (outer_frame, outer_depth) = (self.frame, self.depth);
        let depth = outer_depth + 1 + body.nesting;
        if depth > self.limits().depth {
            let limit = self.limits().depth;
            return Err(Error::new(format!("template calls go deeper than the limit of {limit}")));
        }
        self.spend(1)?;
        self.limits().check_items(self.slots.len() + body.slots)?;
        (self.frame, self.depth) = (self.slots.len(), depth);
        self.slots.reserve(body.slots + 8);
        self.slots.push(dot.clone());
        self.slots.resize_with(self.frame + body.slots, Value::default);
        let result = with_stack(|| self.block(&body.nodes, dot));
        self.slots.truncate(self.frame);
        (self.frame, self.depth) = (outer_frame, outer_depth);
        result.map(drop)
    }

    #[cold]
    fn undefined_template(&self, definition: usize) -> Error {
        let definitions = &self.template.program.definitions;
        let name = definitions[definition].name.to_string_lossy();
        let defined = definitions[1..].iter().filter(|other| other.body.is_some());
        let names = defined.filter_map(|other| str::from_utf8(&other.name).ok());
        Error::new(format!("no template is named {name:?}")).suggesting(&name, names)
    }

    #[cold]
    fn place(&self, error: Error, at: usize) -> Error {
        error.at(&self.template.name, &self.template.source, at)
    }
}
