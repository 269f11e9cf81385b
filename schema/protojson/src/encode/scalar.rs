//! Reads JSON values as protobuf scalars.

use std::borrow::Cow;

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use prost_reflect::{EnumDescriptor, Kind};

use super::node::Node;
use crate::well_known::is_null_value;

pub(super) type Cause = Cow<'static, str>;

/// A value in its wire form.
pub(super) enum Scalar<'a> {
    Varint(u64),
    Fixed32(u32),
    Fixed64(u64),
    Bytes(Cow<'a, [u8]>),
}

impl<'a> Scalar<'a> {
    pub fn read(node: &'a Node, kind: &Kind) -> Result<Self, Cause> {
        let zigzag = |n: i64| ((n << 1) ^ (n >> 63)) as u64;
        Ok(match kind {
            Kind::String => Self::Bytes(node.text()?.as_bytes().into()),
            Kind::Bytes => Self::Bytes(base64(node.text()?)?.into()),
            Kind::Bool => match node {
                Node::Bool(value) => Self::Varint((*value).into()),
                _ => return Err("expected true or false".into()),
            },
            Kind::Int32 => Self::Varint(integer::<i32>(node)? as u64),
            Kind::Int64 => Self::Varint(integer::<i64>(node)? as u64),
            Kind::Uint32 => Self::Varint(integer::<u32>(node)?.into()),
            Kind::Uint64 => Self::Varint(integer(node)?),
            Kind::Sint32 => Self::Varint(zigzag(integer::<i32>(node)?.into())),
            Kind::Sint64 => Self::Varint(zigzag(integer(node)?)),
            Kind::Fixed32 => Self::Fixed32(integer(node)?),
            Kind::Fixed64 => Self::Fixed64(integer(node)?),
            Kind::Sfixed32 => Self::Fixed32(integer::<i32>(node)? as u32),
            Kind::Sfixed64 => Self::Fixed64(integer::<i64>(node)? as u64),
            Kind::Double => Self::Fixed64(float(node)?.to_bits()),
            Kind::Float => match float(node)? {
                wide if wide.is_finite() && (wide as f32).is_infinite() => {
                    return Err("the number is out of range for a float".into());
                }
                wide => Self::Fixed32((wide as f32).to_bits()),
            },
            Kind::Enum(enumeration) => Self::Varint(enum_number(node, enumeration)? as u64),
            Kind::Message(_) => return Err("a message cannot stand here".into()),
        })
    }

    pub fn is_default(&self) -> bool {
        match self {
            Self::Varint(bits) | Self::Fixed64(bits) => *bits == 0,
            Self::Fixed32(bits) => *bits == 0,
            Self::Bytes(bytes) => bytes.is_empty(),
        }
    }
}

fn integer<T: TryFrom<i128>>(node: &Node) -> Result<T, Cause> {
    // From 2^53 on, a float may have been rounded when it was read.
    let whole = |n: f64| (n.fract() == 0.0 && n.abs() < 2f64.powi(53)).then_some(n as i128);
    let wide = match node {
        Node::Integer(n) => Some(*n),
        Node::Float(n) => whole(*n),
        Node::Text(text) => text.parse().ok().or_else(|| whole(text.parse().ok()?)),
        _ => None,
    };
    T::try_from(wide.ok_or("expected an integer")?).map_err(|_| {
        format!("the integer is out of range for {}", std::any::type_name::<T>()).into()
    })
}

fn float(node: &Node) -> Result<f64, &'static str> {
    let number = match node {
        Node::Integer(n) => Some(*n as f64),
        Node::Float(n) => Some(*n),
        Node::Text(text) => match &**text {
            "NaN" => Some(f64::NAN),
            "Infinity" => Some(f64::INFINITY),
            "-Infinity" => Some(f64::NEG_INFINITY),
            text => text.parse().ok().filter(|n: &f64| n.is_finite()),
        },
        _ => None,
    };
    number.ok_or("expected a number")
}

fn enum_number(node: &Node, enumeration: &EnumDescriptor) -> Result<i32, Cause> {
    let number = match node {
        Node::Null if is_null_value(enumeration) => Some(0),
        Node::Text(name) => enumeration.get_value_by_name(name).map(|value| value.number()),
        _ => integer(node).ok(),
    };
    number.ok_or_else(|| {
        let names: Vec<_> = enumeration.values().map(|value| value.name().to_owned()).collect();
        format!("expected one of {}", names.join(", ")).into()
    })
}

fn base64(text: &str) -> Result<Vec<u8>, &'static str> {
    const ANY_PADDING: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true);
    const ENGINES: [GeneralPurpose; 2] =
        [GeneralPurpose::new(&STANDARD, ANY_PADDING), GeneralPurpose::new(&URL_SAFE, ANY_PADDING)];
    ENGINES.iter().find_map(|engine| engine.decode(text).ok()).ok_or("expected base64")
}
