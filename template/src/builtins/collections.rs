//! `len`, `index` and `slice`. They count bytes in strings.

use super::compare::is_comparable;
use crate::{Error, Kind, List, Map, Result, Value};

pub(super) fn len(value: &Value) -> Result<usize> {
    match value {
        Value::List(list) => Ok(list.len()),
        Value::Map(map) => Ok(map.len()),
        Value::Chan(_) => Ok(0),
        _ => value.as_str().map(|text| text.len()).ok_or_else(|| cannot("measure", value)),
    }
}

pub(super) fn index(container: &Value, keys: &[Value]) -> Result<Value> {
    match keys {
        [first, rest @ ..] => {
            rest.iter().try_fold(member(container, first)?, |inner, key| member(&inner, key))
        }
        [] if container.is_nil() => Err(cannot("index", container)),
        [] => Ok(container.clone()),
    }
}

fn member(container: &Value, key: &Value) -> Result<Value> {
    let found = match (container, container.as_str()) {
        (Value::Map(map), _) => return entry(map, key),
        (Value::List(list), _) => list.get(position(key)?).cloned(),
        (_, Some(text)) => text.get(position(key)?).map(|&byte| byte.into()),
        _ => return Err(cannot("index", container)),
    };
    found.ok_or_else(out_of_range)
}

fn entry(map: &Map, key: &Value) -> Result<Value> {
    let wanted = map.ty().key();
    let found = match (wanted.kind(), key.as_integer()) {
        _ if wanted.accepts(key.ty()) && is_comparable(key.ty()) => map.get(key),
        (Kind::Int(_), Some(number)) => map.get(&Value::Int(number as i64, wanted)),
        (Kind::Uint(_), Some(number)) => map.get(&Value::Uint(number as u64, wanted)),
        _ => {
            let (key, map) = (key.type_name(), map.ty().name());
            return Err(Error::new(format!("a value of type {key} cannot be a key of {map}")));
        }
    };
    Ok(found.unwrap_or_else(|| map.ty().element().zero()))
}

pub(super) fn slice(whole: &Value, bounds: &[Value]) -> Result<Value> {
    let (length, most_bounds) = match (whole, whole.as_str()) {
        (Value::List(list), _) => (list.len(), 3),
        (_, Some(text)) => (text.len(), 2),
        _ => return Err(cannot("slice", whole)),
    };
    if bounds.len() > most_bounds {
        return Err(Error::new(format!("takes at most {most_bounds} indexes here")));
    }
    let bound = |which: usize, default| bounds.get(which).map_or(Ok(default), position);
    let (start, end, capacity) = (bound(0, 0)?, bound(1, length)?, bound(2, length)?);
    if ![start, end, capacity, length].is_sorted() {
        return Err(out_of_range());
    }
    Ok(match whole {
        Value::Str(text) if end - start < length => text[start..end].into(),
        Value::NamedStr(text, ty) => Value::named_str(ty, &text[start..end]),
        Value::List(list) if end - start < length => {
            List::new(list.ty(), list[start..end].to_vec()).into()
        }
        _ => whole.clone(),
    })
}

fn position(index: &Value) -> Result<usize> {
    let wrong_type =
        || Error::new(format!("an index must be an integer, not {}", index.type_name()));
    index.as_integer().ok_or_else(wrong_type)?.try_into().map_err(|_| out_of_range())
}

fn out_of_range() -> Error {
    Error::new("the index is out of range")
}

fn cannot(verb: &str, value: &Value) -> Error {
    Error::new(format!("cannot {verb} a value of type {}", value.type_name()))
}
