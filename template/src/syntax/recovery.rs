//! Going on after a mistake, so that a linter finds the rest. Otherwise each is passed straight on.

use super::parser::Parser;
use super::pipeline::Pipeline;
use super::resolve::Term;
use super::tree::{Callee, Expr, ExprKind};
use crate::{Error, Result, builtins};

/// After so many in one source, the rest is not read.
pub const MOST_MISTAKES: usize = 1000;

impl Parser<'_> {
    pub fn note(&mut self, error: Error) -> Result<()> {
        if !self.goes_on || self.mistakes.len() == MOST_MISTAKES {
            return Err(error);
        }
        self.mistakes.push(error);
        Ok(())
    }

    /// Notes a mistake, and goes on after the action that has the next token.
    pub fn skip_action(&mut self, error: Error) -> Result<()> {
        self.note(error)?;
        self.lexer.leave_action(self.token.start);
        self.advance();
        Ok(())
    }

    /// Notes a mistake in a term, and gives one that accepts any use.
    pub fn stand_in(&mut self, error: Error) -> Result<Term> {
        let print = builtins::find("print").ok_or_else(|| error.clone())?;
        self.note(error).map(|()| Term::Function(print.name, Callee::Builtin(print)))
    }

    /// A pipeline and the end of its action. A mistake in it leaves the block that it opens open.
    pub fn whole_pipeline(&mut self, most_variables: usize) -> Result<Pipeline> {
        let expr = Expr { kind: ExprKind::Dot, at: self.token.start };
        match self.pipeline(most_variables) {
            Ok(pipeline) => self.expect_close().map(|()| pipeline),
            Err(error) => {
                self.skip_action(error).map(|()| Pipeline { expr, slots: Default::default() })
            }
        }
    }
}
