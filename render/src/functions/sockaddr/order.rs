//! `sort` and `unique`.

use std::cmp::Ordering;

use liveconf_template::Result;

use super::address::Address;
use super::expected;
use super::machine::{Entry, Machine};
use super::ranges::is_private;

type Comparison = fn(&Machine, &Entry, &Entry) -> Ordering;

/// Sorts by keys that are separated by commas, each with an optional sign.
pub fn sort(machine: &Machine, keys: &str, mut entries: Vec<Entry>) -> Result<Vec<Entry>> {
    let keys: Vec<_> = keys.to_lowercase().split(',').map(parse_key).collect::<Result<_>>()?;
    let precedes = |a: &Entry, b: &Entry| {
        let mut verdicts = keys.iter().map(|(compare, wanted)| (compare(machine, a, b), *wanted));
        verdicts.find(|(order, _)| order.is_ne()).is_some_and(|(order, wanted)| order == wanted)
    };
    // Most keys do not rank one family against the other, so this is no total order and the result
    // depends on the algorithm. Go sorts short lists by insertion.
    for next in 1..entries.len() {
        let passed = entries[..next].iter().rev().take_while(|it| precedes(&entries[next], it));
        let place = next - passed.count();
        entries[place..=next].rotate_right(1);
    }
    Ok(entries)
}

/// A comparison, and the verdict that puts its first entry first.
fn parse_key(key: &str) -> Result<(Comparison, Ordering)> {
    let key = key.trim();
    let comparison: Comparison = match key.strip_prefix(['+', '-']).unwrap_or(key) {
        "address" => |_, a, b| compare_numbers(a.address, b.address),
        "default" => |machine, a, b| machine.is_default(b).cmp(&machine.is_default(a)),
        "name" => |_, a, b| a.interface.name.cmp(&b.interface.name),
        // An interface's address has no port.
        "port" => |_, _, _| Ordering::Equal,
        "private" => |_, a, b| members_first(a.address, b.address, is_private),
        "size" => |_, a, b| within_family(a.address, b.address, |it| it.prefix.into()),
        "type" => |_, a, b| a.address.family.cmp(&b.address.family),
        _ => return Err(expected("a sort key", key)),
    };
    Ok((comparison, if key.starts_with('-') { Ordering::Greater } else { Ordering::Less }))
}

pub fn compare_numbers(a: Address, b: Address) -> Ordering {
    within_family(a, b, |it| it.number)
}

/// As in go-sockaddr, `b` counts as a member only if it has the family of `a`.
pub fn members_first(a: Address, b: Address, is_member: impl Fn(Address) -> bool) -> Ordering {
    (a.family == b.family && is_member(b)).cmp(&is_member(a))
}

fn within_family(a: Address, b: Address, key: fn(Address) -> u128) -> Ordering {
    if a.family == b.family { key(a).cmp(&key(b)) } else { Ordering::Equal }
}

/// Drops each entry that repeats the one before it.
pub fn unique(attribute: &str, mut entries: Vec<Entry>) -> Result<Vec<Entry>> {
    match attribute.to_lowercase().as_str() {
        "address" => entries.dedup_by_key(|entry| entry.address),
        "name" => entries.dedup_by(|a, b| a.interface.name == b.interface.name),
        _ if entries.is_empty() => {}
        _ => return Err(expected("address or name", attribute)),
    }
    Ok(entries)
}
