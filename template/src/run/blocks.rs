//! Runs text and actions.

use super::Context;
use crate::format::write_result;
use crate::syntax::tree::{Choice, Expr, ExprKind, Loop, Node};
use crate::{Error, Result, Value};

/// How a block ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Finished,
    Break,
    Continue,
}

impl Context<'_> {
    pub(super) fn block(&mut self, nodes: &[Node], dot: &Value) -> Result<Flow> {
        for node in nodes {
            let flow = match node {
                Node::Text(range) => {
                    self.out.extend_from_slice(&self.template.source[range.clone()]);
                    let fits = self.limits().check_bytes(self.out.len());
                    fits.map_err(|error| self.place(error, range.start))?;
                    continue;
                }
                Node::Print(expr) => {
                    self.print(expr, dot).map_err(|error| self.place(error, expr.at))?;
                    continue;
                }
                Node::Evaluate(expr) => {
                    self.evaluate_for_effect(expr, dot)?;
                    continue;
                }
                Node::Choice(choice) => self.choose(choice, dot)?,
                Node::Loop(range) => self.range(range, dot)?,
                Node::Break => Flow::Break,
                Node::Continue => Flow::Continue,
                Node::Template { definition, dot: argument, at } => {
                    let dot = self.evaluate(argument, dot)?;
                    self.call_template(*definition, &dot)
                        .map_err(|error| self.place(error, *at))?;
                    continue;
                }
            };
            if flow != Flow::Finished {
                return Ok(flow);
            }
        }
        Ok(Flow::Finished)
    }

    #[inline]
    fn print(&mut self, expr: &Expr, dot: &Value) -> Result<()> {
        let limits = self.limits();
        if let Some(value) = expr.peek(dot, &self.slots[self.frame..]) {
            return write_result(&mut self.out, value, limits);
        }
        if let ExprKind::Printf(printf) = &expr.kind {
            let (format, operands) = &**printf;
            return self
                .with_stacked(operands, dot, |out, values| format.write(out, values, limits));
        }
        let value = self.evaluate(expr, dot)?;
        write_result(&mut self.out, &value, limits)
    }

    fn evaluate_for_effect(&mut self, expr: &Expr, dot: &Value) -> Result<()> {
        let ExprKind::Store(slot, value) = &expr.kind else {
            return self.evaluate(expr, dot).map(drop);
        };
        let value = self.evaluate(value, dot)?;
        self.store(*slot, value);
        Ok(())
    }

    fn choose(&mut self, choice: &Choice, dot: &Value) -> Result<Flow> {
        for (test, body) in &choice.arms {
            if choice.sets_dot {
                let value = self.evaluate(test, dot)?;
                if value.is_true() {
                    return self.block(body, &value);
                }
            } else if self.test(test, dot)? {
                return self.block(body, dot);
            }
        }
        if choice.otherwise.is_empty() {
            Ok(Flow::Finished)
        } else {
            self.block(&choice.otherwise, dot)
        }
    }

    #[inline(never)]
    fn range(&mut self, range: &Loop, dot: &Value) -> Result<Flow> {
        let over = self.evaluate(&range.over, dot)?;
        let index = |index: usize| move || Value::from(index);
        let any_turns = match &over {
            Value::Nil => false,
            Value::List(list) => self.remembering(range, list, |run| {
                run.turns(range, (0..).map(index).zip(list.iter()))
            })?,
            Value::Map(map) => {
                self.turns(range, map.entries().iter().map(|(key, item)| (|| key.clone(), item)))?
            }
            Value::Chan(chan) => {
                let items = std::iter::from_fn(|| chan.receive().map(Value::from));
                self.turns(range, (0..).map(index).zip(items))?
            }
            Value::Int(..) | Value::Uint(..) if range.key_slot.is_some() => {
                let error = Error::new("a range over an integer sets only one variable");
                return Err(self.place(error, range.over.at));
            }
            &Value::Int(end, ty) => {
                self.turns(range, (0..end).map(|n| (Value::default, Value::Int(n, ty))))?
            }
            &Value::Uint(end, ty) => {
                self.turns(range, (0..end).map(|n| (Value::default, Value::Uint(n, ty))))?
            }
            _ => {
                let error =
                    Error::new(format!("cannot range over a value of type {}", over.type_name()));
                return Err(self.place(error, range.over.at));
            }
        };
        if any_turns {
            return Ok(Flow::Finished);
        }
        // In Go a `break` in the `else` of a range ends that range, not the one around it.
        let flow = self.block(&range.otherwise, dot)?;
        Ok(if flow == Flow::Break { Flow::Finished } else { flow })
    }

    /// Runs the body for each item, and says whether there was one. Keys are made on demand.
    fn turns(
        &mut self,
        range: &Loop,
        items: impl Iterator<Item = (impl FnOnce() -> Value, impl std::borrow::Borrow<Value>)>,
    ) -> Result<bool> {
        let mut any = false;
        for (key, item) in items {
            any = true;
            self.spend(1).map_err(|error| self.place(error, range.over.at))?;
            if let Some(slot) = range.key_slot {
                self.store(slot, key());
            }
            if let Some(slot) = range.item_slot {
                self.store(slot, item.borrow().clone());
            }
            if self.block(&range.body, item.borrow())? == Flow::Break {
                break;
            }
        }
        Ok(any)
    }
}
