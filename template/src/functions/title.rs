//! Title case by Unicode's word boundaries, as `golang.org/x/text/cases` finds them.

use std::sync::LazyLock;

use regex::Regex;
use unicode_general_category::{GeneralCategory, get_general_category};

use super::text;
use crate::format::{push_char, runes};

/// Capitalises the first cased letter of each word, and leaves the rest.
pub(super) fn to_title(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    let (mut capitalised, mut after_joiner) = (false, false);
    for (rune, bytes) in runes(text) {
        if is_cased(rune) && !capitalised {
            push_title(&mut out, rune);
        } else {
            out.extend_from_slice(bytes);
        }
        let same_word = if is_joiner(rune) { !after_joiner } else { continues_word(rune) };
        capitalised = is_cased(rune) || (capitalised && same_word);
        after_joiner = is_joiner(rune);
    }
    out
}

fn is_cased(rune: char) -> bool {
    rune.is_lowercase() || rune.is_uppercase() || is_title_case(rune)
}

fn is_title_case(rune: char) -> bool {
    get_general_category(rune) == GeneralCategory::TitlecaseLetter
}

/// Punctuation of which one, but not two, may stand inside a word.
fn is_joiner(rune: char) -> bool {
    matches!(rune, '\'' | '.' | ':' | '·' | '\u{387}' | '\u{55f}' | '\u{5f4}' | '‘' | '’')
        || matches!(rune, '\u{2024}' | '\u{2027}' | '\u{fe13}' | '\u{fe52}' | '\u{fe55}')
        || matches!(rune, '\u{ff07}' | '\u{ff0e}' | '\u{ff1a}')
}

fn continues_word(rune: char) -> bool {
    static INSIDE_WORDS: LazyLock<Regex> = LazyLock::new(|| {
        let classes = "ALetter Hebrew_Letter Numeric ExtendNumLet Extend Format ZWJ".split(' ');
        let classes: String = classes.map(|class| format!(r"\p{{Word_Break={class}}}")).collect();
        Regex::new(&format!("[{classes}]")).expect("the classes exist")
    });
    if rune.is_ascii() {
        return rune.is_ascii_alphanumeric() || rune == '_';
    }
    INSIDE_WORDS.is_match(rune.encode_utf8(&mut [0; 4]))
}

/// A letter with no capital of its own is spelt out: `ß` gives `Ss`.
fn push_title(out: &mut Vec<u8>, rune: char) {
    let (single, spelt) = (text::title(rune), rune.to_uppercase());
    if spelt.len() == 1 || single != rune || is_title_case(rune) {
        return push_char(out, single);
    }
    let mut capitalised = false;
    for part in spelt {
        let shown = match part {
            _ if !capitalised => part,
            'Ι' => '\u{345}',
            _ => text::lower(part),
        };
        push_char(out, shown);
        capitalised |= is_cased(part);
    }
}
