//! Evaluates arguments, and calls functions and methods within the limits.

use super::Context;
use super::expressions::fill;
use crate::call::{Arguments, Method};
use crate::format::Format;
use crate::syntax::tree::{Call, Callee, Chain, Expr, Operands};
use crate::value::heap;
use crate::{CallSite, Error, Result, Value};

/// How many bytes handled by a function count as one step.
pub(crate) const BYTES_PER_STEP: usize = 256;

/// The operands still to evaluate, and the piped value that follows them.
type Pending<'a> = (&'a [Expr], Option<Value>);

impl Context<'_> {
    #[inline]
    pub(super) fn piped(&mut self, operands: &Operands, dot: &Value) -> Result<Option<Value>> {
        operands.piped.as_ref().map(|piped| self.evaluate(piped, dot)).transpose()
    }

    #[inline(never)]
    pub(super) fn call(&mut self, call: &Call, dot: &Value, at: usize) -> Result<Value> {
        let Call { name, callee, operands, site } = call;
        let piped = self.piped(operands, dot)?;
        self.with_arguments(None, (&operands.written, piped), dot, |context, values| {
            let arguments = Arguments { values, site };
            // The builtins reach into long strings without reading them through.
            let read = if let Callee::Added(_) = callee { values } else { &[] };
            let result = context.metered(read, |context| match callee {
                Callee::Builtin(builtin) => (builtin.call)(context, &arguments),
                Callee::Added(function) => {
                    context.template.calling.set(CallSite(at));
                    function(context, &arguments)
                }
            });
            result.map_err(|error| context.blame(error, name, operands, 0, at))
        })
    }

    #[inline]
    pub(super) fn call_method(
        &mut self,
        method: &Method,
        receiver: Value,
        rest: Pending,
        chain: &Chain,
        dot: &Value,
        at: usize,
    ) -> Result<Value> {
        self.with_arguments(Some(receiver), rest, dot, |context, values| {
            let arguments = Arguments { values, site: &chain.site };
            let result = context.metered(values, |context| (method.call)(context, &arguments));
            result.map_err(|error| context.blame(error, method.name, &chain.operands, 1, at))
        })
    }

    /// Lines up the arguments of a call, on the stack unless they are many.
    #[inline(always)]
    fn with_arguments(
        &mut self,
        receiver: Option<Value>,
        (written, piped): Pending,
        dot: &Value,
        invoke: impl FnOnce(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Value> {
        let first_written = usize::from(receiver.is_some());
        let count = first_written + written.len() + usize::from(piped.is_some());
        let (mut two, mut four, mut eight, mut many);
        let values = match count {
            0..=2 => {
                two = [const { Value::Nil }; 2];
                &mut two[..count]
            }
            3..=4 => {
                four = [const { Value::Nil }; 4];
                &mut four[..count]
            }
            5..=8 => {
                eight = [const { Value::Nil }; 8];
                &mut eight[..count]
            }
            _ => {
                many = vec![Value::Nil; count];
                &mut many[..]
            }
        };
        if let Some(receiver) = receiver {
            fill(&mut values[0], receiver);
        }
        if let Some(piped) = piped {
            fill(&mut values[count - 1], piped);
        }
        for (place, operand) in values[first_written..].iter_mut().zip(written) {
            self.evaluate_into(place, operand, dot)?;
        }
        invoke(self, values)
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
