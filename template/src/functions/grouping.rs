//! Arranges the results of data functions in maps.
//!
//! The types of those results are declared by the program that embeds the engine, so they are
//! recognised by their Go names and read by field name.

use std::collections::BTreeMap;

use super::budget::Budget;
use super::{parse, text};
use crate::call::Dict;
use crate::format::runes;
use crate::{Context, Error, Functions, List, Map, Result, Str, Struct, Type, Value, types};

const PAIRS: &str = "[]*dependency.KeyPair";
const SERVICES: &str = "[]*dependency.HealthService";
const WITH_PORTS: &[&str] = &[SERVICES, "[]*dependency.NomadService"];
const WITH_TAGS: &[&str] = &[
    SERVICES,
    "[]*dependency.NomadService",
    "[]*dependency.CatalogSnippet",
    "[]*dependency.NomadServicesSnippet",
];

// These two name the embedder's types for `%T` and for the zero value of a missing key.
static PAIR: Type = Type::pointer("*dependency.KeyPair", &OPAQUE);
static SERVICE_LIST: Type = Type::list(SERVICES, &types::ANY);
static OPAQUE: Type = Type::structure("struct {}", &[]);

static PAIR_MAP: Type = Type::map("map[string]*dependency.KeyPair", &types::STRING, &PAIR);
static BY_KEY: Type =
    Type::map("map[string]map[string]*dependency.KeyPair", &types::STRING, &PAIR_MAP);
static BY_META: Type =
    Type::map("map[string][]*dependency.HealthService", &types::STRING, &SERVICE_LIST);
static BY_PORT: Type = Type::map("map[int][]interface {}", &types::INT, &types::ANY_LIST);
static BY_TAG: Type = Type::map("map[string][]interface {}", &types::STRING, &types::ANY_LIST);

pub(super) fn register(functions: &mut Functions) {
    functions.add("byKey", by_key);
    functions.add("byMeta", by_meta);
    functions.add("byPort", by_port);
    functions.add("byTag", by_tag);
    functions.add("explode", |context: &mut Context, pairs: &Value| {
        let pairs = records(pairs, &[PAIRS])?;
        explode(context, pairs.map(|pair| (field(pair, "Key"), field(pair, "Value"))))
    });
    functions.add("explodeMap", |context: &mut Context, map: Dict| {
        explode(context, map.entries().iter().cloned())
    });
}

/// The structs in a list of one of the `accepted` types. Nil has none.
fn records<'v>(
    list: &'v Value,
    accepted: &[&str],
) -> Result<impl Iterator<Item = &'v Struct> + use<'v>> {
    let items = match list {
        Value::Nil => &[],
        Value::List(items) if accepted.contains(&list.type_name()) => &items[..],
        _ => {
            let (expected, given) = (accepted.join(" or "), list.type_name());
            return Err(Error::new(format!("expected {expected}, but was given {given}")));
        }
    };
    Ok(items
        .iter()
        .filter_map(|item| if let Value::Struct(record) = item { Some(record) } else { None }))
}

fn field(record: &Struct, name: &str) -> Value {
    record.get(name).cloned().unwrap_or_default()
}

fn text_of(value: &Value) -> &[u8] {
    value.as_str().map_or(&[], |text| text)
}

/// A map of type `ty` from each key to a list of its members, in their order.
fn group<'v, K: Ord + Into<Value>>(
    ty: &'static Type,
    list_type: &'static Type,
    members: impl IntoIterator<Item = (K, &'v Struct)>,
) -> Map {
    let mut groups = BTreeMap::<K, Vec<Value>>::new();
    for (key, member) in members {
        groups.entry(key).or_default().push(member.clone().into());
    }
    Map::from_entries(ty, groups.into_iter().map(|(key, group)| (key, List::new(list_type, group))))
}

fn by_tag(services: &Value) -> Result<Map> {
    let tagged = records(services, WITH_TAGS)?.flat_map(|service| {
        let tags = if let Some(Value::List(tags)) = service.get("Tags") { &tags[..] } else { &[] };
        tags.iter().map(move |tag| (text_of(tag), service))
    });
    Ok(group(&BY_TAG, &types::ANY_LIST, tagged))
}

fn by_port(services: &Value) -> Result<Map> {
    let ports = records(services, WITH_PORTS)?.filter_map(|service| match service.get("Port")? {
        Value::Int(port, _) => Some((*port as isize, service)),
        _ => None,
    });
    Ok(group(&BY_PORT, &types::ANY_LIST, ports))
}

fn by_meta(context: &mut Context, names: &[u8], services: &Value) -> Result<Map> {
    let budget = Budget::new(context.limits());
    let mut labelled = Vec::new();
    for service in records(services, &[SERVICES])? {
        let mut label = Vec::new();
        for name in text::pieces(names, b",", usize::MAX) {
            let part = meta_label(service, name)?;
            let is_kept = |rune: char| rune.is_ascii_alphanumeric() || rune == '-';
            label.extend(
                runes(&part).map(|(rune, _)| if is_kept(rune) { rune as u8 } else { b'_' }),
            );
            label.push(b'_');
            budget.limits.check_bytes(label.len())?;
        }
        label.pop();
        labelled.push((Str::from(label), service));
        budget.check()?;
    }
    Ok(group(&BY_META, services.ty(), labelled))
}

fn meta_label(service: &Struct, name: &[u8]) -> Result<Vec<u8>> {
    let numeric = name.strip_suffix(b"|int");
    let value = match service.get("ServiceMeta") {
        Some(Value::Map(meta)) => meta.get_str(numeric.unwrap_or(name)).unwrap_or_default(),
        _ => Value::Nil,
    };
    Ok(match text_of(&value) {
        digits if numeric.is_some() => format!("{:05}", parse::int(digits)?).into(),
        [] => [b"_no_", name, b"_"].concat(),
        text => text.into(),
    })
}

fn by_key(pairs: &Value) -> Result<Map> {
    let mut folders = BTreeMap::<&[u8], Map>::new();
    for pair in records(pairs, &[PAIRS])? {
        let key = pair.get("Key").map_or(&[][..], text_of);
        let Some((folder, rest @ [_, ..])) = text::cut(key, b"/") else { continue };
        let fields = pair.ty().fields().iter().zip(pair.values());
        let values = fields
            .map(|(field, value)| if field.name == "Key" { rest.into() } else { value.clone() });
        let shortened = Struct::new(pair.ty(), values.collect());
        folders.entry(folder).or_insert_with(|| Map::new(&PAIR_MAP)).insert(rest, shortened)?;
    }
    Ok(Map::from_entries(&BY_KEY, folders))
}

/// Nested maps from paths. A path that ends in `/` makes its folders and nothing more.
fn explode(context: &Context, entries: impl Iterator<Item = (Value, Value)>) -> Result<Map> {
    let (root, budget) = (Map::new(&types::DICT), Budget::new(context.limits()));
    for (path, value) in entries {
        let (mut folder, mut rest) = (root.clone(), text_of(&path));
        while let Some((name, below)) = text::cut(rest, b"/") {
            budget.check()?;
            rest = below;
            folder = match folder.get_str(name) {
                Some(Value::Map(inner)) if *inner.ty() == types::DICT => inner,
                Some(_) => {
                    let error = Error::new("a key is both a value and a folder");
                    return Err(error.quoting(text_of(&path)));
                }
                None => {
                    let inner = Map::new(&types::DICT);
                    folder.insert(name, inner.clone()).map(|()| inner)?
                }
            };
        }
        if !rest.is_empty() {
            folder.insert(rest, value)?;
        }
    }
    Ok(root)
}
