//! A value of every kind, and a function for each rule of argument conversion. The answers in
//! `answers/` are Go's for the same data and functions.

use std::io::Write;

use liveconf_template::call::Strings;
use liveconf_template::value::Field;
use liveconf_template::{
    Error, Functions, Kind, List, Map, Result, Struct, Type, Value, method, types,
};

static INNER: Type =
    Type::structure("main.Inner", &[Field::new("A", &types::INT), Field::new("B", &types::STRING)]);
static TAGS: Type = Type::list("main.Tags", &types::STRING);
static RECORD: Type = Type::structure(
    "main.Rec",
    &[
        Field::new("Name", &types::STRING),
        Field::new("Port", &types::INT),
        Field::new("Tags", &TAGS),
        Field::new("Meta", &types::STRING_MAP),
        Field::new("In", &INNER),
        Field::new("Next", &RECORD_POINTER),
        Field::new("Any", &types::ANY),
    ],
)
.methods(&[
    method!("Add", |_: &Struct, a: isize, b: isize| a.wrapping_add(b).wrapping_add(80)),
    method!("Self", |record: &Struct| Struct::new(&RECORD, record.values().to_vec())),
]);
static RECORD_POINTER: Type = Type::pointer("*main.Rec", &RECORD);
static LEVEL: Type = Type::new("main.Level", Kind::Int("int64"))
    .string(|level, out| write!(out, "L{}", level.as_integer().unwrap()).unwrap());
static BY_NUMBER: Type = Type::map("map[int]string", &types::INT, &types::STRING);

fn record(ty: &'static Type) -> Value {
    let values = vec![
        "web".into(),
        Value::int(80),
        List::new(&TAGS, vec!["a".into(), "b".into()]).into(),
        Map::from_entries(&types::STRING_MAP, [("k", "v")]).into(),
        Struct::new(&INNER, vec![Value::int(1), "x".into()]).into(),
        RECORD_POINTER.zero(),
        Value::Nil,
    ];
    Struct::new(ty, values).into()
}

fn dict<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Map::from_entries(&types::DICT, entries).into()
}

pub fn data() -> Value {
    let mixed =
        vec![Value::int(1), "two".into(), 2.5.into(), Value::Nil, vec![Value::Bool(true)].into()];
    dict([
        ("n", Value::Nil),
        ("t", true.into()),
        ("i", Value::int(42)),
        ("z", Value::int(0)),
        ("neg", (-7_i64).into()),
        ("u", u64::MAX.into()),
        ("u3", 3_u64.into()),
        ("b", 200_u8.into()),
        ("r", 9731_i32.into()),
        ("f", 1234.5678.into()),
        ("c", Value::Complex(1.5, -2.0)),
        ("s", b"h\xc3\xa9llo \"w\"\xff\n"[..].into()),
        ("e", "".into()),
        ("num", Value::named_str(&types::JSON_NUMBER, "12")),
        ("lv", Value::Int(3, &LEVEL)),
        ("l", mixed.into()),
        ("ls", List::strings(["x", "y z"]).into()),
        ("nl", types::STRING_LIST.zero()),
        ("by", List::new(&types::BYTE_LIST, b"hi\0".map(Value::from).into()).into()),
        ("m", dict([("a", Value::int(1)), ("n", Value::Nil), ("m", dict([("x", "y".into())]))])),
        ("ms", Map::from_entries(&types::STRING_MAP, [("a", "b")]).into()),
        ("nm", types::STRING_MAP.zero()),
        ("mi", Map::from_entries(&BY_NUMBER, [(10_isize, "t"), (9, "n"), (-1, "m")]).into()),
        (
            "ma",
            Map::from_entries(&types::ANY_MAP, [("a", Value::int(1)), ("b", Value::Nil)]).into(),
        ),
        ("rec", record(&RECORD)),
        ("p", record(&RECORD_POINTER)),
        ("np", RECORD_POINTER.zero()),
    ])
}

pub fn functions() -> Functions {
    let mut functions = Functions::new();
    functions.add("str", |text: &[u8]| [b"<", text, b">"].concat());
    functions.add("int", |number: isize| number.wrapping_add(1));
    functions.add("float", |number: f64| number / 2.0);
    functions.add("list", |items: &[Value]| items.to_vec());
    functions.add("strs", |strings: Strings| strings.len());
    functions.add("fail", || Result::<isize>::Err(Error::new("failed").with_detail("hunter2")));
    functions
}
