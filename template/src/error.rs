//! Errors that point into the template and keep data apart from their message.

use std::borrow::Cow;
use std::fmt;

/// The result of compiling, running or calling a function.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a template could not be compiled or run.
///
/// Data may be secret, so `Display` and `Debug` show none. Whatever comes from data goes in the
/// [detail](Self::detail), which [`revealed`](Self::revealed) shows.
#[derive(Clone)]
pub struct Error(Box<Parts>);

#[derive(Clone, Default)]
struct Parts {
    message: Cow<'static, str>,
    detail: Option<String>,
    suggestion: Option<String>,
    place: Option<Place>,
    /// The argument that a call refused, so that the caller can point at it.
    argument: Option<usize>,
    is_limit: bool,
}

/// A position in a template's source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The name that the template was compiled under.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The character in the line, from 1.
    pub column: usize,
    /// The line's text, shortened if it is long.
    excerpt: String,
    /// How many characters of the excerpt come before the position.
    indent: usize,
}

impl Error {
    /// An error whose `message` holds nothing that came from data.
    #[cold]
    pub fn new(message: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Parts { message: message.into(), ..Parts::default() }))
    }

    /// An error for a value that is too large or too deep.
    #[cold]
    pub(crate) fn limit(message: String) -> Self {
        let mut error = Self::new(message);
        error.0.is_limit = true;
        error
    }

    /// Whether it was made by [`limit`](Self::limit). A function that ignores errors keeps these.
    pub(crate) fn is_limit(&self) -> bool {
        self.0.is_limit
    }

    /// Adds text that may hold data, such as a library's own error.
    #[cold]
    pub fn with_detail(mut self, detail: impl fmt::Display) -> Self {
        self.0.detail = Some(detail.to_string());
        self
    }

    /// Adds the input that was refused, quoted, as the detail.
    #[cold]
    pub fn quoting(self, input: &[u8]) -> Self {
        const SHOWN: usize = 200;
        let mut quoted = Vec::new();
        crate::format::quote(&mut quoted, &input[..input.len().min(SHOWN)]);
        let ellipsis = if input.len() > SHOWN { "…" } else { "" };
        self.with_detail(format_args!("{}{ellipsis}", String::from_utf8_lossy(&quoted)))
    }

    /// What went wrong, without the place or any data.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The part that may hold data.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// Where it went wrong. Errors from compiling and running always have a place.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The error with its detail, for when the template has read nothing secret.
    pub fn revealed(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write(f, self.detail()))
    }

    /// Suggests the one of `known` that is nearest to `name`, if any is near.
    pub(crate) fn suggesting<'k>(
        mut self,
        name: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) -> Self {
        self.0.suggestion = nearest(name, known).map(Into::into);
        self
    }

    pub(crate) fn in_argument(mut self, index: usize) -> Self {
        self.0.argument = Some(index);
        self
    }

    pub(crate) fn argument(&self) -> Option<usize> {
        self.0.argument
    }

    /// Names the function that failed, unless the error arose in a template that it ran.
    pub(crate) fn calling(mut self, function: &str) -> Self {
        if self.0.place.is_none() {
            self.0.message = format!("{function}: {}", self.0.message).into();
        }
        self
    }

    /// Gives it the place of another error, which it rewords.
    pub fn in_place(mut self, place: Place) -> Self {
        self.0.place = Some(place);
        self
    }

    /// Leaves out the line of the source, for a source that may hold a secret.
    pub fn without_excerpt(mut self) -> Self {
        self.0.place.iter_mut().for_each(|place| place.excerpt.clear());
        self
    }

    /// Places the error, unless it has a place.
    pub(crate) fn at(mut self, file: &str, source: &[u8], offset: usize) -> Self {
        self.0.place.get_or_insert_with(|| Place::new(file, source, offset));
        self
    }

    fn write(&self, f: &mut fmt::Formatter, detail: Option<&str>) -> fmt::Result {
        if let Some(Place { file, line, column, .. }) = self.place() {
            write!(f, "{file}:{line}:{column}: ")?;
        }
        f.write_str(self.message())?;
        if let Some(detail) = detail {
            write!(f, ": {detail}")?;
        }
        if let Some(suggestion) = &self.0.suggestion {
            write!(f, "; did you mean {suggestion}?")?;
        }
        if let Some(Place { excerpt, indent, .. }) = self.place()
            && !excerpt.is_empty()
        {
            write!(f, "\n    {excerpt}\n    {:indent$}^", "")?;
        }
        Ok(())
    }
}

/// The one of `known` that `name` is most likely a misspelling of.
pub fn nearest<'k>(name: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    const LONGEST: usize = 64;
    let name = name.to_lowercase();
    let tolerance = (name.trim_start_matches("sprig_").len() / 3).clamp(1, 3);
    let distance = |known: &str| match known.to_lowercase() {
        known if known.strip_prefix("sprig_") == Some(&name) => 1,
        known if name.len() > LONGEST || known.len().abs_diff(name.len()) > tolerance => usize::MAX,
        known => strsim::osa_distance(&name, &known),
    };
    let nearest = known.into_iter().map(|known| (distance(known), known)).min();
    nearest.filter(|(distance, _)| *distance <= tolerance).map(|(_, known)| known)
}

impl Place {
    pub(crate) fn new(file: &str, source: &[u8], offset: usize) -> Self {
        const AROUND: usize = 60;
        let (before, after) = source.split_at(offset.min(source.len()));
        let start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', after).unwrap_or(after.len());
        let left = String::from_utf8_lossy(&before[start..]);
        let right = String::from_utf8_lossy(&after[..end]);
        let preceding = left.chars().count();
        let indent = preceding.min(AROUND);
        let shown = left.chars().skip(preceding - indent).chain(right.chars().take(AROUND));
        let excerpt: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        Self {
            file: file.into(),
            line: 1 + memchr::memchr_iter(b'\n', before).count(),
            column: 1 + preceding,
            excerpt: excerpt.trim_end().into(),
            indent,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write(f, None)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.write(f, None)
    }
}

impl std::error::Error for Error {}
