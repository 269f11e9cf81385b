//! Finds the loops whose output follows from their items and a few variables alone.

use super::tree::{Callee, Expr, ExprKind, Loop, Node, Operands};
use crate::Functions;

/// The outer variables that a loop's body reads, or `None` if it depends on or changes anything
/// else. Slots up to `outside` were declared before the loop, and up to `before_body` by its head.
pub(super) fn inputs(
    range: &Loop,
    outside: usize,
    before_body: usize,
    functions: &Functions,
) -> Option<Box<[usize]>> {
    let own = [range.key_slot, range.item_slot];
    if own.iter().flatten().any(|&slot| slot <= outside) {
        return None;
    }
    let is_outer = |slot| slot <= before_body && !own.contains(&Some(slot));
    let mut search = Search { is_outer: &is_outer, functions, inputs: Vec::new() };
    search.block(&range.body).then(|| search.inputs.into())
}

/// Each method says whether what it is given is repeatable.
struct Search<'a> {
    is_outer: &'a dyn Fn(usize) -> bool,
    functions: &'a Functions,
    inputs: Vec<usize>,
}

impl Search<'_> {
    fn block(&mut self, nodes: &[Node]) -> bool {
        nodes.iter().all(|node| match node {
            Node::Text(_) | Node::Break | Node::Continue => true,
            Node::Print(expr) | Node::Evaluate(expr) => self.expr(expr),
            Node::Choice(choice) => {
                choice.arms.iter().all(|(test, body)| self.expr(test) && self.block(body))
                    && self.block(&choice.otherwise)
            }
            // Its body has been searched already.
            Node::Loop(inner) => {
                let inputs = inner.inputs.as_deref();
                inputs.is_some_and(|inputs| inputs.iter().all(|&slot| self.read(slot)))
                    && self.expr(&inner.over)
                    && self.block(&inner.otherwise)
            }
            Node::Template { .. } => false,
        })
    }

    fn expr(&mut self, expr: &Expr) -> bool {
        crate::limits::with_stack(|| match &expr.kind {
            ExprKind::Constant(_) | ExprKind::Dot | ExprKind::Fail(_) => true,
            ExprKind::Variable(slot) => self.read(*slot),
            ExprKind::Store(slot, value) => !(self.is_outer)(*slot) && self.expr(value),
            ExprKind::Chain(chain) => self.expr(&chain.receiver) && self.operands(&chain.operands),
            ExprKind::Call(call) => {
                (matches!(call.callee, Callee::Builtin(_)) || self.functions.is_pure(call.name))
                    && self.operands(&call.operands)
            }
            ExprKind::Logic { operands, .. } => self.operands(operands),
            ExprKind::Compare(_, pair) => pair.iter().all(|side| self.expr(side)),
            ExprKind::Printf(printf) => self.operands(&printf.1),
        })
    }

    fn operands(&mut self, operands: &Operands) -> bool {
        operands.written.iter().chain(&operands.piped).all(|operand| self.expr(operand))
    }

    fn read(&mut self, slot: usize) -> bool {
        const MOST_INPUTS: usize = 32;
        if (self.is_outer)(slot) && !self.inputs.contains(&slot) {
            self.inputs.push(slot);
        }
        self.inputs.len() <= MOST_INPUTS
    }
}
