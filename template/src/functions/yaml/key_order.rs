//! The order of yaml.v2's keys: numbers by value, then text with its digits read as numbers.

use std::cmp::Ordering;

use crate::Value;
use crate::functions::text::{is_digit, is_letter, mend};

type Entry = (Value, Value);

/// The order has cycles, such as `a2`, `a10`, `a1b`, on which the standard sorts may panic. So this
/// is a merge sort of its own.
pub(super) fn sorted(entries: &[Entry]) -> Vec<&Entry> {
    if entries.len() < 2 {
        return entries.iter().collect();
    }
    let (left, right) = entries.split_at(entries.len() / 2);
    let mut right = sorted(right).into_iter().peekable();
    let mut merged = Vec::with_capacity(entries.len());
    for entry in sorted(left) {
        merged.extend(std::iter::from_fn(|| {
            right.next_if(|other| order(&other.0, &entry.0).is_lt())
        }));
        merged.push(entry);
    }
    merged.extend(right);
    merged
}

fn order(left: &Value, right: &Value) -> Ordering {
    if let (Some(left), Some(right)) = (left.as_str(), right.as_str()) {
        return natural(&mend(left), &mend(right));
    }
    let ((left_kind, left), (right_kind, right)) = (rank(left), rank(right));
    let by_value = left.zip(right).and_then(|(left, right)| left.partial_cmp(&right));
    by_value.unwrap_or(Ordering::Equal).then(left_kind.cmp(&right_kind))
}

/// The place of a key's kind among Go's, and its value if it counts as a number.
fn rank(key: &Value) -> (u8, Option<f64>) {
    match *key {
        Value::Bool(truth) => (0, Some(truth.into())),
        Value::Int(number, _) => (1, Some(number as f64)),
        Value::Uint(number, _) => (2, Some(number as f64)),
        Value::Float(number) => (3, Some(number)),
        Value::Nil => (4, None),
        _ => (5, None),
    }
}

fn natural(left: &str, right: &str) -> Ordering {
    let difference =
        left.char_indices().zip(right.chars()).find(|((_, ours), theirs)| ours != theirs);
    let Some(((at, ours), theirs)) = difference else { return left.len().cmp(&right.len()) };
    if is_letter(ours) || is_letter(theirs) {
        return (is_letter(ours), ours).cmp(&(is_letter(theirs), theirs));
    }
    // A zero is no leading zero if the digits that both share have begun a number.
    let mut shared_digits = left[..at].chars().rev().take_while(|&rune| is_digit(rune));
    let begun = (ours == '0' || theirs == '0') && shared_digits.any(|digit| digit != '0');
    let number = |text: &str| {
        let digits = text[at..].chars().take_while(|&rune| is_digit(rune));
        digits.fold((i64::from(begun), 0), |(value, length), digit| {
            (value.wrapping_mul(10).wrapping_add(digit as i64 - '0' as i64), length + 1)
        })
    };
    (number(left), ours).cmp(&(number(right), theirs))
}
