//! Rewrites a pattern in Go's syntax as one that means the same to the `regex` crate.
//!
//! The two differ in many corners, so nothing is passed through: every literal is escaped, and
//! every atom carries the flags that apply to it.

/// Go's bound on a count, and on the product of nested counts.
const MOST_REPEATS: u32 = 1000;
const LONGEST_PATTERN: usize = 1 << 20;
const NOTHING: &str = r"[^\x00-\x{10FFFF}]";

type Parsed<T> = Result<T, &'static str>;

pub(super) struct Translation {
    pub pattern: String,
    pub names: Vec<(String, usize)>,
}

pub(super) fn translate(pattern: &str) -> Parsed<Translation> {
    if pattern.len() > LONGEST_PATTERN {
        return Err("it is too long");
    }
    let mut translator = Translator { rest: pattern, ..Translator::default() };
    while !translator.rest.is_empty() {
        translator.step()?;
    }
    if !translator.open.is_empty() {
        return Err("a ( is not closed");
    }
    Ok(Translation { pattern: translator.out, names: translator.names })
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multiline: bool,
    dot_takes_newline: bool,
    lazy: bool,
}

/// Something that can be repeated.
#[derive(Clone, Copy)]
struct Atom {
    /// Where it starts in the output.
    start: usize,
    /// The greatest product of the counts in it.
    repeats: u32,
    is_repetition: bool,
}

struct OpenGroup {
    atom: Atom,
    outer_flags: Flags,
}

#[derive(Default)]
struct Translator<'p> {
    rest: &'p str,
    out: String,
    flags: Flags,
    last: Option<Atom>,
    open: Vec<OpenGroup>,
    captures: usize,
    names: Vec<(String, usize)>,
}

impl<'p> Translator<'p> {
    fn step(&mut self) -> Parsed<()> {
        if let Some((least, most)) = self.counts() {
            return self.repeat(least, most);
        }
        if let Some(class) = self.named_class()? {
            self.folded(&class);
            return Ok(());
        }
        let Flags { multiline, dot_takes_newline, .. } = self.flags;
        match self.next()? {
            '(' => self.open_group()?,
            ')' => self.close_group()?,
            '|' => {
                self.out.push('|');
                self.last = None;
            }
            '^' => self.atom(if multiline { "(?m:^)" } else { "^" }),
            '$' => self.atom(if multiline { "(?m:$)" } else { "$" }),
            '.' => self.atom(if dot_takes_newline { "(?s:.)" } else { "." }),
            '[' => self.bracketed_class().map(|class| self.folded(&class))?,
            '\\' if self.take("A") => self.atom("^"),
            '\\' if self.take("z") => self.atom("$"),
            '\\' if self.take("b") => self.atom(r"(?-u:\b)"),
            '\\' if self.take("B") => self.atom(r"(?-u:\B)"),
            '\\' if self.take("Q") => {
                let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
                quoted.chars().for_each(|rune| self.literal(rune.into()));
            }
            '\\' => self.escape().map(|code| self.literal(code))?,
            rune => self.literal(rune.into()),
        }
        Ok(())
    }

    fn atom(&mut self, pattern: &str) {
        self.last = Some(Atom { start: self.out.len(), repeats: 1, is_repetition: false });
        self.out.push_str(pattern);
    }

    /// Makes `atom` the last one, and counts its repeats in the group around it.
    fn finish(&mut self, atom: Atom) {
        self.last = Some(atom);
        if let Some(group) = self.open.last_mut() {
            group.atom.repeats = group.atom.repeats.max(atom.repeats);
        }
    }

    fn folded(&mut self, pattern: &str) {
        if self.flags.ignore_case {
            self.atom(&format!("(?i:{pattern})"))
        } else {
            self.atom(pattern)
        }
    }

    fn literal(&mut self, code: u32) {
        self.folded(&span(code, code));
    }

    /// Takes a repetition operator. A `{` that starts none is a literal.
    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let count = |digits: &str| match digits.as_bytes() {
            [] | [b'0', _, ..] => None,
            _ if digits.contains(',') => None,
            _ => Some(digits.parse().unwrap_or(u32::MAX)),
        };
        let (counts, rest) = match self.rest.split_at_checked(1)? {
            ("*", rest) => ((0, None), rest),
            ("+", rest) => ((1, None), rest),
            ("?", rest) => ((0, Some(1)), rest),
            ("{", rest) => {
                let (inside, rest) = rest.split_at(rest.find(|c| !matches!(c, '0'..='9' | ','))?);
                let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
                let most = if most.is_empty() { None } else { Some(count(most)?) };
                ((count(least)?, most), rest.strip_prefix('}')?)
            }
            _ => return None,
        };
        self.rest = rest;
        Some(counts)
    }

    fn repeat(&mut self, least: u32, most: Option<u32>) -> Parsed<()> {
        let atom = self.last.ok_or("a repetition has nothing to repeat")?;
        let repeats = atom.repeats.saturating_mul(most.unwrap_or(least.max(1))).max(1);
        if repeats > MOST_REPEATS || most.is_some_and(|most| most < least) {
            return Err("a repeat count is invalid, or over 1000");
        }
        if atom.is_repetition {
            self.out.insert_str(atom.start, "(?:");
            self.out.push(')');
        }
        let most = most.map(|most| most.to_string()).unwrap_or_default();
        let lazy = if self.take("?") == self.flags.lazy { "" } else { "?" };
        self.out.push_str(&format!("{{{least},{most}}}{lazy}"));
        self.finish(Atom { repeats, is_repetition: true, ..atom });
        if self.counts().is_some() { Err("a repetition is repeated") } else { Ok(()) }
    }

    fn open_group(&mut self) -> Parsed<()> {
        let outer_flags = self.flags;
        let mut captures = true;
        if self.take("?P<") || self.take("?<") {
            let is_word =
                |name: &&str| name.bytes().all(|b| b == b'_' || b.is_ascii_alphanumeric());
            let name = self.until(">").filter(|name| !name.is_empty()).filter(is_word);
            let name = name.ok_or("a group's name is invalid, or it is a look-behind")?;
            self.names.push((name.into(), self.captures + 1));
        } else if self.take("?") {
            if self.set_flags()? == ')' {
                return Ok(());
            }
            captures = false;
        }
        self.captures += usize::from(captures);
        self.atom(if captures { "(" } else { "(?:" });
        self.open.extend(self.last.take().map(|atom| OpenGroup { atom, outer_flags }));
        Ok(())
    }

    /// Returns the character that ends the flags.
    fn set_flags(&mut self) -> Parsed<char> {
        let mut on = true;
        loop {
            match self.next()? {
                'i' => self.flags.ignore_case = on,
                'm' => self.flags.multiline = on,
                's' => self.flags.dot_takes_newline = on,
                'U' => self.flags.lazy = on,
                '-' if on && !self.rest.starts_with([':', ')']) => on = false,
                end @ (':' | ')') => return Ok(end),
                _ => return Err("a (? is followed by an unknown flag or a look-ahead"),
            }
        }
    }

    fn close_group(&mut self) -> Parsed<()> {
        let OpenGroup { atom, outer_flags } = self.open.pop().ok_or("a ) closes nothing")?;
        self.out.push(')');
        self.flags = outer_flags;
        self.finish(atom);
        Ok(())
    }

    fn bracketed_class(&mut self) -> Parsed<String> {
        let opening = if self.take("^") { "[^" } else { "[" };
        let mut members = String::new();
        // A `]` that comes first is a member.
        while members.is_empty() || !self.take("]") {
            if let Some(class) =
                self.named_class()?.map_or_else(|| self.posix_class(), |c| Ok(Some(c)))?
            {
                members.push_str(&class);
                continue;
            }
            let low = self.class_member()?;
            let is_range = !self.rest.starts_with("-]") && self.take("-");
            let high = if is_range { self.class_member()? } else { low };
            if high < low {
                return Err("a range runs backwards");
            }
            members.push_str(&span(low, high));
        }
        Ok(format!("{opening}{members}]"))
    }

    fn class_member(&mut self) -> Parsed<u32> {
        if self.take("\\") { self.escape() } else { self.next().map(u32::from) }
    }

    fn posix_class(&mut self) -> Parsed<Option<String>> {
        const NAMES: &str =
            "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
        let found = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]"));
        let Some((name, rest)) = found else { return Ok(None) };
        if !NAMES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
            return Err("a [:class:] is unknown");
        }
        self.rest = rest;
        Ok(Some(format!("[:{name}:]")))
    }

    /// Takes one of Perl's classes, which are ASCII, or a Unicode one.
    fn named_class(&mut self) -> Parsed<Option<String>> {
        let [b'\\', letter, ..] = *self.rest.as_bytes() else { return Ok(None) };
        let mut negated = letter.is_ascii_uppercase();
        let ascii = match letter.to_ascii_lowercase() {
            b'd' => Some("0-9"),
            b's' => Some(r"\t\n\f\r\x20"),
            b'w' => Some("0-9A-Za-z_"),
            b'p' => None,
            _ => return Ok(None),
        };
        self.rest = &self.rest[2..];
        let members = match ascii {
            Some(members) => members.into(),
            None if self.take("{") => {
                negated ^= self.take("^");
                unicode_class(self.until("}").ok_or("a \\p{ is not closed")?)?
            }
            None => unicode_class(&self.next()?.to_string())?,
        };
        Ok(Some(format!("[{}{members}]", if negated { "^" } else { "" })))
    }

    /// The character that the text after a backslash stands for.
    fn escape(&mut self) -> Parsed<u32> {
        let octal =
            self.rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        let code = if octal > 1 || self.rest.starts_with('0') {
            self.number(octal, 8)
        } else {
            match self.next()? {
                'x' if self.take("{") => {
                    let code = self.rest.find('}').and_then(|length| self.number(length, 16));
                    code.filter(|&code| code <= char::MAX.into() && self.take("}"))
                }
                'x' => self.number(2, 16),
                rune if rune.is_ascii() && !rune.is_ascii_alphanumeric() => Some(rune.into()),
                // These letters name the characters 7 to 13. `\b` means something else.
                'b' => None,
                rune => "abtnvfr".find(rune).map(|index| 7 + index as u32),
            }
        };
        code.ok_or("an escape is invalid, or is a back-reference")
    }

    fn number(&mut self, length: usize, radix: u32) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
    }

    fn next(&mut self) -> Parsed<char> {
        let rune = self.rest.chars().next().ok_or("it ends inside a class, group or escape")?;
        self.rest = &self.rest[rune.len_utf8()..];
        Ok(rune)
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'p str> {
        let (before, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(before)
    }
}

fn unicode_class(name: &str) -> Parsed<String> {
    if !name.chars().all(|rune| rune.is_ascii_alphabetic() || matches!(rune, '_' | '-' | ' ')) {
        return Err("a Unicode class is unknown");
    }
    Ok(if name == "Cs" { NOTHING.into() } else { format!(r"\p{{{name}}}") })
}

/// A character or range. Go allows surrogates, which no text holds.
fn span(low: u32, high: u32) -> String {
    let low = if char::from_u32(low).is_some() { low } else { 0xE000 };
    let high = if char::from_u32(high).is_some() { high } else { 0xD7FF };
    match low.cmp(&high) {
        std::cmp::Ordering::Less => format!(r"\x{{{low:X}}}-\x{{{high:X}}}"),
        std::cmp::Ordering::Equal => format!(r"\x{{{low:X}}}"),
        std::cmp::Ordering::Greater => NOTHING.into(),
    }
}
