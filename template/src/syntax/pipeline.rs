//! Reads pipelines: declarations, commands and their operands.

use smallvec::SmallVec;

use super::lexer::{Kind, Token};
use super::parser::Parser;
use super::resolve::{self, Term};
use super::tree::{Chain, Expr, ExprKind, Member, Operands};
use super::{literal, number};
use crate::call::Site;
use crate::{Error, Result, Value, builtins};

pub(super) struct Pipeline {
    pub expr: Expr,
    /// The variables that it sets.
    pub slots: SmallVec<[usize; 2]>,
}

impl Parser<'_> {
    pub fn at_declaration(&self) -> bool {
        self.token.kind == Kind::Variable
            && matches!(self.lexer.clone().next().kind, Kind::Declare | Kind::Assign | Kind::Comma)
    }

    /// Reads up to the token that closes the pipeline.
    pub fn pipeline(&mut self, most_variables: usize) -> Result<Pipeline> {
        let mut variables = SmallVec::<[Token; 2]>::new();
        let mut declares = false;
        if self.at_declaration() {
            variables.push(self.advance());
            if most_variables > 1 && self.eat(Kind::Comma).is_some() {
                variables.push(self.expect(Kind::Variable, "a variable")?);
            }
            declares = self.eat(Kind::Assign).is_none();
            if declares {
                self.expect(Kind::Declare, ":= or =")?;
            }
            variables.iter().for_each(|&variable| self.scope.announce(self.text(variable)));
        }
        // So that one mistake does not make another of each use.
        let expr = self.commands().inspect_err(|_| {
            variables.iter().for_each(|&variable| _ = self.scope.declare(self.text(variable)));
        })?;
        let mut pipeline = Pipeline { expr, slots: SmallVec::new() };
        for variable in variables {
            let name = self.text(variable);
            let slot = if declares {
                Some(self.scope.declare(name))
            } else {
                self.scope.find(name).flatten()
            };
            let Some(slot) = slot else {
                pipeline.expr =
                    Expr { kind: ExprKind::Fail(self.undefined(name)), at: variable.start };
                continue;
            };
            self.scope.set_item(slot, false);
            pipeline.slots.push(slot);
            let at = pipeline.expr.at;
            pipeline.expr = Expr { kind: ExprKind::Store(slot, Box::new(pipeline.expr)), at };
        }
        Ok(pipeline)
    }

    fn at_end_of_command(&self) -> bool {
        matches!(self.token.kind, Kind::Close | Kind::CloseParen | Kind::Pipe)
    }

    fn commands(&mut self) -> Result<Expr> {
        // Each stage holds the one before it, so it pushes all that came before a level down.
        let outer_deepest = std::mem::replace(&mut self.scope.deepest, self.depth);
        let mut expr = self.command(None)?;
        while let Some(pipe) = self.eat(Kind::Pipe) {
            if matches!(self.token.kind, Kind::Close | Kind::CloseParen) {
                break;
            }
            self.reach(self.scope.deepest - self.depth + 1, pipe.start)?;
            expr = self.command(Some(expr))?;
        }
        self.scope.deepest = self.scope.deepest.max(outer_deepest);
        Ok(expr)
    }

    fn command(&mut self, piped: Option<Expr>) -> Result<Expr> {
        let (at, is_dot) = (self.token.start, self.token.kind == Kind::Dot);
        let head = self.operand()?;
        if piped.is_some() && (is_dot || matches!(head, Term::Literal(_))) {
            return Err(self.place(Error::new("only a function or a method can follow |"), at));
        }
        let mut operands = Operands { written: Vec::new(), piped };
        let mut literals = 0;
        while !self.at_end_of_command() {
            if !self.token.spaced {
                return Err(self.unexpected("a space or the end of the action"));
            }
            let at = self.token.start;
            let term = self.operand()?;
            if matches!(term, Term::Literal(_)) && operands.written.len() < 64 {
                literals |= 1 << operands.written.len();
            }
            operands.written.push(resolve::argument(term, at));
        }
        Ok(resolve::command(head, at, operands, literals))
    }

    /// A term, and the `.Name`s that touch it.
    fn operand(&mut self) -> Result<Term> {
        let first = self.token;
        let term = match first.kind {
            Kind::Field => Term::Value(ExprKind::Dot),
            _ => self.term()?,
        };
        let mut members = Vec::new();
        while self.token.kind == Kind::Field
            && (!self.token.spaced || self.token.start == first.start)
        {
            let field = self.advance();
            members.push(Member {
                key: self.text(field)[1..].into(),
                at: field.start,
                seen: None.into(),
            });
        }
        let Some(member) = members.first() else { return Ok(term) };
        let receiver_is_item = match (first.kind, &term) {
            (Kind::Dot, _) | (_, Term::Literal(_)) => {
                return Err(self.place(Error::new("a field cannot follow this"), member.at));
            }
            (Kind::Field, _) => self.scope.dot_is_item,
            (Kind::Variable, Term::Value(ExprKind::Variable(slot))) => self.scope.is_item(*slot),
            _ => false,
        };
        Ok(Term::Chain(Box::new(Chain {
            receiver: resolve::argument(term, first.start),
            members,
            receiver_is_item,
            operands: Operands::default(),
            site: Site { has_receiver: true, ..Site::default() },
        })))
    }

    fn term(&mut self) -> Result<Term> {
        let (text, at) = (self.text(self.token), self.token.start);
        let term = match self.token.kind {
            Kind::OpenParen => return self.nested(Self::parenthesized),
            Kind::Dot => Ok(Term::Value(ExprKind::Dot)),
            Kind::Word => self.word_term(text),
            Kind::Variable => match self.scope.find(text) {
                Some(Some(slot)) => Ok(Term::Value(ExprKind::Variable(slot))),
                Some(None) => Ok(Term::Value(ExprKind::Fail(self.undefined(text)))),
                None => Err(self.undefined(text)),
            },
            Kind::String => literal::string(text).map(|text| Term::Literal(text.into())),
            Kind::Character => literal::character(text).map(|code| Term::Literal(Value::int(code))),
            Kind::Number => (str::from_utf8(text).ok().and_then(number::parse).map(Term::Literal))
                .ok_or_else(|| Error::new("this number is malformed or out of range")),
            _ => return Err(self.unexpected("a value")),
        };
        self.advance();
        term.or_else(|error| self.stand_in(self.place(error, at)))
    }

    fn parenthesized(&mut self) -> Result<Term> {
        self.advance();
        let inner = self.pipeline(1)?.expr;
        self.expect(Kind::CloseParen, "a closing parenthesis")?;
        Ok(Term::Parenthesized(inner))
    }

    fn word_term(&self, word: &[u8]) -> Result<Term> {
        const KEYWORDS: [&str; 10] = [
            "if", "else", "end", "with", "range", "break", "continue", "define", "template",
            "block",
        ];
        let name = str::from_utf8(word).unwrap_or_default();
        match name {
            "true" | "false" => Ok(Term::Literal(Value::Bool(name == "true"))),
            "nil" => Ok(Term::Literal(Value::Nil)),
            _ => resolve::function(self.functions, name).ok_or_else(|| {
                if KEYWORDS.contains(&name) {
                    return Error::new(format!("{name} cannot be used here"));
                }
                let known = self.functions.names().chain(builtins::names()).chain(KEYWORDS);
                Error::new(format!("no function is named {name}")).suggesting(name, known)
            }),
        }
    }

    fn undefined(&self, name: &[u8]) -> Error {
        // Looking at the latest few keeps a source full of such mistakes quick to compile.
        const CONSIDERED: usize = 100;
        let name = String::from_utf8_lossy(name);
        let others = self.scope.names().take(CONSIDERED).filter(|other| *other != name);
        Error::new(format!("no variable {name} is declared here")).suggesting(&name, others)
    }
}
