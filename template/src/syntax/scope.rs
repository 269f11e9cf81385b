//! Gives each variable of one template a slot.

use foldhash::HashMap;

/// The variables in sight, and what the template being read needs.
#[derive(Default)]
pub struct Scope<'s> {
    variables: Vec<Variable<'s>>,
    /// The latest variable of each name.
    latest: HashMap<&'s [u8], usize>,
    /// The most slots in use at once, not counting that of `$`.
    most_variables: usize,
    /// Whether `break` and `continue` are allowed.
    pub in_loop: bool,
    /// Whether dot is the item of a `range`.
    pub dot_is_item: bool,
    /// The deepest nesting met.
    pub deepest: usize,
}

struct Variable<'s> {
    name: &'s [u8],
    /// The slot that the name stands for. Go's parser accepts some names that have none when the
    /// template runs, such as that of a variable in its own declaration.
    slot: Option<usize>,
    hides: Option<usize>,
    is_item: bool,
}

impl<'s> Scope<'s> {
    pub fn slots(&self) -> usize {
        1 + self.most_variables
    }

    /// `None` for a name that Go does not parse, and `Some(None)` for one that fails when used.
    pub fn find(&self, name: &[u8]) -> Option<Option<usize>> {
        match self.latest.get(name) {
            Some(&index) => Some(self.variables[index].slot),
            None => (name == b"$").then_some(Some(0)),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().rev().filter_map(|variable| str::from_utf8(variable.name).ok())
    }

    pub fn declare(&mut self, name: &'s [u8]) -> usize {
        let slot = 1 + self.variables.len();
        self.push(name, Some(slot));
        self.most_variables = self.most_variables.max(slot);
        slot
    }

    /// Lets `name` be parsed without giving it a value.
    pub fn announce(&mut self, name: &'s [u8]) {
        if self.find(name).is_none() {
            self.push(name, None);
        }
    }

    fn push(&mut self, name: &'s [u8], slot: Option<usize>) {
        let hides = self.latest.insert(name, self.variables.len());
        self.variables.push(Variable { name, slot, hides, is_item: false });
    }

    /// Whether the variable in `slot` holds the item of a `range`.
    pub fn is_item(&self, slot: usize) -> bool {
        slot > 0 && self.variables[slot - 1].is_item
    }

    pub fn set_item(&mut self, slot: usize, is_item: bool) {
        if slot > 0 {
            self.variables[slot - 1].is_item = is_item;
        }
    }

    pub fn mark(&self) -> usize {
        self.variables.len()
    }

    /// Ends the variables declared since `mark`.
    pub fn leave(&mut self, mark: usize) {
        for variable in self.variables.drain(mark..).rev() {
            match variable.hides {
                Some(hidden) => self.latest.insert(variable.name, hidden),
                None => self.latest.remove(variable.name),
            };
        }
    }

    /// Ends them at an `else`, after which Go still parses their names.
    pub fn leave_branch(&mut self, mark: usize) {
        let names: Vec<_> = self.variables[mark..].iter().map(|variable| variable.name).collect();
        self.leave(mark);
        names.into_iter().for_each(|name| self.announce(name));
    }
}
