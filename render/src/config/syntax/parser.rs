//! Blocks, lists and bare values. JSON differs from HCL 1 in so little that one parser reads both.

use super::cursor::Cursor;
use super::{Error, MAX_DEPTH, Member, Node, Value, text};

pub(super) fn file(mut cursor: Cursor) -> Result<Node, Error> {
    cursor.skip_blanks()?;
    let value = if cursor.json { value(&mut cursor, 0)? } else { members(&mut cursor, 1)? };
    cursor.skip_blanks()?;
    match cursor.peek() {
        None => Ok(Node { line: 1, value }),
        Some('}') => Err(cursor.error("this } closes nothing")),
        Some(_) => Err(cursor.error("text follows the end of the JSON object")),
    }
}

/// Reads up to a closing brace or the end.
fn members(cursor: &mut Cursor, depth: usize) -> Result<Value, Error> {
    let mut members = Vec::new();
    loop {
        cursor.skip_blanks()?;
        if matches!(cursor.peek(), None | Some('}')) {
            return Ok(Value::Block(members));
        }
        let line = cursor.line;
        let key = key(cursor)?.ok_or_else(|| cursor.error("expected a key"))?;
        cursor.skip_blanks()?;
        let value = match cursor.eat(if cursor.json { ":" } else { "=" }) {
            true => value(cursor, depth)?,
            false if cursor.json => return Err(cursor.error("expected : after the key")),
            false => labelled_block(cursor, line, depth)?,
        };
        members.push(Member { key, node: Node { line, value } });
        cursor.skip_blanks()?;
        cursor.eat(",");
    }
}

fn key(cursor: &mut Cursor) -> Result<Option<String>, Error> {
    Ok(match cursor.peek() {
        Some('"') => Some(String::from_utf8_lossy(&text::quoted(cursor)?).into()),
        Some(first) if first.is_alphabetic() || first == '_' => Some(bare_word(cursor).into()),
        _ => None,
    })
}

fn bare_word<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    cursor.take_while(|next| next.is_alphanumeric() || matches!(next, '_' | '-' | '.' | '+'))
}

/// What follows a key without `=`: any labels, then a block.
fn labelled_block(cursor: &mut Cursor, line: u32, depth: usize) -> Result<Value, Error> {
    cursor.skip_blanks()?;
    if cursor.peek() == Some('{') {
        return value(cursor, depth);
    }
    let key = key(cursor)?.ok_or(Error { line, cause: "expected = or { after the key".into() })?;
    let value = labelled_block(cursor, line, deeper(cursor, depth)?)?;
    Ok(Value::Block(vec![Member { key, node: Node { line, value } }]))
}

fn deeper(cursor: &Cursor, depth: usize) -> Result<usize, Error> {
    match depth < MAX_DEPTH {
        true => Ok(depth + 1),
        false => Err(cursor.error(format!("nested more than {MAX_DEPTH} deep"))),
    }
}

fn value(cursor: &mut Cursor, depth: usize) -> Result<Value, Error> {
    cursor.skip_blanks()?;
    let start = *cursor;
    if cursor.eat("{") {
        let block = members(cursor, deeper(cursor, depth)?)?;
        cursor.eat("}").then_some(block).ok_or_else(|| start.error("this { is never closed"))
    } else if cursor.eat("[") {
        list(cursor, deeper(cursor, depth)?)
    } else if cursor.peek() == Some('"') {
        text::quoted(cursor).map(Value::Text)
    } else if !cursor.json && cursor.eat("<<") {
        text::heredoc(cursor).map(|text| Value::Text(text.into()))
    } else {
        bare_value(bare_word(cursor), start.json).map_err(|cause| start.error(cause))
    }
}

fn list(cursor: &mut Cursor, depth: usize) -> Result<Value, Error> {
    let start = *cursor;
    let mut items = Vec::new();
    let mut may_go_on = true;
    loop {
        cursor.skip_blanks()?;
        if cursor.eat("]") {
            return Ok(Value::List(items));
        } else if cursor.rest.is_empty() {
            return Err(start.error("this [ is never closed"));
        } else if cursor.eat(",") {
            may_go_on = true;
        } else if may_go_on {
            items.push(Node { line: cursor.line, value: value(cursor, depth)? });
            may_go_on = false;
        } else {
            return Err(cursor.error("expected , or ] in the list"));
        }
    }
}

fn bare_value(word: &str, json: bool) -> Result<Value, &'static str> {
    const NO_VALUE: &str = "expected a value; a string needs straight double quotes";
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    let (digits, radix) = match (word, unsigned.as_bytes()) {
        ("true" | "false", _) => return Ok(Value::Bool(word == "true")),
        ("null", _) if json => return Ok(Value::Null),
        (_, [b'0', b'x' | b'X', _, ..]) if !json => (&unsigned[2..], 16),
        (_, [b'0'..=b'9' | b'.', ..]) if word.contains(['.', 'e', 'E']) => {
            let float = word.parse().ok().filter(|float: &f64| float.is_finite());
            return float.map(Value::Float).ok_or(NO_VALUE);
        }
        (_, [b'0', b'0'..=b'9', ..]) if json => {
            return Err("a JSON number cannot start with 0; put a mode in quotes");
        }
        (_, [b'0', b'0'..=b'9', ..]) => (unsigned, 8),
        (_, [b'0'..=b'9', ..]) => (unsigned, 10),
        _ => return Err(NO_VALUE),
    };
    if !digits.chars().all(|digit| digit.is_digit(radix.max(10))) {
        return Err(NO_VALUE);
    } else if !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err("a number that starts with 0 is octal, and has no 8 or 9");
    }
    let size = i64::from_str_radix(digits, radix).map_err(|_| "the number is too large")?;
    Ok(Value::Integer(if word == unsigned { size } else { -size }, radix))
}
