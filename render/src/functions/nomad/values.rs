//! A variable as templates see it: a map of items, each of which leads back to the whole.

use std::collections::BTreeMap;
use std::rc::Rc;

use liveconf_core::Resource;
use liveconf_template::time::{TIME, Time};
use liveconf_template::types::{DICT, STRING, UINT64};
use liveconf_template::value::Object;
use liveconf_template::{Kind, List, Map, Result, Str, Struct, Type, Value, method};
use serde::Deserialize;

use crate::functions::decode::{Text, field, fields, recast, record_of, spec, text};

pub static ITEMS: Type = Type::map("dependency.NomadVarItems", &STRING, &ITEM).methods(&[
    method!("Keys", |items: &Map| List::strings(pairs(items).into_iter().map(|(key, _)| key))),
    method!("Values", |items: &Map| List::strings(pairs(items).into_iter().map(|(_, it)| it))),
    method!("Tuples", tuples),
    method!("ItemsMap", |items: &Map| match items.is_empty() {
        true => Map::nil(&DICT),
        false => Map::from_entries(&DICT, pairs(items)),
    }),
    method!("Metadata", |items: &Map| metadata(&any_item(items))),
    method!("Parent", |items: &Map| parent(&any_item(items))),
]);

static ITEM: Type =
    Type::structure("dependency.NomadVarItem", &fields! { Key: STRING, Value: STRING })
        .string(|item, out| out.extend_from_slice(text(item, "Value")))
        .marshal(|item| field(item, "Value"))
        .methods(&[method!("Metadata", metadata), method!("Parent", parent)]);

static TUPLES: Type = Type::list("[]struct { K string; V string }", &TUPLE);
static TUPLE: Type =
    Type::structure("struct { K string; V string }", &fields! { K: STRING, V: STRING });

pub static METADATA_LIST: Type = Type::list("[]*dependency.NomadVarMeta", &METADATA);
pub static METADATA: Type = Type::pointer("*dependency.NomadVarMeta", &METADATA_TARGET);
static METADATA_TARGET: Type = Type::structure(
    "dependency.NomadVarMeta",
    &fields! {
        Namespace: STRING, Path: STRING, CreateIndex: UINT64, ModifyIndex: UINT64,
        CreateTime: NANO_TIME, ModifyTime: NANO_TIME,
    },
)
.string(|metadata, out| out.extend_from_slice(text(metadata, "Path")));

static VARIABLE: Type = Type::pointer("*dependency.NomadVariable", &VARIABLE_TARGET);
static VARIABLE_TARGET: Type = Type::structure(
    "dependency.NomadVariable",
    &fields! {
        Namespace: STRING, Path: STRING, CreateIndex: UINT64, ModifyIndex: UINT64,
        CreateTime: NANO_TIME, ModifyTime: NANO_TIME, Items: ITEMS,
    },
)
.methods(&[method!("Metadata", |variable: &Value| recast(&METADATA, variable, &[]))]);

static NANO_TIME: Type = Type::new("dependency.nanoTime", Kind::Int("int64"))
    .string(|nanoseconds, out| {
        TIME.stringer().iter().for_each(|write| write(&time(nanoseconds), out))
    })
    .methods(&[method!("Time", time)]);

static ORIGIN: Type = Type::structure("api.Variable", &[]);

/// What an item came from. It holds no items, which would make a cycle.
#[derive(Clone)]
struct Origin {
    metadata: Value,
    pairs: Rc<[(Str, Str)]>,
}

impl Object for Origin {
    fn ty(&self) -> &'static Type {
        &ORIGIN
    }
}

impl Origin {
    fn of(item: &Value) -> Option<&Self> {
        let Value::Struct(item) = item else { return None };
        item.hidden()?.as_object()
    }

    fn items(&self) -> Value {
        let origin = Value::object(self.clone());
        let entries = self.pairs.iter().map(|(key, value)| {
            let fields = vec![key.clone().into(), value.clone().into()];
            (key.clone(), Struct::with_hidden(&ITEM, fields, origin.clone()))
        });
        Map::from_entries(&ITEMS, entries).frozen().into()
    }
}

/// The result of `nomadVar`.
pub fn items(variable: &Resource) -> Result<Value> {
    #[derive(Deserialize)]
    struct Spec {
        #[serde(rename = "Items")]
        items: Option<BTreeMap<String, Text>>,
    }
    let pairs = spec::<Spec>(variable)?.items.unwrap_or_default().into_iter();
    let pairs = pairs.map(|(key, Text(value))| (key.into(), value)).collect();
    Ok(Origin { metadata: record_of(&METADATA, variable)?, pairs }.items())
}

/// In the order of the keys.
fn pairs(items: &Map) -> Vec<(Str, Str)> {
    let string = |value: &Value| value.as_str().cloned().unwrap_or_default();
    items.entries().iter().map(|(key, item)| (string(key), string(&field(item, "Value")))).collect()
}

fn tuples(items: &Map) -> List {
    let tuple =
        |(key, value): (Str, Str)| Struct::new(&TUPLE, vec![key.into(), value.into()]).into();
    List::new(&TUPLES, pairs(items).into_iter().map(tuple).collect())
}

fn any_item(items: &Map) -> Value {
    items.entries().first().map(|(_, item)| item.clone()).unwrap_or_default()
}

fn metadata(item: &Value) -> Value {
    Origin::of(item).map_or_else(|| METADATA.zero(), |origin| origin.metadata.clone())
}

fn parent(item: &Value) -> Value {
    let Some(origin) = Origin::of(item) else { return VARIABLE.zero() };
    recast(&VARIABLE, &origin.metadata, &[("Items", origin.items())])
}

fn time(nanoseconds: &Value) -> Value {
    Time::from_unix(0, if let Value::Int(count, _) = nanoseconds { *count } else { 0 }).into()
}
