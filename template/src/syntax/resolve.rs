//! Decides what a command does, once its first term and its operands are known.

use super::tree::{Call, Callee, Chain, Expr, ExprKind, Operands};
use crate::builtins::{self, Comparison};
use crate::call::{Site, wrong_count};
use crate::format::Format;
use crate::{Error, Functions, Value};

/// An operand, whose meaning depends on whether it heads a command.
pub(super) enum Term {
    Literal(Value),
    Value(ExprKind),
    Parenthesized(Expr),
    Chain(Box<Chain>),
    Function(&'static str, Callee),
    /// `and` or `or`.
    Logic {
        stop_at: bool,
    },
}

pub(super) fn function(functions: &Functions, name: &str) -> Option<Term> {
    if let Some((name, added)) = functions.get(name) {
        return Some(Term::Function(name, Callee::Added(added.clone())));
    }
    match name {
        "and" | "or" => Some(Term::Logic { stop_at: name == "or" }),
        _ => builtins::find(name).map(|found| Term::Function(found.name, Callee::Builtin(found))),
    }
}

/// A term that is passed to a command. A function there is called with no arguments.
pub(super) fn argument(term: Term, at: usize) -> Expr {
    let kind = match term {
        Term::Parenthesized(inner) => return inner,
        Term::Literal(Value::Uint(..)) => ExprKind::Fail(Error::new("this number overflows int")),
        Term::Literal(value) => ExprKind::Constant(value),
        Term::Value(kind) => kind,
        Term::Chain(chain) => ExprKind::Chain(chain),
        Term::Function(..) | Term::Logic { .. } => {
            return command(term, at, Operands::default(), 0);
        }
    };
    Expr { kind, at }
}

/// `literals` has a bit for each written operand that is one.
pub(super) fn command(head: Term, at: usize, operands: Operands, literals: u64) -> Expr {
    let kind = match head {
        Term::Function(name, callee) => call(name, callee, operands, literals),
        Term::Logic { stop_at } if operands.len() == 0 => {
            ExprKind::Fail(wrong_count("at least ", 1, 0).calling(if stop_at {
                "or"
            } else {
                "and"
            }))
        }
        Term::Logic { stop_at } => ExprKind::Logic { stop_at, operands: Box::new(operands) },
        Term::Chain(mut chain) => {
            (chain.operands, chain.site.literals) = (operands, literals << 1);
            ExprKind::Chain(chain)
        }
        _ if operands.len() > 0 => {
            ExprKind::Fail(Error::new("this is given arguments, but is not a function"))
        }
        Term::Literal(Value::Nil) => ExprKind::Fail(Error::new("nil can only be an argument")),
        _ => return argument(head, at),
    };
    Expr { kind, at }
}

/// A call, or one of the quicker forms that the commonest builtins have.
fn call(name: &'static str, callee: Callee, mut operands: Operands, literals: u64) -> ExprKind {
    if let Callee::Builtin(_) = callee {
        if let ("printf", Some(Expr { kind: ExprKind::Constant(Value::Str(format)), .. })) =
            (name, operands.written.first())
        {
            let format = Format::parse(format);
            operands.written.remove(0);
            return ExprKind::Printf(Box::new((format, operands)));
        }
        if let (Some(comparison), None) = (Comparison::named(name), &operands.piped) {
            match operands.written.try_into() {
                Ok(pair) => return ExprKind::Compare(comparison, pair),
                Err(written) => operands.written = written,
            }
        }
    }
    let site = Site { literals, ..Site::default() };
    ExprKind::Call(Box::new(Call { name, callee, operands, site }))
}
