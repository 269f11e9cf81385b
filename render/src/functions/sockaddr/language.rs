//! The functions that an expression can call. Their host is the [`Machine`].

use liveconf_template::{Context, Error, Functions, Result, Str, Value};

use super::machine::{Entry, Machine};
use super::ranges::is_forwardable;
use super::select::{Keep, select};
use super::sources::Reach::{Private, Public};
use super::values::Entries;
use super::{attribute, math, order};

type Source = fn(&Machine) -> Result<Vec<Entry>>;

pub fn functions() -> Functions {
    let mut functions = Functions::new();
    add_sources(&mut functions);
    for (name, keep) in [("include", Keep::Matches), ("exclude", Keep::Others)] {
        functions.add(name, move |selector: &Str, argument: &Str, entries: Entries| {
            let (selector, argument) = (selector.to_string_lossy(), argument.to_string_lossy());
            select(keep, &selector, &argument, &entries.0).map(Entries)
        });
    }
    functions.add("sort", sort);
    functions.add("unique", |attribute: &Str, entries: Entries| {
        order::unique(&attribute.to_string_lossy(), entries.0).map(Entries)
    });
    functions.add("limit", |count: u64, mut entries: Entries| {
        entries.0.truncate(count.try_into().unwrap_or(usize::MAX));
        entries
    });
    functions.add("offset", offset);
    functions.add("math", calculate);
    functions.add("attr", first_attribute);
    functions.add("join", join);
    functions
}

fn add_sources(functions: &mut Functions) {
    let lists: [(_, Source); 4] = [
        ("GetAllInterfaces", |machine| Ok(machine.entries.clone())),
        ("GetDefaultInterfaces", Machine::on_default_interface),
        ("GetPrivateInterfaces", |machine| machine.usable(Private)),
        ("GetPublicInterfaces", |machine| machine.usable(Public)),
    ];
    for (name, source) in lists {
        functions.add(name, move |context: &mut Context| source(context.host()?).map(Entries));
    }
    for (best, all, reach) in
        [("GetPrivateIP", "GetPrivateIPs", Private), ("GetPublicIP", "GetPublicIPs", Public)]
    {
        functions.add(best, move |context: &mut Context| {
            context.host::<Machine>()?.usable(reach).map(|entries| ips(entries.iter().take(1)))
        });
        functions.add(all, move |context: &mut Context| {
            context.host::<Machine>()?.assigned(reach).map(|entries| ips(entries.iter()))
        });
    }
    functions.add("GetInterfaceIP", |context: &mut Context, pattern: &Str| {
        let named = context.host::<Machine>()?.named(&pattern.to_string_lossy());
        named.map(|entries| ips(entries.iter().filter(|it| is_forwardable(it.address)).take(1)))
    });
    functions.add("GetInterfaceIPs", |context: &mut Context, pattern: &Str| {
        let named = context.host::<Machine>()?.named(&pattern.to_string_lossy());
        named.map(|entries| ips(entries.iter()))
    });
}

fn ips<'e>(entries: impl Iterator<Item = &'e Entry>) -> String {
    entries.map(|entry| entry.address.ip().to_string()).collect::<Vec<_>>().join(" ")
}

fn sort(context: &mut Context, keys: &Str, entries: Entries) -> Result<Entries> {
    // Sorting by insertion is quadratic.
    context.spend((entries.0.len() as u64).pow(2) / 16)?;
    order::sort(context.host()?, &keys.to_string_lossy(), entries.0).map(Entries)
}

/// A negative `offset` counts from the end.
fn offset(offset: isize, mut entries: Entries) -> Result<Entries> {
    let (length, distance) = (entries.0.len(), offset.unsigned_abs());
    if distance > length {
        return Err(Error::new(format!("there are only {length} addresses")));
    }
    Ok(Entries(entries.0.split_off(if offset < 0 { length - distance } else { distance })))
}

fn calculate(operation: &Str, operand: &Str, mut entries: Entries) -> Result<Entries> {
    let (operation, operand) = (operation.to_string_lossy(), operand.to_string_lossy());
    for entry in &mut entries.0 {
        entry.address = math::apply(&operation, &operand, entry.address)?;
    }
    Ok(entries)
}

/// That of an entry, or of the first in a list. An empty list gives an empty text.
fn first_attribute(name: &Str, subject: &Value) -> Result<String> {
    let entries = subject.as_object::<Entry>().map(|entry| Entries(vec![entry.clone()]));
    let Some(Entries(mut entries)) = entries.or_else(|| Entries::of(subject)) else {
        return Err(Error::new(format!("{} has no attributes", subject.type_name())));
    };
    entries.truncate(1);
    Ok(attribute::of_each(&name.to_string_lossy(), &entries)?.concat())
}

fn join(context: &mut Context, name: &Str, separator: &[u8], entries: Entries) -> Result<Vec<u8>> {
    context.limits().check_bytes(separator.len().saturating_mul(entries.0.len()))?;
    let attributes = attribute::of_each(&name.to_string_lossy(), &entries.0)?;
    Ok(attributes.iter().map(String::as_bytes).collect::<Vec<_>>().join(separator))
}
