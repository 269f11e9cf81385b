//! Small versions of the types that data functions return, and functions that return them.

use liveconf_template::types::{INT, JSON_NUMBER, STRING, STRING_LIST, STRING_MAP};
use liveconf_template::value::Field;
use liveconf_template::{Functions, List, Map, Struct, Type, Value};

static PAIR: Type = Type::structure(
    "dependency.KeyPair",
    &[Field::new("Path", &STRING), Field::new("Key", &STRING), Field::new("Value", &STRING)],
);
static PAIR_POINTER: Type = Type::pointer("*dependency.KeyPair", &PAIR);
static PAIRS: Type = Type::list("[]*dependency.KeyPair", &PAIR_POINTER);

static SERVICE: Type = Type::structure(
    "dependency.HealthService",
    &[
        Field::new("ID", &STRING).json("id"),
        Field::new("ServiceMeta", &STRING_MAP).omit_empty(),
        Field::new("Tags", &STRING_LIST).without_json(),
        Field::new("Port", &INT),
    ],
);
static SERVICE_POINTER: Type = Type::pointer("*dependency.HealthService", &SERVICE);
static SERVICES: Type = Type::list("[]*dependency.HealthService", &SERVICE_POINTER);

static MASKED: Type = Type::structure("test.Masked", &[]).marshal(|_| "***".into());

pub fn functions() -> Functions {
    let mut functions = Functions::standard();
    functions.add("tree", tree);
    functions.add("service", |_: &[u8]| services());
    functions.add("number", |digits: &[u8]| Value::named_str(&JSON_NUMBER, digits));
    functions.add("masked", || MASKED.zero());
    functions.add("nilPair", || PAIR_POINTER.zero());
    functions
}

fn tree(prefix: &[u8]) -> List {
    let pairs: &[_] = match prefix {
        b"app" => &[("db/host", "h"), ("db/port", "5432"), ("name", "shop")],
        _ => &[("a", "1"), ("a/b", "2")],
    };
    let pair = |&(key, value): &(&str, &str)| {
        let path = [prefix, b"/", key.as_bytes()].concat();
        Struct::new(&PAIR_POINTER, vec![path.into(), key.into(), value.into()]).into()
    };
    List::new(&PAIRS, pairs.iter().map(pair).collect())
}

fn services() -> List {
    let service = |id: &str, meta: Map, tags: &[&str], port| {
        let tags = List::strings(tags.iter().copied());
        Struct::new(&SERVICE_POINTER, vec![id.into(), meta.into(), tags.into(), Value::int(port)])
    };
    let meta = Map::from_entries(&STRING_MAP, [("shard", "7"), ("zone", "eu.1")]);
    let first = service("w1", meta, &["edge", "prod"], 443);
    let second = service("w2", Map::nil(&STRING_MAP), &["prod"], 80);
    List::new(&SERVICES, vec![first.into(), second.into()])
}
