//! Which calls can have a say in another: in its arguments, or in whether it is made at all.
//!
//! The answer errs towards yes. It comes from a graph of the whole source, in which each value,
//! variable and condition points at those that it is made from.

use foldhash::{HashMap, HashSet};

use crate::limits::with_stack;
use crate::syntax::Program;
use crate::syntax::tree::{Call, Chain, Choice, Expr, ExprKind, Loop, Node, Operands};

/// One place in a template's source where a function is called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallSite(pub(crate) usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Point {
    Call(CallSite),
    /// By definition and slot. The first slot is also the definition's dot.
    Variable(usize, usize),
    /// Whether a definition is run.
    Entry(usize),
    /// What `executeTemplate` is given, and what it gives.
    Executed,
    Printed,
    Scratch,
    /// What functions have changed in maps, which any variable may hold.
    Maps,
    Other(usize),
}

#[derive(Default)]
pub(crate) struct Flow {
    inputs: HashMap<Point, Vec<Point>>,
    /// With both, `scratch` can change a map that a variable holds too.
    stores_in_scratch: bool,
    changes_maps_in_scratch: bool,
}

#[derive(Clone, Copy)]
struct Scope {
    definition: usize,
    dot: Point,
    /// What decides whether this place is reached.
    reached: Point,
    /// The same for the body of the innermost loop.
    repeated: Point,
}

impl Flow {
    pub fn of(program: &Program) -> Self {
        let mut flow = Self::default();
        for (definition, body) in program.definitions.iter().map(|it| &it.body).enumerate() {
            let (dot, reached) = (Point::Variable(definition, 0), Point::Entry(definition));
            if definition > 0 {
                flow.feed(reached, [Point::Executed]);
            }
            if let Some(body) = body {
                flow.block(&body.nodes, Scope { definition, dot, reached, repeated: reached });
            }
        }
        if flow.stores_in_scratch && flow.changes_maps_in_scratch {
            flow.feed(Point::Maps, [Point::Scratch]);
        }
        flow
    }

    pub fn depends(&self, call: CallSite, on: impl Fn(CallSite) -> bool) -> bool {
        let (mut pending, mut seen) = (vec![Point::Call(call)], HashSet::default());
        while let Some(point) = pending.pop() {
            for &input in self.inputs.get(&point).into_iter().flatten() {
                if matches!(input, Point::Call(other) if on(other)) {
                    return true;
                }
                pending.extend(seen.insert(input).then_some(input));
            }
        }
        false
    }

    fn feed(&mut self, point: Point, inputs: impl IntoIterator<Item = Point>) -> Point {
        self.inputs.entry(point).or_default().extend(inputs);
        point
    }

    fn join(&mut self, inputs: impl IntoIterator<Item = Point>) -> Point {
        self.feed(Point::Other(self.inputs.len()), inputs)
    }

    fn block(&mut self, nodes: &[Node], scope: Scope) {
        let mut printed = vec![scope.reached];
        with_stack(|| {
            for node in nodes {
                match node {
                    Node::Text(_) => {}
                    Node::Print(value) => printed.push(self.value(value, scope)),
                    Node::Evaluate(value) => _ = self.value(value, scope),
                    Node::Choice(choice) => self.choice(choice, scope),
                    Node::Loop(repeat) => self.repeat(repeat, scope),
                    Node::Break | Node::Continue => _ = self.feed(scope.repeated, [scope.reached]),
                    Node::Template { definition, dot, .. } => {
                        let dot = self.value(dot, scope);
                        self.feed(Point::Variable(*definition, 0), [dot]);
                        self.feed(Point::Entry(*definition), [scope.reached]);
                    }
                }
            }
        });
        if scope.definition > 0 {
            self.feed(Point::Printed, printed);
        }
    }

    fn choice(&mut self, choice: &Choice, mut scope: Scope) {
        for (condition, body) in &choice.arms {
            let condition = self.value(condition, scope);
            scope.reached = self.join([scope.reached, condition]);
            self.block(
                body,
                if choice.sets_dot { Scope { dot: condition, ..scope } } else { scope },
            );
        }
        self.block(&choice.otherwise, scope);
    }

    fn repeat(&mut self, repeat: &Loop, scope: Scope) {
        let over = self.value(&repeat.over, scope);
        let reached = self.join([scope.reached, over]);
        for slot in [repeat.key_slot, repeat.item_slot].into_iter().flatten() {
            self.feed(Point::Variable(scope.definition, slot), [reached]);
        }
        self.block(&repeat.body, Scope { dot: over, reached, repeated: reached, ..scope });
        self.block(&repeat.otherwise, Scope { reached, ..scope });
    }

    fn value(&mut self, value: &Expr, scope: Scope) -> Point {
        let variable = |slot: &usize| Point::Variable(scope.definition, *slot);
        with_stack(|| match &value.kind {
            ExprKind::Constant(_) | ExprKind::Fail(_) => scope.reached,
            ExprKind::Dot => self.join([scope.dot, Point::Maps]),
            ExprKind::Variable(slot) => self.join([variable(slot), Point::Maps]),
            ExprKind::Store(slot, stored) => {
                let stored = self.value(stored, scope);
                self.feed(variable(slot), [stored, scope.reached]);
                stored
            }
            ExprKind::Chain(chain) => self.chain(chain, scope),
            ExprKind::Call(call) => self.call(call, CallSite(value.at), scope),
            ExprKind::Logic { operands, .. } => {
                let all = operands.piped.iter().chain(&operands.written);
                all.fold(scope.reached, |reached, operand| {
                    let operand = self.value(operand, Scope { reached, ..scope });
                    self.join([reached, operand])
                })
            }
            ExprKind::Compare(_, pair) => {
                let pair = [self.value(&pair[0], scope), self.value(&pair[1], scope)];
                self.join(pair)
            }
            ExprKind::Printf(printf) => self.operands(&printf.1, scope),
        })
    }

    fn operands(&mut self, operands: &Operands, scope: Scope) -> Point {
        let all = operands.piped.iter().chain(&operands.written);
        let all: Vec<_> = all.map(|it| self.value(it, scope)).chain([scope.reached]).collect();
        self.join(all)
    }

    fn chain(&mut self, chain: &Chain, scope: Scope) -> Point {
        let inputs = [self.value(&chain.receiver, scope), self.operands(&chain.operands, scope)];
        let last = chain.members.last().and_then(|member| member.key.as_str());
        match last.map_or(&[][..], |name| name.as_bytes()) {
            b"Set" | b"SetX" => self.stores_in_scratch = true,
            b"MapSet" | b"MapSetX" => self.changes_maps_in_scratch = true,
            _ => return self.join(inputs),
        }
        self.feed(Point::Scratch, inputs)
    }

    fn call(&mut self, call: &Call, site: CallSite, scope: Scope) -> Point {
        let operands = self.operands(&call.operands, scope);
        let result = self.feed(Point::Call(site), [operands]);
        let name = call.name;
        if name == "scratch" {
            self.feed(result, [Point::Scratch, Point::Maps]);
        } else if name == "executeTemplate" {
            self.feed(Point::Executed, [operands]);
            self.feed(result, [Point::Printed]);
        } else if matches!(name, "sprig_set" | "sprig_unset")
            || name.to_ascii_lowercase().contains("merge")
        {
            self.feed(Point::Maps, [operands]);
        }
        result
    }
}
