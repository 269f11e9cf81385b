//! The parts that Consul's queries have in common, and the selectors that they become.

use liveconf_core::Selector;
use liveconf_template::Result;

use crate::data::{Guess, Query};
pub use crate::functions::grammar::with;
use crate::functions::grammar::{Scanner, query_name};

/// What may follow `?`.
pub const OPTIONS: [&str; 4] = ["ns", "partition", "peer", "sameness-group"];
/// The options that most queries use. They accept the others, and drop them.
pub const TENANCY: [&str; 2] = ["ns", "partition"];

/// Reads `?name=value&…`, and adds the options that are `used` in that order, so that equal
/// queries have equal selectors.
pub fn options(scanner: &mut Scanner, mut selector: Selector, used: &[&str]) -> Result<Selector> {
    let pairs = scanner.marked('?', "-=&")?.split('&').filter(|pair| !pair.is_empty());
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    if pairs.clone().any(|(name, _)| !OPTIONS.contains(&name)) {
        return Err(scanner.refuse(format!("the options after ? are {}", OPTIONS.join(", "))));
    }
    for name in used {
        let first = pairs.clone().find(|(given, _)| given == name);
        selector = with(selector, name, first.unwrap_or_default().1);
    }
    Ok(selector)
}

/// Reads the options, and then `@datacenter`.
pub fn place(scanner: &mut Scanner, selector: Selector, used: &[&str]) -> Result<Selector> {
    let selector = options(scanner, selector, used)?;
    Ok(with(selector, "dc", scanner.marked('@', ".-")?))
}

/// Reads `~node`.
pub fn near(scanner: &mut Scanner, selector: Selector) -> Result<Selector> {
    Ok(with(selector, "near", scanner.marked('~', ".-")?))
}

/// The order to sort by: none if Consul has sorted by distance.
pub fn unless_near<'o>(query: &[u8], order: &'o [&'o str]) -> &'o [&'o str] {
    if query.contains(&b'~') { &[] } else { order }
}

/// A query that logs show as `label(text)`, and whose answer is the same on every machine.
pub fn named(label: &str, text: &[u8], selector: Selector) -> Query {
    let name = query_name(label, text);
    let is_local = selector.params.iter().any(|(name, value)| name == "near" && value == "_agent");
    Query { source: "consul".into(), selector, name, shareable: !is_local, guess: Guess::No }
}
