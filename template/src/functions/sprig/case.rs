//! Changing the case of letters, and the style of identifiers.

use unicode_general_category::GeneralCategory as Category;
use unicode_general_category::get_general_category as category;

use crate::Functions;
use crate::format::runes;
use crate::functions::text::{self, lower, map_runes, upper};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "upper" => text::to_upper,
        "lower" => text::to_lower,
        "title" => |text: &[u8]| map_initials(text, ends_title_word, text::title),
        "untitle" => |text: &[u8]| map_initials(text, char::is_whitespace, lower),
        "swapcase" => swap_case,
        "camelcase" => pascal_case,
        "snakecase" => |text: &[u8]| connect_words(text, '_'),
        "kebabcase" => |text: &[u8]| connect_words(text, '-'),
    }
}

fn map_initials(text: &[u8], ends_word: fn(char) -> bool, change: fn(char) -> char) -> Vec<u8> {
    let mut previous = ' ';
    map_runes(text, |rune| {
        if ends_word(std::mem::replace(&mut previous, rune)) { change(rune) } else { rune }
    })
}

fn ends_title_word(rune: char) -> bool {
    rune.is_whitespace() || (rune.is_ascii() && !rune.is_ascii_alphanumeric() && rune != '_')
}

fn swap_case(text: &[u8]) -> Vec<u8> {
    let mut previous = ' ';
    map_runes(text, |rune| match (std::mem::replace(&mut previous, rune), category(rune)) {
        (_, Category::UppercaseLetter | Category::TitlecaseLetter) => lower(rune),
        (before, Category::LowercaseLetter) if before.is_whitespace() => text::title(rune),
        (_, Category::LowercaseLetter) => upper(rune),
        _ => rune,
    })
}

fn is_connector(rune: char) -> bool {
    matches!(rune, '-' | '_') || rune.is_whitespace()
}

/// Drops one connector between words, and keeps only the first of the capitals that start a word.
fn pascal_case(text: &[u8]) -> String {
    let mut out = String::with_capacity(text.len());
    let (mut word_start, mut first_word, mut in_capitals) = (true, true, false);
    for (rune, _) in runes(text) {
        let capital = Class::of(rune) == Class::Capital;
        if is_connector(rune) {
            out.push(rune);
            word_start = true;
        } else if word_start {
            if !first_word {
                out.pop();
            }
            out.push(upper(rune));
            (word_start, first_word, in_capitals) = (false, false, capital);
        } else {
            in_capitals &= capital;
            out.push(if in_capitals { lower(rune) } else { rune });
        }
    }
    // Sprig writes the last character twice if there is no word at all.
    out.extend(out.chars().next_back().filter(|_| first_word));
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Capital,
    Letter,
    Number,
    Other,
}

impl Class {
    fn of(rune: char) -> Self {
        let ideograph =
            matches!(u32::from(rune), 0x3400..=0x4d85 | 0x4e00..=0x9fcc | 0x20000..=0x2b81d);
        match category(rune).abbreviation().as_bytes() {
            _ if is_connector(rune) => Self::Connector,
            [b'P', _] => Self::Punctuation,
            b"Lu" => Self::Capital,
            [b'L', _] if !ideograph => Self::Letter,
            [b'N', _] => Self::Number,
            _ => Self::Other,
        }
    }
}

/// The classes of the characters, each with where it ends. Bytes that are not UTF-8 go with the
/// next character, or are like the last.
fn classes(text: &[u8]) -> impl Iterator<Item = (Class, usize)> {
    let (mut class, mut end) = (Class::Other, 0);
    runes(text).filter_map(move |(rune, bytes)| {
        end += bytes.len();
        let valid = rune != char::REPLACEMENT_CHARACTER;
        class = if valid { Class::of(rune) } else { class };
        (valid || end == text.len()).then_some((class, end))
    })
}

/// Takes the first word: `HTTPServer2` is `HTTP`, `Server` and `2`.
fn take_word<'t>(text: &mut &'t [u8]) -> Option<(Class, &'t [u8])> {
    let mut rest = classes(text).peekable();
    let (class, mut end) = rest.next()?;
    let body = match rest.peek() {
        Some((Class::Letter, _)) if class == Class::Capital => Class::Letter,
        _ => class,
    };
    while let Some((next, next_end)) = rest.next() {
        let dash = body == Class::Punctuation && matches!(text[next_end - 1], b'-' | b'_');
        let starts_word = next == Class::Capital && matches!(rest.peek(), Some((Class::Letter, _)));
        if (next != body && !dash) || starts_word {
            break;
        }
        end = next_end;
    }
    Some((class, text.split_off(..end)?))
}

/// Lower-case words with `connector` between. A number joins the letters after it if there are
/// any, and otherwise the word before it.
fn connect_words(mut text: &[u8], connector: char) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len() + 8);
    let mut words = std::iter::from_fn(|| take_word(&mut text)).peekable();
    let (mut previous, mut after_number) = (Class::Connector, false);
    while let Some((class, word)) = words.next() {
        let separate = match (previous, class) {
            (Class::Connector | Class::Punctuation, _) => false,
            (_, Class::Connector | Class::Punctuation) => false,
            (_, Class::Letter | Class::Number) if after_number => false,
            (_, Class::Number) => matches!(words.peek(), Some((Class::Letter, _))),
            _ => true,
        };
        out.extend(separate.then_some(connector as u8));
        match class {
            Class::Capital | Class::Connector => {
                out.extend(map_runes(word, |rune| match Class::of(rune) {
                    Class::Connector => connector,
                    Class::Capital => lower(rune),
                    _ => rune,
                }));
            }
            _ => out.extend_from_slice(word),
        }
        after_number = class == Class::Number || (after_number && class == Class::Letter);
        previous = class;
    }
    out
}
