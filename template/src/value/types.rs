//! Static descriptions of Go types.
//!
//! Declare each type once, as a `static`: two types are the same if their addresses are.
//!
//! ```
//! use liveconf_template::value::Field;
//! use liveconf_template::{Struct, Type, Value, method, types};
//!
//! static NODE: Type = Type::structure("dependency.Node", &[
//!     Field::new("Name", &types::STRING),
//!     Field::new("Port", &types::INT).json("port").omit_empty(),
//! ])
//! .methods(&[method!("Listens", |node: &Struct| node.get("Port").is_some_and(Value::is_true))]);
//! static NODE_POINTER: Type = Type::pointer("*dependency.Node", &NODE);
//! static NODES: Type = Type::list("[]*dependency.Node", &NODE_POINTER);
//!
//! let node = Struct::new(&NODE_POINTER, vec!["n1".into(), Value::int(80)]);
//! assert_eq!(Value::from(node).type_name(), "*dependency.Node");
//! ```

use std::fmt;

use super::{List, Map, Str, Struct, Value};
use crate::call::Method;

/// A Go type.
pub struct Type {
    name: &'static str,
    kind: Kind,
    methods: &'static [Method],
    string: Option<Stringer>,
    action_text: Option<Stringer>,
    marshal: Option<fn(&Value) -> Value>,
}

/// Appends what a value's `String` method returns.
pub type Stringer = fn(&Value, &mut Vec<u8>);

/// What a type is made of.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// `interface {}`.
    Any,
    /// `bool`.
    Bool,
    /// A signed integer, with the name of its kind: `int64` for `time.Duration`.
    Int(&'static str),
    /// An unsigned integer, with the name of its kind.
    Uint(&'static str),
    /// `float64`.
    Float,
    /// `complex128`.
    Complex,
    /// A string.
    String,
    /// A slice, with the type of its items.
    List(&'static Type),
    /// A map, with the types of its keys and values.
    Map(&'static Type, &'static Type),
    /// A struct. That of a host object has no fields.
    Struct(&'static [Field]),
    /// A pointer to a struct.
    Pointer(&'static Type),
    /// A channel.
    Chan,
}

impl Kind {
    /// The name that Go's `reflect` gives it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Any => "interface",
            Self::Bool => "bool",
            Self::Int(name) | Self::Uint(name) => name,
            Self::Float => "float64",
            Self::Complex => "complex128",
            Self::String => "string",
            Self::List(_) => "slice",
            Self::Map(..) => "map",
            Self::Struct(_) => "struct",
            Self::Pointer(_) => "ptr",
            Self::Chan => "chan",
        }
    }
}

/// A field of a struct.
#[derive(Debug)]
pub struct Field {
    /// The name in templates.
    pub name: &'static str,
    /// The declared type.
    pub ty: &'static Type,
    /// The name in JSON, if it appears there.
    pub json: Option<&'static str>,
    /// Whether JSON leaves it out when it is empty.
    pub omit_empty: bool,
}

impl Field {
    /// A field that has the same name in JSON.
    pub const fn new(name: &'static str, ty: &'static Type) -> Self {
        Self { name, ty, json: Some(name), omit_empty: false }
    }

    /// Gives it another name in JSON.
    pub const fn json(self, name: &'static str) -> Self {
        Self { json: Some(name), ..self }
    }

    /// Leaves it out of JSON.
    pub const fn without_json(self) -> Self {
        Self { json: None, ..self }
    }

    /// Leaves it out of JSON when it is empty.
    pub const fn omit_empty(self) -> Self {
        Self { omit_empty: true, ..self }
    }
}

impl Type {
    /// A type with the `name` that `%T` prints.
    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, methods: &[], string: None, action_text: None, marshal: None }
    }

    /// A slice type.
    pub const fn list(name: &'static str, item: &'static Type) -> Self {
        Self::new(name, Kind::List(item))
    }

    /// A map type.
    pub const fn map(name: &'static str, key: &'static Type, value: &'static Type) -> Self {
        Self::new(name, Kind::Map(key, value))
    }

    /// A struct type, with its fields in order.
    pub const fn structure(name: &'static str, fields: &'static [Field]) -> Self {
        Self::new(name, Kind::Struct(fields))
    }

    /// A pointer type. It has the fields, methods and hooks of its `target` too.
    pub const fn pointer(name: &'static str, target: &'static Type) -> Self {
        Self::new(name, Kind::Pointer(target))
    }

    /// Gives it methods, made with [`method!`](crate::method).
    pub const fn methods(self, methods: &'static [Method]) -> Self {
        Self { methods, ..self }
    }

    /// Gives it a `String` method, which templates can call and printing prefers.
    pub const fn string(self, string: Stringer) -> Self {
        Self { string: Some(string), ..self }
    }

    /// Gives an integer type a text that an action prints but `fmt` does not, as a `String` method
    /// with a pointer receiver does.
    pub const fn action_text(self, write: Stringer) -> Self {
        Self { action_text: Some(write), ..self }
    }

    /// Has JSON write what `marshal` returns in place of the value, as `MarshalJSON` does.
    pub const fn marshal(self, marshal: fn(&Value) -> Value) -> Self {
        Self { marshal: Some(marshal), ..self }
    }

    /// What `%T` prints.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it is made of.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether it is a pointer.
    #[inline]
    pub fn is_pointer(&self) -> bool {
        matches!(self.kind, Kind::Pointer(_))
    }

    /// The type that it points to, or itself if it is no pointer.
    #[inline]
    pub fn target(&self) -> &Self {
        if let Kind::Pointer(target) = self.kind { target } else { self }
    }

    /// The type of a list's items or a map's values; otherwise [`ANY`].
    pub fn element(&self) -> &'static Self {
        if let Kind::List(element) | Kind::Map(_, element) = self.kind { element } else { &ANY }
    }

    /// The type of a map's keys; otherwise [`ANY`].
    pub fn key(&self) -> &'static Self {
        if let Kind::Map(key, _) = self.kind { key } else { &ANY }
    }

    /// The fields of a struct, or of the one pointed to.
    pub fn fields(&self) -> &'static [Field] {
        if let Kind::Struct(fields) = self.target().kind { fields } else { &[] }
    }

    /// The hook set by [`string`](Self::string). It must not be given a nil pointer.
    #[inline]
    pub fn stringer(&self) -> Option<Stringer> {
        self.string.or(self.target().string)
    }

    #[inline]
    pub(crate) fn action_writer(&self) -> Option<Stringer> {
        self.action_text
    }

    /// The hook set by [`marshal`](Self::marshal). It must not be given a nil pointer.
    pub fn marshaler(&self) -> Option<fn(&Value) -> Value> {
        self.marshal.or(self.target().marshal)
    }

    pub(crate) fn all_methods(&self) -> impl Iterator<Item = &'static Method> {
        let inherited = if self.is_pointer() { self.target().methods } else { &[] };
        self.methods.iter().chain(inherited).chain(self.stringer().map(|_| Method::string()))
    }

    /// The zero value. That of a host object's type is an empty struct.
    pub fn zero(&'static self) -> Value {
        match self.kind {
            Kind::Any | Kind::Chan => Value::Nil,
            Kind::Bool => Value::Bool(false),
            Kind::Int(_) => Value::Int(0, self),
            Kind::Uint(_) => Value::Uint(0, self),
            Kind::Float => Value::Float(0.0),
            Kind::Complex => Value::Complex(0.0, 0.0),
            Kind::String if *self == STRING => Value::Str(Str::EMPTY),
            Kind::String => Value::named_str(self, ""),
            Kind::List(_) => List::nil(self).into(),
            Kind::Map(..) => Map::nil(self).into(),
            Kind::Pointer(_) => Struct::nil(self).into(),
            Kind::Struct(fields) => {
                Struct::new(self, fields.iter().map(|field| field.ty.zero()).collect()).into()
            }
        }
    }

    /// Whether Go can assign a value of type `other` to this one.
    #[inline]
    pub fn accepts(&self, other: &Self) -> bool {
        let unnamed = |ty: &Self| ty.name.starts_with("[]") || ty.name.starts_with("map[");
        self == other
            || match (self.kind, other.kind) {
                (Kind::Any, _) => true,
                (Kind::List(_), Kind::List(_)) | (Kind::Map(..), Kind::Map(..)) => {
                    let alike = self.key() == other.key() && self.element() == other.element();
                    alike && (unnamed(self) || unnamed(other))
                }
                _ => false,
            }
    }
}

impl PartialEq for Type {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Type {}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

macro_rules! predeclared {
    ($($constant:ident $name:literal $kind:expr;)*) => {$(
        #[doc = concat!("`", $name, "`")]
        pub static $constant: Type = Type::new($name, $kind);
    )*};
}

predeclared! {
    ANY "interface {}" Kind::Any;
    BOOL "bool" Kind::Bool;
    INT "int" Kind::Int("int");
    INT32 "int32" Kind::Int("int32");
    INT64 "int64" Kind::Int("int64");
    UINT "uint" Kind::Uint("uint");
    UINT8 "uint8" Kind::Uint("uint8");
    UINT32 "uint32" Kind::Uint("uint32");
    UINT64 "uint64" Kind::Uint("uint64");
    FLOAT64 "float64" Kind::Float;
    COMPLEX128 "complex128" Kind::Complex;
    STRING "string" Kind::String;
    INT64_CHAN "<-chan int64" Kind::Chan;
    ANY_LIST "[]interface {}" Kind::List(&ANY);
    BYTE_LIST "[]uint8" Kind::List(&UINT8);
    INT_LIST "[]int" Kind::List(&INT);
    STRING_LIST "[]string" Kind::List(&STRING);
    DICT "map[string]interface {}" Kind::Map(&STRING, &ANY);
    STRING_MAP "map[string]string" Kind::Map(&STRING, &STRING);
    ANY_MAP "map[interface {}]interface {}" Kind::Map(&ANY, &ANY);
}

/// `json.Number`: a number kept as its digits. JSON writes it without quotes.
pub static JSON_NUMBER: Type = Type::new("json.Number", Kind::String)
    .string(|number, out| out.extend_from_slice(digits(number).as_bytes()))
    .methods(&[
        crate::method!("Int64", |number: &Value| parse_number::<i64>(number)),
        crate::method!("Float64", |number: &Value| parse_number::<f64>(number)),
    ]);

fn digits(number: &Value) -> &str {
    number.as_str().and_then(|text| str::from_utf8(text).ok()).unwrap_or_default()
}

fn parse_number<T: std::str::FromStr>(number: &Value) -> crate::Result<T> {
    let digits = digits(number);
    digits.parse().map_err(|_| crate::Error::new("the number does not fit").with_detail(digits))
}
