//! The variables that other programs are given.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;

use glob::Pattern;

/// The whole environment of a program.
pub type Variables = Vec<(OsString, OsString)>;

/// The `exec.env` block.
#[derive(Clone, Default, PartialEq)]
pub struct Environment {
    pub pristine: bool,
    /// `NAME=VALUE`.
    pub custom: Vec<String>,
    pub allowlist: Vec<String>,
    pub denylist: Vec<String>,
}

/// A variable that tells other programs how a server is reached.
#[derive(Clone, PartialEq)]
pub struct Generated {
    pub name: &'static str,
    pub value: OsString,
    /// Whether it is withheld wherever an inherited variable of its name would be.
    pub secret: bool,
}

impl Environment {
    /// The whole environment of a program, sorted by name.
    pub fn variables(&self, generated: &[Generated]) -> Variables {
        self.combine(std::env::vars_os(), generated)
    }

    fn combine(
        &self,
        inherited: impl Iterator<Item = (OsString, OsString)>,
        generated: &[Generated],
    ) -> Variables {
        let [allowed, denied] = [&self.allowlist, &self.denylist].map(|list| patterns(list));
        let passes = |name: &OsStr| {
            let name = name.to_string_lossy();
            let is_in = |list: &[Pattern]| list.iter().any(|pattern| pattern.matches(&name));
            !self.pristine && (allowed.is_empty() || is_in(&allowed)) && !is_in(&denied)
        };
        let mut all: BTreeMap<_, _> = inherited.filter(|(name, _)| passes(name)).collect();
        let generated = generated.iter().filter(|it| !it.secret || passes(it.name.as_ref()));
        all.extend(generated.map(|it| (it.name.into(), it.value.clone())));
        let custom = self.custom.iter().filter_map(|entry| entry.split_once('='));
        all.extend(custom.map(|(name, value)| (name.into(), value.into())));
        all.into_iter().collect()
    }
}

/// Go's patterns: `[^a]` negates and `**` is `*`. A malformed one stands for its own text.
fn patterns(list: &[String]) -> Vec<Pattern> {
    let compile = |text: &String| {
        let mut pattern = text.replace("[^", "[!");
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        Pattern::new(&pattern).or_else(|_| Pattern::new(&Pattern::escape(text))).unwrap_or_default()
    };
    list.iter().map(compile).collect()
}

/// Leaves out the custom values, which may be secrets.
impl fmt::Debug for Environment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let custom = self.custom.iter().map(|entry| entry.split_once('=').map_or("", |it| it.0));
        out.debug_struct("Environment")
            .field("pristine", &self.pristine)
            .field("custom", &Vec::from_iter(custom))
            .field("allowlist", &self.allowlist)
            .field("denylist", &self.denylist)
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn given(pristine: bool, allowlist: &[&str], denylist: &[&str], custom: &[&str]) -> String {
        let [allowlist, denylist, custom] =
            [allowlist, denylist, custom].map(|list| list.iter().map(|&it| it.into()).collect());
        let inherited = ["A1", "A2", "ADDR", "B"].map(|name| (name.into(), "i".into()));
        let generated = [("ADDR", false), ("TOKEN", true)].map(|(name, secret)| Generated {
            name,
            value: "g".into(),
            secret,
        });
        let environment = Environment { pristine, custom, allowlist, denylist };
        let all = environment.combine(inherited.into_iter(), &generated);
        let all = all.iter().map(|(name, value)| format!("{}={}", name.display(), value.display()));
        Vec::from_iter(all).join(" ")
    }

    #[test]
    fn later_sources_win() {
        assert_eq!(given(false, &[], &[], &[]), "A1=i A2=i ADDR=g B=i TOKEN=g");
        assert_eq!(given(true, &[], &["*"], &["ADDR=x", "ADDR=a=b", "odd"]), "ADDR=a=b");
    }

    #[test]
    fn the_lists_cut_down_inherited_variables_and_secrets() {
        assert_eq!(given(true, &["*"], &[], &[]), "ADDR=g");
        assert_eq!(given(false, &["A?"], &["A2"], &[]), "A1=i ADDR=g");
        assert_eq!(given(false, &["T**N"], &[], &[]), "ADDR=g TOKEN=g");
        assert_eq!(given(false, &[], &["[^B]*"], &[]), "ADDR=g B=i");
        assert_eq!(given(false, &["["], &[], &[]), "ADDR=g");
    }

    #[test]
    fn debug_output_has_no_values() {
        let environment = Environment { custom: vec!["K=hidden".into()], ..Default::default() };
        assert!(!format!("{environment:?}").contains("hidden"));
    }
}
