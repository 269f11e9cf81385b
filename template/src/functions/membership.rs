//! Whether a list or a string holds a value.

use foldhash::HashSet;
use memchr::memmem;

use crate::call::Values;
use crate::run::BYTES_PER_STEP;
use crate::{Context, Error, Functions, Result, Str, Value};

pub(super) fn register(functions: &mut Functions) {
    functions.add("in", holds);
    functions.add("contains", |wanted: &Value, within: &Value| holds(within, wanted));
    // Each asks whether some value is found, or some is missing, and gives that or its opposite.
    for (name, found, answer) in [
        ("containsAny", true, true),
        ("containsNone", true, false),
        ("containsNotAll", false, true),
        ("containsAll", false, false),
    ] {
        functions.add(name, move |context: &mut Context, wanted: Values, within: &Value| {
            some_is(context, found, &wanted, within).map(|some| some == answer)
        });
    }
}

/// What is compared of a value. Other kinds, among them booleans and unsigned, equal nothing.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'v> {
    Signed(i64),
    Float(u64),
    Text(&'v Str, &'static str),
}

impl<'v> Identity<'v> {
    #[inline]
    fn of(value: &'v Value) -> Option<Self> {
        match *value {
            Value::Int(number, _) => Some(Self::Signed(number)),
            // Adding zero makes the two zeros one.
            Value::Float(number) => {
                (!number.is_nan()).then(|| Self::Float((number + 0.0).to_bits()))
            }
            _ => value.as_str().map(|text| Self::Text(text, value.type_name())),
        }
    }
}

fn holds(within: &Value, wanted: &Value) -> Result<bool> {
    let items =
        if let Value::List(items) = within { &items[..] } else { std::slice::from_ref(within) };
    if wanted.is_nil() && items.iter().any(|item| item.as_str().is_some()) {
        return Err(Error::new("cannot compare nil with a string"));
    }
    if let (Some(text), Some(part)) = (within.as_str(), wanted.as_str()) {
        return Ok(within.ty() == wanted.ty() && memmem::find(text, part).is_some());
    }
    let wanted = Identity::of(wanted).filter(|_| matches!(within, Value::List(_)));
    Ok(wanted.is_some() && items.iter().any(|item| Identity::of(item) == wanted))
}

/// Whether `holds` gives `found` for one of `wanted`.
fn some_is(context: &mut Context, found: bool, wanted: &[Value], within: &Value) -> Result<bool> {
    let index: Option<HashSet<_>> = match within {
        Value::List(items) => Some(items.iter().filter_map(Identity::of).collect()),
        _ => None,
    };
    let searched = match within {
        Value::List(items) => size_of_val(&items[..]),
        other => other.as_str().map_or(0, |text| text.len()),
    };
    for value in wanted {
        let is_held = match &index {
            Some(index) if !value.is_nil() => {
                Identity::of(value).is_some_and(|it| index.contains(&it))
            }
            _ => {
                context.spend((searched / BYTES_PER_STEP) as u64)?;
                holds(within, value)?
            }
        };
        if is_held == found {
            return Ok(true);
        }
    }
    Ok(false)
}
