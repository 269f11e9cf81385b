//! The types of values, and copying and comparing them in depth.

use super::equality::deep_equal;
use crate::functions::budget::Budget;
use crate::{Context, Depth, Error, Functions, List, Map, Result, Struct, Value};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "typeOf" => Value::type_name,
        "typeIs" => |name: &[u8], value: &Value| name == value.type_name().as_bytes(),
        "typeIsLike" => |name: &[u8], value: &Value| {
            matches!(value.type_name().as_bytes().strip_suffix(name), Some(b"" | b"*"))
        },
        "kindOf" => kind_of,
        "kindIs" => |name: &[u8], value: &Value| name == kind_of(value).as_bytes(),
        "deepEqual" => deep_equal,
        "deepCopy" | "mustDeepCopy" => |run: &mut Context, value: &Value| match value {
            Value::Nil => Err(Error::new("there is no value to copy")),
            _ => copy(value, &Budget::new(run.limits()), Depth::TOP),
        },
    }
}

fn kind_of(value: &Value) -> &'static str {
    if value.is_nil() { "invalid" } else { value.ty().kind().name() }
}

fn copy(value: &Value, budget: &Budget, depth: Depth) -> Result<Value> {
    budget.check()?;
    let member = |member: &Value| copy(member, budget, depth.descend()?);
    let members = |members: &[Value]| members.iter().map(member).collect::<Result<Vec<_>>>();
    Ok(match value {
        _ if value.address() == 0 => value.clone(),
        Value::List(list) => List::new(list.ty(), members(list)?).into(),
        Value::Struct(record) => Struct::new(record.ty(), members(record.values())?).into(),
        Value::Map(map) => {
            let copy = Map::new(map.ty());
            for (key, value) in map.entries().iter() {
                copy.insert(key, member(value)?)?;
            }
            copy.into()
        }
        _ => value.clone(),
    })
}
