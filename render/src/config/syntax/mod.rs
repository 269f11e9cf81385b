//! Reads HCL 1 and JSON into one tree of values that know their lines.
//!
//! The HCL crates read HCL 2, which refuses quoted keys, commas between members and several
//! members on a line, and gives `${` a meaning. No error repeats the text, which may be a secret.

mod cursor;
mod parser;
#[cfg(test)]
mod tests;
mod text;

use liveconf_core::document;

use self::cursor::Cursor;

/// The most bytes in one file.
pub const MAX_SIZE: usize = 16 << 20;
/// The most blocks, labels and lists around a value.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// From 1; 0 outside files.
    pub line: u32,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    /// With the radix that it was written in.
    Integer(i64, u32),
    Float(f64),
    /// An escape can make it other than UTF-8.
    Text(Vec<u8>),
    /// The text of a flag or a variable, which has whatever type its key has.
    Word(Vec<u8>),
    List(Vec<Node>),
    /// In order, with repeats. `a "b" { … }` is `a { b { … } }`.
    Block(Vec<Member>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub key: String,
    /// Its line is the key's.
    pub node: Node,
}

#[derive(Debug, PartialEq)]
pub struct Error {
    pub line: u32,
    pub cause: String,
}

/// Reads a whole file, which is JSON if it starts with a brace. The result is a block.
pub fn read(bytes: &[u8]) -> Result<Node, Error> {
    if bytes.len() > MAX_SIZE {
        return Err(Error { line: 1, cause: format!("larger than {} MiB", MAX_SIZE >> 20) });
    }
    let text =
        document::decode(bytes).map_err(|error| Error { line: error.line, cause: error.cause })?;
    // Left alone, a file with no line feed at all could be one long comment.
    let text = text.replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n");
    let mut cursor = Cursor::new(&text);
    if let Some(offset) = text.find('\0') {
        cursor.advance(offset);
        return Err(cursor.error("a NUL byte; save the file as UTF-8"));
    }
    parser::file(cursor)
}

impl Node {
    /// `value` inside the blocks that a dotted key names.
    pub fn at_key(key: &str, value: Value) -> Self {
        key.rsplit('.').fold(Self { line: 0, value }, |node, key| Self {
            line: 0,
            value: Value::Block(vec![Member { key: key.into(), node }]),
        })
    }
}

impl Value {
    /// Its type, for a message.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Integer(..) | Self::Float(_) => "a number",
            Self::Text(_) | Self::Word(_) => "a string",
            Self::List(_) => "a list",
            Self::Block(_) => "a block",
        }
    }
}
