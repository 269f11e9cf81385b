//! The messages that have a JSON form of their own.

use prost_reflect::{EnumDescriptor, MessageDescriptor};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WellKnown {
    Any,
    Duration,
    FieldMask,
    ListValue,
    Struct,
    Timestamp,
    Value,
    Wrapper,
}

impl WellKnown {
    pub fn of(message: &MessageDescriptor) -> Option<Self> {
        Some(match message.full_name().strip_prefix("google.protobuf.")? {
            "Any" => Self::Any,
            "Duration" => Self::Duration,
            "FieldMask" => Self::FieldMask,
            "ListValue" => Self::ListValue,
            "Struct" => Self::Struct,
            "Timestamp" => Self::Timestamp,
            "Value" => Self::Value,
            "BoolValue" | "BytesValue" | "DoubleValue" | "FloatValue" | "Int32Value"
            | "Int64Value" | "StringValue" | "UInt32Value" | "UInt64Value" => Self::Wrapper,
            _ => return None,
        })
    }
}

/// The field numbers of `google.protobuf.Value`.
pub(crate) mod value_field {
    pub const NULL: u32 = 1;
    pub const NUMBER: u32 = 2;
    pub const STRING: u32 = 3;
    pub const BOOL: u32 = 4;
    pub const STRUCT: u32 = 5;
    pub const LIST: u32 = 6;
}

pub(crate) fn is_null_value(enumeration: &EnumDescriptor) -> bool {
    enumeration.full_name() == "google.protobuf.NullValue"
}

/// The message that the type URL of an `Any` names.
pub(crate) fn packed_type(
    any: &MessageDescriptor,
    url: &str,
) -> Result<MessageDescriptor, &'static str> {
    url.rsplit_once('/')
        .and_then(|(_, name)| any.parent_pool().get_message_by_name(name))
        .ok_or("there is no descriptor for this type")
}
