//! Functions of `map[string]interface {}`. Where sprig's order is random, ours is that of the keys.

use super::convert::to_string;
use crate::call::{Dict, Rest};
use crate::functions::merge::{Clash, merge};
use crate::{Context, Error, Functions, List, Map, Result, Str, Value, types};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "dict" => dict,
        "get" => |dict: Dict, key: &Str| dict.get(&key.into()).unwrap_or(Str::EMPTY.into()),
        "set" => |dict: Dict, key: &Str, value: &Value| dict.insert(key, value).map(|()| dict),
        "unset" => unset,
        "hasKey" => |dict: Dict, key: &Str| dict.get(&key.into()).is_some(),
        "pluck" => |key: &Str, dicts: Rest<Dict>| {
            dicts.iter().filter_map(|dict| dict.get(&key.into())).collect::<Vec<_>>()
        },
        "keys" => keys,
        "values" => values,
        "pick" => pick,
        "omit" => omit,
        "dig" => dig,
        "merge" | "mustMerge" => |into: Dict, from: Rest<Dict>| merge_all(into, &from, Clash::Keep),
        "mergeOverwrite" | "mustMergeOverwrite" => |into: Dict, from: Rest<Dict>| {
            merge_all(into, &from, Clash::Overwrite)
        },
    }
}

fn dict(run: &mut Context, pairs: &[Value]) -> Result<Map> {
    let dict = Map::new(&types::DICT);
    for pair in pairs.chunks(2) {
        let value = pair.get(1).cloned().unwrap_or(Str::EMPTY.into());
        dict.insert(to_string(&pair[0], run.limits())?, value)?;
    }
    Ok(dict)
}

fn unset(dict: Dict, key: &Str) -> Dict {
    dict.remove(&key.into());
    dict
}

fn keys(run: &mut Context, dicts: Rest<Dict>) -> Result<List> {
    run.limits().check_items(dicts.iter().map(|dict| dict.len()).sum())?;
    let mut keys = Vec::new();
    for dict in dicts.iter() {
        keys.extend(dict.entries().iter().map(|(key, _)| key.clone()));
    }
    Ok(List::new(&types::STRING_LIST, keys))
}

fn values(dict: Dict) -> Vec<Value> {
    dict.entries().iter().map(|(_, value)| value.clone()).collect()
}

fn pick(dict: Dict, keys: Rest<&Str>) -> Map {
    let found = keys.iter().filter_map(|&key| Some((key, dict.get(&key.into())?)));
    Map::from_entries(&types::DICT, found)
}

fn omit(dict: Dict, keys: Rest<&Str>) -> Dict {
    let copy = Map::from_entries(&types::DICT, dict.entries().iter().cloned());
    keys.iter().copied().fold(Dict(copy), unset)
}

fn dig(arguments: &[Value]) -> Result<Value> {
    let (keys, fallback, mut found) = match arguments {
        [keys @ .., fallback, dict] if !keys.is_empty() => (keys, fallback, dict.clone()),
        _ => return Err(Error::new("takes at least one key, a default and a dict")),
    };
    if !keys.iter().all(|key| matches!(key, Value::Str(_))) {
        return Err(Error::new("a key is not a string"));
    }
    for key in keys {
        let next = match &found {
            Value::Map(dict) if *dict.ty() == types::DICT => dict.get(key),
            other => return Err(Error::new(format!("cannot dig into {}", other.type_name()))),
        };
        let Some(next) = next else { return Ok(fallback.clone()) };
        found = next;
    }
    Ok(found)
}

fn merge_all(into: Dict, sources: &[Dict], clash: Clash) -> Result<Map> {
    sources.iter().try_fold(into.0, |into, from| merge(&into, from, clash))
}
