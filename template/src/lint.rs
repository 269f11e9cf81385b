//! Finds a template's mistakes without running it.

use crate::call::check_count;
use crate::limits::with_stack;
use crate::syntax::tree::{Block, Call, Callee, Expr, ExprKind, Node, Operands, Program};
use crate::{Error, Functions, Options, Str, Value, builtins, format, syntax};

/// A call of an added function, with the right number of arguments.
pub struct Usage<'a> {
    /// The function.
    pub name: &'a str,
    /// If every argument is a literal, a template that makes this call alone.
    pub alone: Option<Vec<u8>>,
}

/// The syntax errors of `source`, and what is sure to fail if it is reached, in order. `judge` may
/// find fault with each call.
pub fn lint(
    name: &str,
    source: &[u8],
    functions: &Functions,
    options: &Options,
    judge: &mut dyn FnMut(&Usage) -> Option<Error>,
) -> Vec<Error> {
    let (program, mut errors) = syntax::parse_leniently(name, source, functions, options);
    let mut walk = Walk { program: &program, functions, judge, found: Vec::new() };
    for body in program.definitions.iter().filter_map(|it| it.body.as_ref()) {
        with_stack(|| walk.block(&body.nodes));
    }
    let found = walk.found.into_iter().take(syntax::MOST_MISTAKES);
    errors.extend(found.map(|(error, at)| error.at(name, source, at)));
    errors.sort_by_key(|error| error.place().map(|place| (place.line, place.column)));
    errors.dedup_by(|later, earlier| later.place() == earlier.place());
    errors.truncate(syntax::MOST_MISTAKES);
    errors
}

struct Walk<'a> {
    program: &'a Program,
    functions: &'a Functions,
    judge: &'a mut dyn FnMut(&Usage) -> Option<Error>,
    found: Vec<(Error, usize)>,
}

impl Walk<'_> {
    fn block(&mut self, nodes: &Block) {
        for node in nodes {
            match node {
                Node::Text(_) | Node::Break | Node::Continue => {}
                Node::Print(expr) | Node::Evaluate(expr) => self.expr(expr),
                Node::Choice(choice) => {
                    for (test, body) in &choice.arms {
                        self.expr(test);
                        self.block(body);
                    }
                    self.block(&choice.otherwise);
                }
                Node::Loop(range) => {
                    self.expr(&range.over);
                    self.block(&range.body);
                    self.block(&range.otherwise);
                }
                Node::Template { definition, dot, at } => {
                    self.require_template(&self.program.definitions[*definition].name, *at);
                    self.expr(dot);
                }
            }
        }
    }

    fn require_template(&mut self, name: &Str, at: usize) {
        let Program { definitions, by_name } = self.program;
        if by_name.get(name).is_none_or(|&index| definitions[index].body.is_none())
            && self.found.len() < syntax::MOST_MISTAKES
        {
            let defined = definitions.iter().filter(|it| it.body.is_some() && !it.name.is_empty());
            let names = defined.filter_map(|it| str::from_utf8(&it.name).ok());
            let error = Error::new("no template has this name").quoting(name);
            self.found.push((error.suggesting(&name.to_string_lossy(), names), at));
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Constant(_) | ExprKind::Dot | ExprKind::Variable(_) => {}
            ExprKind::Store(_, inner) => self.expr(inner),
            ExprKind::Chain(chain) => {
                self.expr(&chain.receiver);
                self.operands(&chain.operands);
            }
            ExprKind::Call(call) => {
                if let Some(error) = self.call(call, expr.at) {
                    self.found.push((error.calling(call.name), expr.at));
                }
                self.operands(&call.operands);
            }
            ExprKind::Logic { operands, .. } => self.operands(operands),
            ExprKind::Compare(_, pair) => pair.iter().for_each(|it| self.expr(it)),
            ExprKind::Printf(parts) => self.operands(&parts.1),
            ExprKind::Fail(error) => self.found.push((error.clone(), expr.at)),
        }
    }

    fn operands(&mut self, operands: &Operands) {
        each(operands).for_each(|operand| self.expr(operand));
    }

    fn call(&mut self, call: &Call, at: usize) -> Option<Error> {
        let Call { name, operands, .. } = call;
        if let Callee::Builtin(_) = call.callee {
            return check_count(builtins::parameters(name), operands.len(), false).err();
        }
        if let Err(error) = self.functions.check_call(name, operands.len()) {
            return Some(error);
        }
        if let ("executeTemplate", Some(ExprKind::Constant(Value::Str(wanted)))) =
            (*name, each(operands).next().map(|it| &it.kind))
        {
            self.require_template(wanted, at);
        }
        (self.judge)(&Usage { name, alone: alone(call) })
    }
}

fn each(operands: &Operands) -> impl Iterator<Item = &Expr> {
    operands.written.iter().chain(&operands.piped)
}

fn alone(call: &Call) -> Option<Vec<u8>> {
    let mut text = format!("{{{{ {} ", call.name).into_bytes();
    for operand in each(&call.operands) {
        match &operand.kind {
            ExprKind::Constant(Value::Str(string)) => format::quote(&mut text, string),
            ExprKind::Constant(Value::Int(number, _)) => text.extend(number.to_string().bytes()),
            ExprKind::Constant(Value::Bool(switch)) => text.extend(switch.to_string().bytes()),
            _ => return None,
        }
        text.push(b' ');
    }
    text.extend(b"}}");
    Some(text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Template;

    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "{{", "{{", "}}", "}}", "{{end}}", "{{else}}", "{{if 1}}", "{{range $i, $x := .}}", "{{- ",
        " -}}", "{{define `a`}}", "/*", "*/", "\"", "`", "(", ")", "|", " ", "\n", "$x", ":=", "=",
        ".A", "len", "nope", "1", "é", "with ", "template ", "block ", "break",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: RngSeed::Fixed(5),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn it_ends_and_finds_what_compiling_does(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..20),
        ) {
            let (source, functions, options) = (pieces.concat(), Functions::new(), Options::default());
            let found = lint("t", source.as_bytes(), &functions, &options, &mut |_| None);
            prop_assert!(found.len() <= 2 * pieces.len());
            if let Err(first) = Template::compile("t", &source, &functions, &options) {
                prop_assert!(found.iter().any(|it| it.place() == first.place()), "{source}");
            }
        }
    }
}
