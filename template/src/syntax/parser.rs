//! The parser's state, and the templates that a source defines.

use super::lexer::{Kind, Lexer, Token};
use super::scope::Scope;
use super::tree::{Body, Definition, Node, Program};
use crate::limits::{NESTING, with_stack};
use crate::{Error, Functions, Options, Result, Str};

pub fn parse(
    file: &str,
    source: &[u8],
    functions: &Functions,
    options: &Options,
) -> Result<Program> {
    let mut parser = Parser::new(file, source, functions, options);
    parser.read_all().map(|()| parser.program)
}

/// Goes on after each mistake where it can. The program is fit only to be looked at.
pub fn parse_leniently(
    file: &str,
    source: &[u8],
    functions: &Functions,
    options: &Options,
) -> (Program, Vec<Error>) {
    let mut parser = Parser { goes_on: true, ..Parser::new(file, source, functions, options) };
    let last = parser.read_all().err();
    parser.mistakes.extend(last);
    (parser.program, parser.mistakes)
}

pub(super) struct Parser<'s> {
    file: &'s str,
    pub source: &'s [u8],
    pub functions: &'s Functions,
    pub lexer: Lexer<'s>,
    /// The next token.
    pub token: Token,
    pub scope: Scope<'s>,
    program: Program,
    /// The blocks and parentheses that are open.
    pub depth: usize,
    /// Whether a mistake is noted in `mistakes`, in place of ending the parse.
    pub goes_on: bool,
    pub mistakes: Vec<Error>,
}

impl<'s> Parser<'s> {
    fn new(
        file: &'s str,
        source: &'s [u8],
        functions: &'s Functions,
        options: &'s Options,
    ) -> Self {
        let mut lexer = Lexer::new(source, &options.left_delimiter, &options.right_delimiter);
        let token = lexer.next();
        let (scope, program, mistakes) = Default::default();
        Self {
            file,
            source,
            functions,
            lexer,
            token,
            scope,
            program,
            depth: 0,
            goes_on: false,
            mistakes,
        }
    }

    fn read_all(&mut self) -> Result<()> {
        let root = self.definition_named(Str::EMPTY);
        with_stack(|| self.define(root, None))
    }

    pub fn advance(&mut self) -> Token {
        std::mem::replace(&mut self.token, self.lexer.next())
    }

    pub fn text(&self, token: Token) -> &'s [u8] {
        &self.source[token.start..token.end]
    }

    pub fn eat(&mut self, kind: Kind) -> Option<Token> {
        (self.token.kind == kind).then(|| self.advance())
    }

    pub fn expect(&mut self, kind: Kind, wanted: &str) -> Result<Token> {
        self.eat(kind).ok_or_else(|| self.unexpected(wanted))
    }

    pub fn expect_close(&mut self) -> Result<()> {
        self.expect(Kind::Close, "the end of the action")
            .map(drop)
            .or_else(|error| self.skip_action(error))
    }

    #[cold]
    pub fn unexpected(&self, wanted: &str) -> Error {
        let error = match self.token.kind {
            Kind::Invalid(why) => Error::new(why),
            _ => {
                let found = String::from_utf8_lossy(self.text(self.token));
                let found = found.trim().lines().next().unwrap_or_default();
                Error::new(format!("expected {wanted}, but found {found}"))
            }
        };
        self.place(error, self.token.start)
    }

    #[cold]
    pub fn place(&self, error: Error, at: usize) -> Error {
        error.at(self.file, self.source, at)
    }

    /// Reads something one level further in.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.reach(0, self.token.start)?;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    /// Notes that the tree goes `height` levels below the present depth.
    pub fn reach(&mut self, height: usize, at: usize) -> Result<()> {
        self.scope.deepest = self.scope.deepest.max(self.depth + height);
        if self.depth + height > NESTING {
            self.goes_on = false;
            return Err(self.place(Error::new(format!("nested more than {NESTING} deep")), at));
        }
        Ok(())
    }

    /// The index of the template called `name`, which may be defined later or never.
    pub fn definition_named(&mut self, name: Str) -> usize {
        let Program { definitions, by_name } = &mut self.program;
        *by_name.entry(name).or_insert_with_key(|name| {
            definitions.push(Definition { name: name.clone(), body: None });
            definitions.len() - 1
        })
    }

    /// Reads the body of a template: to the `end` of `opener`, or else to the end of the source.
    pub fn define(&mut self, definition: usize, opener: Option<Token>) -> Result<()> {
        let outer = std::mem::take(&mut self.scope);
        let nodes = match opener {
            Some(opener) => self.block_to_end(opener)?,
            None => self.block_to_source_end()?,
        };
        let scope = std::mem::replace(&mut self.scope, outer);
        let body = Body { nodes, slots: scope.slots(), nesting: scope.deepest };
        match &self.program.definitions[definition].body {
            Some(earlier) if !self.is_blank(earlier) && !self.is_blank(&body) => {
                let error = Error::new("a template of this name is already defined");
                self.note(self.place(error, opener.map_or(0, |opener| opener.start)))?;
            }
            Some(earlier) if !self.is_blank(earlier) => {}
            _ => self.program.definitions[definition].body = Some(body),
        }
        Ok(())
    }

    /// A body of nothing but space gives way to another of the same name.
    fn is_blank(&self, body: &Body) -> bool {
        body.nodes.iter().all(|node| {
            let Node::Text(range) = node else { return false };
            str::from_utf8(&self.source[range.clone()]).is_ok_and(|text| text.trim().is_empty())
        })
    }
}
