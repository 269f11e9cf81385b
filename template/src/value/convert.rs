//! Which Go type a Rust value becomes.

use std::borrow::Cow;

use super::{List, Map, Str, Struct, Value, types};

macro_rules! conversions {
    ($($source:ty => |$it:pat_param| $value:expr;)*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from($it: $source) -> Self {
                $value
            }
        }
    )*};
}

conversions! {
    bool => |truth| Self::Bool(truth);
    isize => |number| Self::int(number as i64);
    usize => |number| Self::int(number as i64);
    i32 => |number| Self::Int(number.into(), &types::INT32);
    i64 => |number| Self::Int(number, &types::INT64);
    u8 => |number| Self::Uint(number.into(), &types::UINT8);
    u32 => |number| Self::Uint(number.into(), &types::UINT32);
    u64 => |number| Self::Uint(number, &types::UINT64);
    f64 => |number| Self::Float(number);
    Str => |text| Self::Str(text);
    &Str => |text| Self::Str(text.clone());
    &str => |text| Self::Str(text.into());
    String => |text| Self::Str(text.into());
    &[u8] => |text| Self::Str(text.into());
    Vec<u8> => |text| Self::Str(text.into());
    Cow<'_, [u8]> => |text| Self::Str(text.into());
    Cow<'_, str> => |text| Self::Str(text.into());
    List => |list| Self::List(list);
    Map => |map| Self::Map(map);
    Struct => |record| Self::Struct(record);
    &Value => |value| value.clone();
    Vec<Value> => |items| Self::List(List::new(&types::ANY_LIST, items));
    Vec<Str> => |items| Self::List(List::strings(items));
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}
