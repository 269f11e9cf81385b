//! Constraints such as `>=1.2, <2 || ^3.x || 4.0 - 4.5`.

use super::Version;
use crate::call::Compile;
use crate::{Error, Result};

/// Alternatives, in each of which every term must hold.
pub(super) struct Constraint(Vec<Vec<Term>>);

struct Term {
    operator: Operator,
    /// It has zeros for the numbers that are not given.
    bound: Version,
    given: usize,
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Tilde,
    Caret,
}

/// Longer spellings come before those that they start with.
const OPERATORS: [(&str, Operator); 11] = [
    ("!=", Operator::NotEqual),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("~>", Operator::Tilde),
    ("=", Operator::Equal),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

impl Compile for Constraint {
    fn compile(source: &[u8]) -> Result<Self> {
        let read = |text: &str| text.split("||").map(read_terms).collect();
        let alternatives = str::from_utf8(source).ok().and_then(read);
        alternatives.map(Self).ok_or_else(|| Error::new("not a version constraint").quoting(source))
    }
}

fn read_terms(text: &str) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    for group in text.split(',') {
        let mut words = group.split_ascii_whitespace().peekable();
        let first = *words.peek()?;
        if words.clone().nth(1) == Some("-") {
            terms.push(Term::new(Operator::AtLeast, first)?);
            terms.push(Term::new(Operator::AtMost, words.nth(2)?)?);
        }
        while let Some(word) = words.next() {
            let spelt = |&(sign, operator): &(&str, _)| Some((operator, word.strip_prefix(sign)?));
            let (operator, bound) =
                OPERATORS.iter().find_map(spelt).unwrap_or((Operator::Equal, word));
            terms.push(Term::new(operator, if bound.is_empty() { words.next()? } else { bound })?);
        }
    }
    Some(terms)
}

impl Constraint {
    /// A prerelease can meet only an alternative that names one.
    pub fn allows(&self, version: &Version) -> bool {
        self.0.iter().any(|terms| {
            let names_prerelease = terms.iter().any(|term| !term.bound.prerelease.is_empty());
            (version.prerelease.is_empty() || names_prerelease)
                && terms.iter().all(|term| term.allows(version))
        })
    }
}

impl Term {
    fn new(operator: Operator, bound: &str) -> Option<Self> {
        let (bound, given) = Version::read(bound, |part| matches!(part, "x" | "X" | "*"))?;
        Some(Self { operator, bound, given })
    }

    /// A bare wildcard mostly acts as 0.0.0, so that `^*` allows no other version.
    fn allows(&self, version: &Version) -> bool {
        let Self { operator, ref bound, given } = *self;
        let order = version.compare(bound);
        let order_of_first = |count: usize| version.numbers[..count].cmp(&bound.numbers[..count]);
        let at_least_with_same = |count| order.is_ge() && order_of_first(count).is_eq();
        match (operator, given) {
            (Operator::Less, _) => order.is_lt(),
            (Operator::AtLeast, _) => order.is_ge(),
            (Operator::Greater, 1 | 2) => order_of_first(given).is_gt(),
            (Operator::Greater, _) => order.is_gt(),
            (Operator::AtMost, 0) => order_of_first(2).is_le(),
            (Operator::AtMost, 1 | 2) => order_of_first(given).is_le(),
            (Operator::AtMost, _) => order.is_le(),
            (Operator::NotEqual, 1) => order_of_first(1).is_ne(),
            (Operator::NotEqual, 2) => {
                order_of_first(2).is_ne() || version.prerelease != bound.prerelease
            }
            (Operator::NotEqual, _) => order.is_ne(),
            (Operator::Equal, 3) => order.is_eq(),
            (Operator::Tilde, 3) if bound.numbers == [0; 3] => order.is_ge(),
            (Operator::Equal | Operator::Tilde, _) => at_least_with_same(given.min(2)),
            (Operator::Caret, 0) => at_least_with_same(3),
            (Operator::Caret, _) => {
                let zeros = bound.numbers.iter().take_while(|&&number| number == 0).count();
                at_least_with_same(given.min(zeros + 1))
            }
        }
    }
}
