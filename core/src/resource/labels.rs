//! Label selectors, in Kubernetes syntax.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::Pairs;
use crate::Error;

/// Conditions on labels, all of which must hold. The empty selector matches everything.
///
/// The forms are `a=b`, `a==b`, `a!=b`, `a in (b,c)`, `a notin (b,c)`, `a`, `!a`, `a>1` and `a<1`.
///
/// ```
/// let selector: liveconf_core::LabelSelector = "app == web, tier notin (a, b), !old".parse()?;
/// assert_eq!(selector.to_string(), "app=web,tier notin (a,b),!old");
/// # Ok::<(), liveconf_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LabelSelector(Vec<Requirement>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Requirement {
    label: String,
    test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Test {
    Present,
    Missing,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

impl LabelSelector {
    /// Whether there is no condition.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether these labels meet every condition.
    pub fn matches(&self, labels: &Pairs) -> bool {
        self.0.iter().all(|Requirement { label, test }| {
            let value = labels.get(label);
            let among = |values: &[String]| values.iter().any(|v| Some(v.as_str()) == value);
            let number = || value?.parse::<i64>().ok();
            match test {
                Test::Present => value.is_some(),
                Test::Missing => value.is_none(),
                Test::In(values) => among(values),
                Test::NotIn(values) => !among(values),
                Test::Above(bound) => number().is_some_and(|n| n > *bound),
                Test::Below(bound) => number().is_some_and(|n| n < *bound),
            }
        })
    }
}

impl FromStr for LabelSelector {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut parser = Parser { rest: text };
        parser.selector().map_err(|expected| Error::LabelSelector {
            selector: text.into(),
            column: text[..text.len() - parser.rest.len()].chars().count() + 1,
            expected,
        })
    }
}

/// Each method fails with a description of what it expected.
struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn selector(&mut self) -> Result<LabelSelector, &'static str> {
        if self.rest.trim().is_empty() {
            return Ok(LabelSelector::default());
        }
        let mut requirements = vec![self.requirement()?];
        while self.take(",") {
            requirements.push(self.requirement()?);
        }
        if self.rest.is_empty() { Ok(LabelSelector(requirements)) } else { Err("a comma") }
    }

    fn requirement(&mut self) -> Result<Requirement, &'static str> {
        let negated = self.take("!");
        let label = self.word();
        let test = if label.is_empty() {
            return Err("a label name");
        } else if negated {
            Test::Missing
        } else if self.take("==") || self.take("=") {
            Test::In(vec![self.word()])
        } else if self.take("!=") {
            Test::NotIn(vec![self.word()])
        } else if self.take("in") {
            Test::In(self.values()?)
        } else if self.take("notin") {
            Test::NotIn(self.values()?)
        } else if self.take(">") {
            Test::Above(self.word().parse().map_err(|_| "an integer")?)
        } else if self.take("<") {
            Test::Below(self.word().parse().map_err(|_| "an integer")?)
        } else if self.rest.is_empty() || self.rest.starts_with(',') {
            Test::Present
        } else {
            return Err("one of =, !=, in, notin, > and <");
        };
        Ok(Requirement { label, test })
    }

    fn values(&mut self) -> Result<Vec<String>, &'static str> {
        if !self.take("(") {
            return Err("an opening bracket");
        }
        let mut values = vec![self.word()];
        while self.take(",") {
            values.push(self.word());
        }
        if self.take(")") { Ok(values) } else { Err("a comma or a closing bracket") }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn word(&mut self) -> String {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| c.is_whitespace() || "!=,()<>\"'".contains(c));
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest;
        word.into()
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().format(",").fmt(f)
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let label = &self.label;
        match &self.test {
            Test::Present => write!(f, "{label}"),
            Test::Missing => write!(f, "!{label}"),
            Test::In(values) if values.len() == 1 => write!(f, "{label}={}", values[0]),
            Test::NotIn(values) if values.len() == 1 => write!(f, "{label}!={}", values[0]),
            Test::In(values) => write!(f, "{label} in ({})", values.join(",")),
            Test::NotIn(values) => write!(f, "{label} notin ({})", values.join(",")),
            Test::Above(bound) => write!(f, "{label}>{bound}"),
            Test::Below(bound) => write!(f, "{label}<{bound}"),
        }
    }
}
