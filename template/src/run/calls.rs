//! Evaluates arguments, and calls functions and methods within the limits.

use smallvec::SmallVec;

use super::Context;
use crate::call::{Arguments, Method};
use crate::format::Format;
use crate::syntax::tree::{Call, Callee, Chain, Operands};
use crate::value::heap;
use crate::{Error, Result, Value};

/// How many bytes handled by a function count as one step.
pub(crate) const BYTES_PER_STEP: usize = 256;

type Values = SmallVec<[Value; 6]>;

impl Context<'_> {
    #[inline]
    pub(super) fn piped(&mut self, operands: &Operands, dot: &Value) -> Result<Option<Value>> {
        operands.piped.as_ref().map(|piped| self.evaluate(piped, dot)).transpose()
    }

    #[inline(never)]
    pub(super) fn call(&mut self, call: &Call, dot: &Value, at: usize) -> Result<Value> {
        let invoke = |context: &mut Self, values: &[Value]| {
            let arguments = Arguments { values, site: &call.site };
            // The builtins reach into long strings without reading them through.
            let read = if let Callee::Added(_) = call.callee { values } else { &[] };
            let result = context.metered(read, |context| match &call.callee {
                Callee::Builtin(builtin) => (builtin.call)(context, &arguments),
                Callee::Added(function) => function(context, &arguments),
            });
            result.map_err(|error| context.blame(error, call.name, &call.operands, 0, at))
        };
        match (&call.operands.written[..], &call.operands.piped) {
            ([], None) => invoke(self, &[]),
            ([only], None) | ([], Some(only)) => {
                let values = [self.evaluate(only, dot)?];
                invoke(self, &values)
            }
            ([first, second], None) => {
                let values = [self.evaluate(first, dot)?, self.evaluate(second, dot)?];
                invoke(self, &values)
            }
            _ => {
                let mut values = Values::new();
                let piped = self.piped(&call.operands, dot)?;
                self.gather(&mut values, &call.operands, piped, dot)?;
                invoke(self, &values)
            }
        }
    }

    #[inline]
    fn gather(
        &mut self,
        values: &mut Values,
        operands: &Operands,
        piped: Option<Value>,
        dot: &Value,
    ) -> Result<()> {
        for operand in &operands.written {
            values.push(self.evaluate(operand, dot)?);
        }
        if let Some(piped) = piped {
            values.push(piped);
        }
        Ok(())
    }

    /// Calls a method of `chain`, with the chain's `operands` if it is the last member.
    pub(super) fn call_method(
        &mut self,
        method: &Method,
        receiver: Value,
        chain: &Chain,
        last: Option<Option<Value>>,
        dot: &Value,
        at: usize,
    ) -> Result<Value> {
        let mut values = Values::new();
        values.push(receiver);
        if let Some(piped) = last {
            self.gather(&mut values, &chain.operands, piped, dot)?;
        }
        let arguments = Arguments { values: &values, site: &chain.site };
        self.metered(&values, |context| (method.call)(context, &arguments))
            .map_err(|error| self.blame(error, method.name, &chain.operands, 1, at))
    }

    /// Evaluates `operands` above the variables, and hands them to `write` with the output.
    #[inline]
    pub(super) fn with_stacked(
        &mut self,
        operands: &Operands,
        dot: &Value,
        write: impl FnOnce(&mut Vec<u8>, &[Value]) -> Result<()>,
    ) -> Result<()> {
        let base = self.slots.len();
        let piped = self.piped(operands, dot)?;
        for operand in &operands.written {
            let value = self.evaluate(operand, dot)?;
            self.slots.push(value);
        }
        if let Some(piped) = piped {
            self.slots.push(piped);
        }
        let result = write(&mut self.out, &self.slots[base..]);
        self.slots.truncate(base);
        result
    }

    #[inline(never)]
    pub(super) fn sprintf(
        &mut self,
        format: &Format,
        operands: &Operands,
        dot: &Value,
        at: usize,
    ) -> Result<Value> {
        let (start, limits) = (self.out.len(), self.limits());
        let result = self.metered(&[], |context| {
            context.with_stacked(operands, dot, |out, values| format.write(out, values, limits))?;
            Ok(context.out[start..].into())
        });
        self.out.truncate(start);
        result.map_err(|error| self.place(error.calling("printf"), at))
    }

    /// Holds a call to the limits, by the text that it reads and the memory that it takes.
    #[inline]
    fn metered(
        &mut self,
        read: &[Value],
        call: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let before = heap::in_use();
        let result = call(self);
        if let Ok(value) = &result {
            let text_length =
                |value: &Value| if let Value::Str(text) = value { text.len() } else { 0 };
            match value {
                Value::List(list) => self.limits().check_items(list.len())?,
                _ => self.limits().check_bytes(text_length(value))?,
            }
            let taken = heap::in_use().saturating_sub(before);
            self.spend(
                ((taken + read.iter().map(text_length).sum::<usize>()) / BYTES_PER_STEP) as u64,
            )?;
        }
        result
    }

    /// Places an error at the argument that was refused, or else at the call.
    #[cold]
    fn blame(
        &self,
        error: Error,
        name: &str,
        operands: &Operands,
        receivers: usize,
        at: usize,
    ) -> Error {
        let refused =
            error.argument().and_then(|index| operands.written.get(index.checked_sub(receivers)?));
        self.place(error.calling(name), refused.map_or(at, |operand| operand.at))
    }
}
