//! Reads actions and the blocks that they open.

use super::lexer::{Kind, Token};
use super::literal;
use super::parser::Parser;
use super::tree::{Block, Choice, Expr, ExprKind, Loop, Node};
use crate::{Error, Result, Value};

/// What ended a block. The rest of an `else` action is still to be read.
pub(super) enum Ending {
    Source,
    Else(Token),
    End(Token),
}

impl Parser<'_> {
    pub fn block(&mut self) -> Result<(Block, Ending)> {
        let mut nodes = Block::new();
        loop {
            match self.read_into(&mut nodes) {
                Ok(ending) => return Ok((nodes, ending)),
                Err(error) => self.skip_action(error)?,
            }
        }
    }

    fn read_into(&mut self, nodes: &mut Block) -> Result<Ending> {
        loop {
            if let Some(text) = self.eat(Kind::Text) {
                nodes.push(Node::Text(text.start..text.end));
                continue;
            }
            if self.token.kind == Kind::End {
                return Ok(Ending::Source);
            }
            self.expect(Kind::Open, "an action")?;
            match self.word() {
                b"else" => return Ok(Ending::Else(self.advance())),
                b"end" => {
                    let word = self.advance();
                    return self.expect_close().map(|()| Ending::End(word));
                }
                b"define" if self.depth == 0 => self.nested(Self::definition)?,
                b"if" | b"with" => nodes.push(self.nested(Self::choice)?),
                b"range" => nodes.push(self.nested(Self::range)?),
                b"template" | b"block" => nodes.push(self.nested(Self::template_call)?),
                b"break" => nodes.push(self.jump(Node::Break)?),
                b"continue" => nodes.push(self.jump(Node::Continue)?),
                _ => nodes.push(self.action()?),
            }
        }
    }

    /// The next token's text if it is a word, or else nothing.
    fn word(&self) -> &[u8] {
        if self.token.kind == Kind::Word { self.text(self.token) } else { b"" }
    }

    /// Reads a block that `opener` began, and says whether an `else` ended it.
    fn branch(&mut self, opener: Token) -> Result<(Block, Option<Token>)> {
        match self.block()? {
            (nodes, Ending::End(_)) => Ok((nodes, None)),
            (nodes, Ending::Else(word)) => Ok((nodes, Some(word))),
            (nodes, Ending::Source) => {
                self.note(self.about(opener, "has no end")).map(|()| (nodes, None))
            }
        }
    }

    pub fn block_to_end(&mut self, opener: Token) -> Result<Block> {
        let mut all = Block::new();
        loop {
            let (nodes, otherwise) = self.branch(opener)?;
            all = joined(all, nodes);
            let Some(word) = otherwise else { return Ok(all) };
            self.skip_action(self.stray(word))?;
        }
    }

    pub fn block_to_source_end(&mut self) -> Result<Block> {
        let mut all = Block::new();
        loop {
            let (nodes, ending) = self.block()?;
            all = joined(all, nodes);
            match ending {
                Ending::Source => return Ok(all),
                Ending::Else(word) => self.skip_action(self.stray(word))?,
                Ending::End(word) => self.note(self.stray(word))?,
            }
        }
    }

    fn stray(&self, word: Token) -> Error {
        self.about(word, "belongs to no open block")
    }

    fn about(&self, word: Token, complaint: &str) -> Error {
        let message = format!("this {} {complaint}", self.text(word).escape_ascii());
        self.place(Error::new(message), word.start)
    }

    fn action(&mut self) -> Result<Node> {
        let declares = self.at_declaration();
        let expr = self.closed_pipeline()?;
        Ok(if declares { Node::Evaluate(expr) } else { Node::Print(expr) })
    }

    fn closed_pipeline(&mut self) -> Result<Expr> {
        self.whole_pipeline(1).map(|pipeline| pipeline.expr)
    }

    fn jump(&mut self, node: Node) -> Result<Node> {
        let word = self.advance();
        if !self.scope.in_loop {
            return Err(self.about(word, "is outside a range"));
        }
        self.expect_close().map(|()| node)
    }

    fn choice(&mut self) -> Result<Node> {
        let opener = self.advance();
        let keyword = self.text(opener);
        let (outside, dot_is_item) = (self.scope.mark(), self.scope.dot_is_item);
        let sets_dot = keyword == b"with";
        let mut choice = Choice { arms: Vec::with_capacity(1), otherwise: Block::new(), sets_dot };
        loop {
            let test = self.closed_pipeline()?;
            let before_body = self.scope.mark();
            self.scope.dot_is_item &= !sets_dot;
            let (body, otherwise) = self.branch(opener)?;
            self.scope.dot_is_item = dot_is_item;
            choice.arms.push((test, body));
            if otherwise.is_none() {
                break;
            }
            self.scope.leave_branch(before_body);
            if self.word() != keyword {
                self.expect_close()?;
                choice.otherwise = self.block_to_end(opener)?;
                break;
            }
            self.advance();
        }
        self.scope.leave(outside);
        Ok(Node::Choice(Box::new(choice)))
    }

    fn range(&mut self) -> Result<Node> {
        let opener = self.advance();
        let outside = self.scope.mark();
        let head = self.whole_pipeline(2)?;
        let (key_slot, item_slot) = match head.slots[..] {
            [key, item] => (Some(key), Some(item)),
            _ => (None, head.slots.first().copied()),
        };
        let declared_item = item_slot.filter(|&slot| slot > outside);
        let before_body = self.scope.mark();
        let outer = (self.scope.in_loop, self.scope.dot_is_item);
        (self.scope.in_loop, self.scope.dot_is_item) = (true, true);
        declared_item.inspect(|&slot| self.scope.set_item(slot, true));
        let (body, otherwise) = self.branch(opener)?;
        declared_item.inspect(|&slot| self.scope.set_item(slot, false));
        (self.scope.in_loop, self.scope.dot_is_item) = outer;
        let otherwise = match otherwise {
            None => Block::new(),
            Some(_) => {
                self.scope.leave_branch(before_body);
                self.expect_close()?;
                self.block_to_end(opener)?
            }
        };
        self.scope.leave(outside);
        let mut range =
            Loop { over: head.expr, key_slot, item_slot, body, otherwise, inputs: None };
        range.inputs = super::repeatable::inputs(&range, outside, before_body, self.functions);
        Ok(Node::Loop(Box::new(range)))
    }

    fn template_name(&mut self) -> Result<usize> {
        let token = self.expect(Kind::String, "a template's name in quotes")?;
        let name =
            literal::string(self.text(token)).map_err(|error| self.place(error, token.start))?;
        Ok(self.definition_named(name))
    }

    fn definition(&mut self) -> Result<()> {
        let opener = self.advance();
        let definition = self.template_name()?;
        self.expect_close()?;
        self.define(definition, Some(opener))
    }

    /// `template`, or `block`, which also defines what it calls.
    fn template_call(&mut self) -> Result<Node> {
        let opener = self.advance();
        let defines = self.text(opener) == b"block";
        let at = self.token.start;
        let definition = self.template_name()?;
        let dot = if !defines && self.eat(Kind::Close).is_some() {
            Expr { kind: ExprKind::Constant(Value::Nil), at }
        } else {
            self.closed_pipeline()?
        };
        if defines {
            self.define(definition, Some(opener))?;
        }
        Ok(Node::Template { definition, dot: Box::new(dot), at })
    }
}

fn joined(mut first: Block, second: Block) -> Block {
    if first.is_empty() {
        return second;
    }
    first.extend(second);
    first
}
