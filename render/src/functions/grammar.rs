//! The pieces that the queries of data functions are made of, such as `tag.name@place`.

use liveconf_core::Selector;
use liveconf_template::{Error, Result};

/// Reads a query from left to right. Each `also` lists what a part may hold besides letters,
/// digits and `_`.
pub struct Scanner<'q> {
    whole: &'q str,
    rest: &'q str,
    /// The query's form, for errors.
    form: &'static str,
}

impl<'q> Scanner<'q> {
    pub fn new(query: &'q [u8], form: &'static str) -> Result<Self> {
        let whole = utf8(query)?;
        Ok(Self { whole, rest: whole, form })
    }

    /// A part that must be there.
    pub fn word(&mut self, also: &str) -> Result<&'q str> {
        self.take(|letter| is_word(letter) || also.contains(letter))
    }

    /// The part after `mark`, if the mark comes next; otherwise empty.
    pub fn marked(&mut self, mark: char, also: &str) -> Result<&'q str> {
        let Some(rest) = self.rest.strip_prefix(mark) else { return Ok("") };
        self.rest = rest;
        self.word(also)
    }

    /// A service's tag, which may be empty, and its name.
    pub fn tag_and_name(&mut self) -> Result<(&'q str, &'q str)> {
        let both = self.word("=:.-")?;
        let (tag, name) = both.rsplit_once('.').unwrap_or(("", both));
        let has_empty_tag = tag.is_empty() && name != both;
        if has_empty_tag || name.is_empty() || name.contains(['=', ':']) {
            return Err(self.invalid());
        }
        Ok((tag, name))
    }

    /// Everything before one of `ends`, less one leading slash unless that is all.
    pub fn path(&mut self, ends: &str) -> Result<&'q str> {
        let path = self.take(|letter| !ends.contains(letter))?;
        Ok(path.strip_prefix('/').filter(|rest| !rest.is_empty()).unwrap_or(path))
    }

    /// Reads `text`, if it comes next.
    pub fn skip(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).inspect(|rest| self.rest = rest).is_some()
    }

    /// Fails unless all has been read.
    pub fn end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.invalid()) }
    }

    /// An error about this query.
    pub fn refuse(&self, why: impl Into<String>) -> Error {
        Error::new(why.into()).quoting(self.whole.as_bytes())
    }

    fn take(&mut self, wanted: impl Fn(char) -> bool) -> Result<&'q str> {
        let part;
        (part, self.rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        if part.is_empty() { Err(self.invalid()) } else { Ok(part) }
    }

    fn invalid(&self) -> Error {
        self.refuse(format!("invalid format, expected {}", self.form))
    }
}

/// A server's names are text.
pub fn utf8(name: &[u8]) -> Result<&str> {
    str::from_utf8(name).map_err(|_| Error::new("the query is not UTF-8").quoting(name))
}

/// A server redirects a path with doubled slashes or `.` to this, and templates that join a prefix
/// and a name rely on it. A `..` stays, for the backend to refuse: data in a path must not lead to
/// another.
pub fn tidy(path: &str) -> String {
    let parts = path.split('/').filter(|part| !matches!(*part, "" | "."));
    Vec::from_iter(parts.chain(path.ends_with('/').then_some(""))).join("/")
}

/// Adds a parameter, unless it is empty.
pub fn with(selector: Selector, name: &str, value: &str) -> Selector {
    if value.is_empty() { selector } else { selector.param(name, value) }
}

/// A query as logs show it: `label(text)`.
pub fn query_name(label: &str, text: &[u8]) -> String {
    match String::from_utf8_lossy(text) {
        text if text.is_empty() => label.into(),
        text => format!("{label}({})", text.escape_debug()),
    }
}

fn is_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

#[cfg(test)]
mod tests {
    use super::tidy;

    #[test]
    fn a_path_is_tidied_but_never_climbs() {
        let paths = ["/", "./a//b/", "a/x/../b", "a/.", "a/.b/..c"];
        assert_eq!(paths.map(tidy), ["", "a/b/", "a/x/../b", "a", "a/.b/..c"]);
    }
}
