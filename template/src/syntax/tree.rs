//! A compiled template. Each `at` is an offset in the source, for errors.

use std::cell::Cell;
use std::ops::Range;

use foldhash::HashMap;

use crate::builtins::Comparison;
use crate::call::{Callable, Method, Site};
use crate::format::Format;
use crate::{Error, Str, Type, Value};

/// The templates of one source. The first, named `""`, is the source itself.
#[derive(Default)]
pub struct Program {
    pub definitions: Vec<Definition>,
    pub by_name: HashMap<Str, usize>,
}

pub struct Definition {
    pub name: Str,
    /// Absent if the name is used but never defined.
    pub body: Option<Body>,
}

pub struct Body {
    pub nodes: Block,
    /// How many variables it needs room for. The first is `$`.
    pub slots: usize,
    /// The depth of its deepest block or expression.
    pub nesting: usize,
}

pub type Block = Vec<Node>;

pub enum Node {
    Text(Range<usize>),
    Print(Expr),
    /// An action that only sets a variable.
    Evaluate(Expr),
    Choice(Box<Choice>),
    Loop(Box<Loop>),
    Break,
    Continue,
    Template {
        definition: usize,
        dot: Box<Expr>,
        at: usize,
    },
}

/// An `if` or a `with`, and the chain of `else if` or `else with` after it.
pub struct Choice {
    pub arms: Vec<(Expr, Block)>,
    pub otherwise: Block,
    pub sets_dot: bool,
}

pub struct Loop {
    pub over: Expr,
    pub key_slot: Option<usize>,
    pub item_slot: Option<usize>,
    pub body: Block,
    pub otherwise: Block,
    /// The outer variables that the body reads, if its output depends on nothing else.
    pub inputs: Option<Box<[usize]>>,
}

pub struct Expr {
    pub kind: ExprKind,
    pub at: usize,
}

pub enum ExprKind {
    Constant(Value),
    Dot,
    Variable(usize),
    /// Sets a variable, and is the value too.
    Store(usize, Box<Expr>),
    Chain(Box<Chain>),
    Call(Box<Call>),
    /// `and` and `or`: the first operand whose truth is `stop_at`, or else the last.
    Logic {
        stop_at: bool,
        operands: Box<Operands>,
    },
    Compare(Comparison, Box<[Expr; 2]>),
    /// `printf` with a literal format.
    Printf(Box<(Format, Operands)>),
    /// A mistake that Go reports only if it is reached.
    Fail(Error),
}

/// The arguments of a command.
#[derive(Default)]
pub struct Operands {
    pub written: Vec<Expr>,
    /// The previous command of the pipeline, which is evaluated first and passed last.
    pub piped: Option<Expr>,
}

impl Operands {
    pub fn len(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }
}

pub struct Call {
    pub name: &'static str,
    pub callee: Callee,
    pub operands: Operands,
    pub site: Site,
}

pub enum Callee {
    Builtin(&'static Method),
    Added(Callable),
}

/// `receiver.A.B`, where the last name may be a method with operands.
pub struct Chain {
    pub receiver: Expr,
    pub members: Vec<Member>,
    /// Go tells an absent value, whose fields are absent too, from the nil that a list holds,
    /// which has none. A receiver that `range` set can only be the second.
    pub receiver_is_item: bool,
    pub operands: Operands,
    pub site: Site,
}

pub struct Member {
    /// The name, as the string that would be its key in a map.
    pub key: Value,
    pub at: usize,
    /// The last type that it was looked up in, and what it was there.
    pub seen: Cell<Option<(&'static Type, Meaning)>>,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Field(usize),
    Key,
    Method(&'static Method),
}
