//! A version, which may have a `v`, leading zeros and fewer than three numbers.

use std::cmp::Ordering;
use std::fmt;

use crate::{Error, Object, Result, Type, Value, method};

#[derive(Clone, PartialEq)]
pub(super) struct Version {
    pub numbers: [u64; 3],
    pub prerelease: String,
    metadata: String,
    original: String,
    /// In Go, parsing gives a pointer, and the methods that change a version give a struct.
    ty: &'static Type,
}

static VERSION: Type = Type::structure("semver.Version", &[])
    .string(|version, out| out.extend(printed(version).bytes()))
    .marshal(|version| printed(version).into())
    .methods(&[
        method!("Major", |version: &Version| version.numbers[0]),
        method!("Minor", |version: &Version| version.numbers[1]),
        method!("Patch", |version: &Version| version.numbers[2]),
        method!("Prerelease", |version: &Version| version.prerelease.clone()),
        method!("Metadata", |version: &Version| version.metadata.clone()),
        method!("IncMajor", |version: &Version| version.next(0)),
        method!("IncMinor", |version: &Version| version.next(1)),
        method!("IncPatch", |version: &Version| version.next(2)),
        method!("SetPrerelease", |version: &Version, label: &[u8]| {
            let prerelease = new_label(label, is_prerelease);
            prerelease.map(|prerelease| Version { prerelease, ..version.clone() }.changed())
        }),
        method!("SetMetadata", |version: &Version, label: &[u8]| {
            let metadata = new_label(label, is_metadata);
            metadata.map(|metadata| Version { metadata, ..version.clone() }.changed())
        }),
    ]);

static VERSION_POINTER: Type = Type::pointer("*semver.Version", &VERSION).methods(&[
    method!("Original", |version: &Version| version.original.clone()),
    method!("Compare", |left: &Version, right: &Version| left.compare(right) as isize),
    method!("Equal", |left: &Version, right: &Version| left.compare(right).is_eq()),
    method!("LessThan", |left: &Version, right: &Version| left.compare(right).is_lt()),
    method!("LessThanEqual", |left: &Version, right: &Version| left.compare(right).is_le()),
    method!("GreaterThan", |left: &Version, right: &Version| left.compare(right).is_gt()),
    method!("GreaterThanEqual", |left: &Version, right: &Version| left.compare(right).is_ge()),
]);

impl Version {
    pub fn parse(text: &[u8]) -> Result<Self> {
        let read = str::from_utf8(text).ok().and_then(|text| Self::read(text, |_| false));
        read.map(|(version, _)| version).ok_or_else(|| Error::new("not a version").quoting(text))
    }

    /// The version, and how many numbers it gives before its end or its first wildcard.
    pub fn read(original: &str, is_wildcard: fn(&str) -> bool) -> Option<(Self, usize)> {
        let text = original.strip_prefix('v').unwrap_or(original);
        let (text, metadata) = cut_label(text, '+', is_metadata)?;
        let (text, prerelease) = cut_label(text, '-', is_prerelease)?;
        let (mut numbers, mut given) = ([0; 3], 0);
        for (index, part) in text.split('.').enumerate() {
            let number = numbers.get_mut(index)?;
            match (is_wildcard(part), index == given) {
                (true, _) => {}
                (false, true) => (*number, given) = (part.parse().ok()?, given + 1),
                (false, false) => is_number(part).then_some(())?,
            }
        }
        let original = original.into();
        Some((Self { numbers, prerelease, metadata, original, ty: &VERSION_POINTER }, given))
    }

    /// The order of precedence, in which metadata does not count.
    pub fn compare(&self, other: &Self) -> Ordering {
        let rank = |version: &Self| (version.numbers, version.prerelease.is_empty());
        rank(self).cmp(&rank(other)).then_with(|| self.identifiers().cmp(other.identifiers()))
    }

    /// Numbers sort before words, as `Ok` does before `Err`.
    fn identifiers(&self) -> impl Iterator<Item = Result<u64, &str>> {
        self.prerelease.split('.').map(|identifier| identifier.parse().map_err(|_| identifier))
    }

    /// The next release by the number at `index`. The next patch of a prerelease is its release.
    fn next(&self, index: usize) -> Value {
        let mut numbers = self.numbers;
        let step = index < 2 || self.prerelease.is_empty();
        numbers[index] = numbers[index].wrapping_add(step.into());
        numbers[index + 1..].fill(0);
        Self { numbers, prerelease: String::new(), metadata: String::new(), ..self.clone() }
            .changed()
    }

    fn changed(self) -> Value {
        let prefix = if self.original.starts_with('v') { "v" } else { "" };
        Value::object(Self { original: format!("{prefix}{self}"), ty: &VERSION, ..self })
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_metadata(label: &str) -> bool {
    let legal = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    label.split('.').all(|identifier| !identifier.is_empty() && identifier.bytes().all(legal))
}

fn is_prerelease(label: &str) -> bool {
    let padded = |identifier: &str| identifier.strip_prefix('0').is_some_and(is_number);
    is_metadata(label) && !label.split('.').any(padded)
}

fn cut_label(text: &str, mark: char, is_valid: fn(&str) -> bool) -> Option<(&str, String)> {
    match text.split_once(mark) {
        Some((before, label)) => is_valid(label).then(|| (before, label.into())),
        None => Some((text, String::new())),
    }
}

fn new_label(label: &[u8], is_valid: fn(&str) -> bool) -> Result<String> {
    let valid = str::from_utf8(label).ok().filter(|label| label.is_empty() || is_valid(label));
    valid.map(String::from).ok_or_else(|| Error::new("not a valid label").quoting(label))
}

fn printed(version: &Value) -> String {
    version.as_object().map(Version::to_string).unwrap_or_default()
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        let labels = [('-', &self.prerelease), ('+', &self.metadata)];
        let mut present = labels.iter().filter(|(_, label)| !label.is_empty());
        present.try_for_each(|(mark, label)| write!(f, "{mark}{label}"))
    }
}

impl Object for Version {
    fn ty(&self) -> &'static Type {
        self.ty
    }

    fn equals(&self, other: &Value) -> bool {
        other.as_object() == Some(self)
    }
}
