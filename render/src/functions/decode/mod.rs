//! From a server's JSON to template values, for the data functions of every server.

mod reader;
mod sharing;
#[cfg(test)]
mod tests;

use liveconf_core::Resource;
use liveconf_template::time::TIME;
use liveconf_template::types::STRING;
use liveconf_template::{Error, List, Result, Str, Struct, Type, Value};
use serde::Deserialize;
use serde::de::DeserializeSeed;
use serde_json::value::RawValue;

use self::reader::Reader;
pub use self::reader::Text;

/// A service's tags. They are read as a sorted list that is never nil.
pub static TAGS: Type = Type::list("dependency.ServiceTags", &STRING);
/// A time that may be missing. One that is there is read as the time itself.
pub static TIME_POINTER: Type = Type::pointer("*time.Time", &TIME);

/// Lists a struct's fields as `Name: TYPE`, with any calls that refine the `Field` in brackets.
macro_rules! fields {
    ($($name:ident: $ty:path $([$($refined:tt)*])?),* $(,)?) => {
        [$(liveconf_template::value::Field::new(stringify!($name), &$ty)$(.$($refined)*)?),*]
    };
}
pub(crate) use fields;

/// Declares a struct type, the pointer to it and the list of those pointers.
macro_rules! record {
    ($name:literal as $visibility:vis $pointer:ident $(in $list:ident)? { $($fields:tt)* }) => {
        $visibility static $pointer: liveconf_template::Type = {
            static TARGET: liveconf_template::Type = liveconf_template::Type::structure(
                $name,
                &$crate::functions::decode::fields!($($fields)*),
            );
            liveconf_template::Type::pointer(concat!("*", $name), &TARGET)
        };
        $(static $list: liveconf_template::Type =
            liveconf_template::Type::list(concat!("[]*", $name), &$pointer);)?
    };
}
pub(crate) use record;

/// A resource's spec, as a Rust type that may borrow from it.
pub fn spec<'r, T: Deserialize<'r>>(resource: &'r Resource) -> Result<T> {
    #[derive(Deserialize)]
    struct Body<T> {
        spec: T,
    }
    serde_json::from_str(resource.body()).map(|Body { spec }| spec).map_err(unexpected)
}

/// A resource's spec as a value of the Go type `ty`, whose fields are found by their JSON names.
/// The lists, maps and structs in it are shared with equal ones, unless it is sensitive.
pub fn record_of(ty: &'static Type, resource: &Resource) -> Result<Value> {
    let reader = Reader { ty, shares: !resource.is_sensitive() };
    read(reader, resource.spec_json().unwrap_or("null"))
}

/// A part of a spec that holds no secret, as a value of type `ty` that no other will equal.
pub fn unique(ty: &'static Type, json: &RawValue) -> Result<Value> {
    read(Reader { ty, shares: true }, json.get())
}

/// The same for a part that may be missing, and that other resources are likely to have too.
pub fn shared(ty: &'static Type, json: Option<&RawValue>) -> Result<Value> {
    let json = json.map_or("null", RawValue::get);
    sharing::share(ty, json, || read(Reader { ty, shares: true }, json))
}

fn read(reader: Reader, json: &str) -> Result<Value> {
    reader.deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(unexpected)
}

fn unexpected(cause: serde_json::Error) -> Error {
    Error::new("the server's answer has an unexpected form").with_detail(cause)
}

/// A struct's field; nil if there is none.
pub fn field(record: &Value, name: &str) -> Value {
    let Value::Struct(record) = record else { return Value::Nil };
    record.get(name).cloned().unwrap_or_default()
}

/// A struct's string field; empty if there is none.
pub fn text<'v>(record: &'v Value, name: &str) -> &'v [u8] {
    let Value::Struct(record) = record else { return &[] };
    record.get(name).and_then(Value::as_str).map_or(&[], Str::as_bytes)
}

/// A struct of type `ty`, with the `changed` fields, and the others as `record` has them.
pub fn recast(ty: &'static Type, record: &Value, changed: &[(&str, Value)]) -> Value {
    let value = |name| match changed.iter().find(|(changed, _)| *changed == name) {
        Some((_, value)) => value.clone(),
        None => field(record, name),
    };
    Struct::new(ty, ty.fields().iter().map(|field| value(field.name)).collect()).into()
}

/// A list of structs, ordered by these string fields in turn.
pub fn sorted(ty: &'static Type, mut records: Vec<Value>, order: &[&str]) -> Value {
    let position = |name: &&str| ty.element().fields().iter().position(|it| it.name == *name);
    let order: Vec<_> = order.iter().filter_map(position).collect();
    fn keys<'v>(record: &'v Value, order: &[usize]) -> impl Iterator<Item = Option<&'v Str>> {
        let values = if let Value::Struct(record) = record { record.values() } else { &[] };
        order.iter().map(|&index| values.get(index)?.as_str())
    }
    records.sort_by(|left, right| keys(left, &order).cmp(keys(right, &order)));
    List::new(ty, records).into()
}

/// An empty list that is not nil, which is what most functions give until their data is there.
pub fn empty(ty: &'static Type) -> Value {
    List::new(ty, Vec::new()).into()
}
