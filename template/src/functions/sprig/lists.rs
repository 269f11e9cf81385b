//! Functions of lists. They take a list of any type, and most return a new `[]interface {}`.

use super::convert::to_integer;
use super::equality::{ValueSet, deep_equal};
use crate::call::Rest;
use crate::{Context, Error, Functions, List, Result, Type, Value, types};

static LISTS: Type = Type::list("[][]interface {}", &types::ANY_LIST);

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "list" | "tuple" => |items: &[Value]| items.to_vec(),
        "append" | "push" | "mustAppend" | "mustPush" => append,
        "prepend" | "mustPrepend" => |run: &mut Context, list: &List, item: &Value| {
            concatenate(run, &[std::slice::from_ref(item), list])
        },
        "concat" => |run: &mut Context, lists: Rest<&List>| {
            concatenate(run, &lists.iter().map(|list| &list[..]).collect::<Vec<_>>())
        },
        "first" | "mustFirst" => |list: &List| list.first().cloned(),
        "last" | "mustLast" => |list: &List| list.last().cloned(),
        "rest" | "mustRest" => |list: &List| remainder(list.split_first()),
        "initial" | "mustInitial" => |list: &List| remainder(list.split_last()),
        "reverse" | "mustReverse" => |list: &List| list.iter().rev().cloned().collect::<Vec<_>>(),
        "compact" | "mustCompact" => |list: &List| filter(list, |item| Ok(item.is_true())),
        "uniq" | "mustUniq" => unique,
        "without" | "mustWithout" => |list: &List, unwanted: &[Value]| {
            filter(list, |item| Ok(!contains(unwanted, item)?))
        },
        "has" | "mustHas" => has,
        "slice" | "mustSlice" => slice,
        "chunk" | "mustChunk" => chunk,
    }
}

fn append(run: &mut Context, list: &List, item: &Value) -> Result<List> {
    concatenate(run, &[list, std::slice::from_ref(item)])
}

fn concatenate(run: &Context, parts: &[&[Value]]) -> Result<List> {
    let length = parts.iter().map(|part| part.len()).sum();
    run.limits().check_items(length)?;
    let ty = &types::ANY_LIST;
    Ok(if length == 0 { List::nil(ty) } else { List::new(ty, parts.concat()) })
}

fn remainder(split: Option<(&Value, &[Value])>) -> List {
    let ty = &types::ANY_LIST;
    split.map_or(List::nil(ty), |(_, others)| List::new(ty, others.to_vec()))
}

fn filter<'v>(
    items: &'v [Value],
    mut keep: impl FnMut(&'v Value) -> Result<bool>,
) -> Result<Vec<Value>> {
    items
        .iter()
        .filter_map(|item| keep(item).map(|keep| keep.then(|| item.clone())).transpose())
        .collect()
}

fn unique(run: &mut Context, list: &List) -> Result<Vec<Value>> {
    let mut seen = ValueSet::default();
    filter(list, |item| seen.insert(item, run))
}

fn contains(items: &[Value], wanted: &Value) -> Result<bool> {
    let mut comparisons = items.iter().map(|item| deep_equal(item, wanted));
    comparisons.find(|equal| !matches!(equal, Ok(false))).unwrap_or(Ok(false))
}

fn has(wanted: &Value, list: &Value) -> Result<bool> {
    match list {
        Value::Nil => Ok(false),
        Value::List(list) => contains(list, wanted),
        other => Err(Error::new(format!("expected a list, but was given {}", other.type_name()))),
    }
}

/// It keeps the type of the list, but any slice of an empty one is nil.
fn slice(list: &List, bounds: &[Value]) -> Result<Option<List>> {
    if list.is_empty() {
        return Ok(None);
    }
    let bound = |index| bounds.get(index).map(|bound| super::at_most(to_integer(bound) as isize));
    let part = list.get(bound(0).unwrap_or(0)..bound(1).unwrap_or(list.len()));
    let part = part.ok_or_else(|| Error::new("the bounds are out of range"))?;
    Ok(Some(List::new(list.ty(), part.to_vec())))
}

fn chunk(size: isize, list: &List) -> Result<List> {
    let chunks = match size {
        1.. => list.chunks(size as usize).map(|chunk| chunk.to_vec().into()).collect(),
        // Sprig fails on a negative size too, except with lists of these lengths.
        ..=-2 if list.len() == 1 => vec![list.to_vec().into()],
        ..=-1 if (2..=size.unsigned_abs() + 1).contains(&list.len()) => Vec::new(),
        _ => return Err(Error::new("the size is not positive")),
    };
    Ok(List::new(&LISTS, chunks))
}
