//! Evaluates expressions, borrowing a value where it can and cloning it where it must.

use super::Context;
use crate::builtins::Comparison;
use crate::syntax::tree::{Expr, ExprKind, Operands};
use crate::{Result, Value};

impl Expr {
    /// The value, if it already lies somewhere and reaching it has no effect and cannot fail.
    #[inline(always)]
    pub(super) fn peek<'v>(&'v self, dot: &'v Value, variables: &'v [Value]) -> Option<&'v Value> {
        let ExprKind::Chain(chain) = &self.kind else { return self.peek_leaf(dot, variables) };
        chain.peek_through(&chain.members, dot, variables)
    }

    #[inline]
    pub(super) fn peek_leaf<'v>(
        &'v self,
        dot: &'v Value,
        variables: &'v [Value],
    ) -> Option<&'v Value> {
        match &self.kind {
            ExprKind::Constant(value) => Some(value),
            ExprKind::Dot => Some(dot),
            ExprKind::Variable(slot) => variables.get(*slot),
            _ => None,
        }
    }
}

/// Assigns to a place that holds nil, without the call that dropping any value takes.
#[inline(always)]
pub(super) fn fill(place: &mut Value, value: Value) {
    debug_assert!(place.is_nil());
    std::mem::forget(std::mem::replace(place, value));
}

impl Context<'_> {
    #[inline]
    pub(super) fn variables(&self) -> &[Value] {
        &self.slots[self.frame..]
    }

    #[inline]
    pub(super) fn store(&mut self, slot: usize, value: Value) {
        self.slots[self.frame + slot] = value;
    }

    /// Evaluates straight into `place`, which saves moving the value there.
    #[inline(always)]
    pub(super) fn evaluate_into(
        &mut self,
        place: &mut Value,
        expr: &Expr,
        dot: &Value,
    ) -> Result<()> {
        match expr.peek(dot, self.variables()) {
            Some(Value::Str(text)) => fill(place, Value::Str(text.clone())),
            Some(value) => fill(place, value.clone()),
            None => fill(place, self.evaluate(expr, dot)?),
        }
        Ok(())
    }

    pub(super) fn evaluate(&mut self, expr: &Expr, dot: &Value) -> Result<Value> {
        match &expr.kind {
            ExprKind::Constant(value) => Ok(value.clone()),
            ExprKind::Dot => Ok(dot.clone()),
            ExprKind::Variable(slot) => Ok(self.variables()[*slot].clone()),
            ExprKind::Store(slot, value) => {
                self.evaluate(value, dot).inspect(|value| self.store(*slot, value.clone()))
            }
            ExprKind::Chain(chain) => match expr.peek(dot, self.variables()) {
                Some(value) => Ok(value.clone()),
                None => self.chain(chain, dot),
            },
            ExprKind::Call(call) => self.call(call, dot, expr.at),
            ExprKind::Logic { stop_at, operands } => self.logic(*stop_at, operands, dot),
            ExprKind::Compare(how, pair) => self.compare(*how, pair, dot, expr.at).map(Value::Bool),
            ExprKind::Printf(printf) => self.sprintf(&printf.0, &printf.1, dot, expr.at),
            ExprKind::Fail(error) => Err(self.place(error.clone(), expr.at)),
        }
    }

    /// The truth of `expr`, often without making its value.
    pub(super) fn test(&mut self, expr: &Expr, dot: &Value) -> Result<bool> {
        match &expr.kind {
            ExprKind::Compare(how, pair) => self.compare(*how, pair, dot, expr.at),
            ExprKind::Logic { stop_at, operands } if operands.piped.is_none() => {
                for operand in &operands.written {
                    if self.test(operand, dot)? == *stop_at {
                        return Ok(*stop_at);
                    }
                }
                Ok(!stop_at)
            }
            _ => match expr.peek(dot, self.variables()) {
                Some(value) => Ok(value.is_true()),
                None => Ok(self.evaluate(expr, dot)?.is_true()),
            },
        }
    }

    #[inline(never)]
    fn logic(&mut self, stop_at: bool, operands: &Operands, dot: &Value) -> Result<Value> {
        let piped = self.piped(operands, dot)?;
        let mut last = Value::Nil;
        for operand in &operands.written {
            last = self.evaluate(operand, dot)?;
            if last.is_true() == stop_at {
                return Ok(last);
            }
        }
        Ok(piped.unwrap_or(last))
    }

    #[inline(never)]
    fn compare(
        &mut self,
        how: Comparison,
        pair: &[Expr; 2],
        dot: &Value,
        at: usize,
    ) -> Result<bool> {
        let [left, right] = pair;
        let result = match (left.peek(dot, self.variables()), right.peek(dot, self.variables())) {
            (Some(left), Some(right)) => how.apply(left, right),
            _ => how.apply(&self.evaluate(left, dot)?, &self.evaluate(right, dot)?),
        };
        result.map_err(|error| self.place(error.calling(how.name()), at))
    }
}
