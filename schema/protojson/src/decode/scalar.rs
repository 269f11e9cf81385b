//! Writes protobuf scalars as JSON.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use liveconf_core::json::Writer;
use prost_reflect::Kind;

use super::wire::{Payload, WRONG_TYPE};
use crate::well_known::is_null_value;

pub(super) fn write(out: &mut Writer, kind: &Kind, payload: Payload) -> Result<(), &'static str> {
    match (kind, payload) {
        (Kind::String, _) => out.string(payload.text()?),
        (Kind::Bytes, _) => out.string(&BASE64_STANDARD.encode(payload.bytes()?)),
        (Kind::Bool, _) => out.raw(boolean(payload)?),
        (Kind::Double, Payload::Fixed64(bits)) => float(out, f64::from_bits(bits)),
        (Kind::Float, Payload::Fixed32(bits)) => {
            // Through text, so that 0.1 does not become 0.10000000149011612.
            let narrow = f32::from_bits(bits);
            let shortest = serde_json::to_string(&narrow).ok().and_then(|text| text.parse().ok());
            float(out, shortest.unwrap_or(narrow.into()));
        }
        (Kind::Enum(enumeration), Payload::Varint(_)) if is_null_value(enumeration) => {
            out.raw("null");
        }
        (Kind::Enum(enumeration), Payload::Varint(bits)) => {
            match enumeration.get_value(bits as i32) {
                Some(value) => out.string(value.name()),
                None => out.integer(bits as i32),
            }
        }
        (Kind::Int64 | Kind::Uint64 | Kind::Sint64 | Kind::Fixed64 | Kind::Sfixed64, _) => {
            out.string(itoa::Buffer::new().format(integer(kind, payload)?));
        }
        _ => out.integer(integer(kind, payload)? as i64),
    }
    Ok(())
}

pub(super) fn map_key<'a>(kind: &Kind, payload: Payload<'a>) -> Result<Cow<'a, str>, &'static str> {
    Ok(match kind {
        Kind::String => payload.text()?.into(),
        Kind::Bool => boolean(payload)?.into(),
        _ => integer(kind, payload)?.to_string().into(),
    })
}

fn boolean(payload: Payload) -> Result<&'static str, &'static str> {
    Ok(if payload.varint()? == 0 { "false" } else { "true" })
}

fn integer(kind: &Kind, payload: Payload) -> Result<i128, &'static str> {
    let unzigzag = |bits: u64| (bits >> 1) as i64 ^ -((bits & 1) as i64);
    Ok(match (kind, payload) {
        (Kind::Int32, Payload::Varint(bits)) => (bits as i32).into(),
        (Kind::Uint32, Payload::Varint(bits)) => (bits as u32).into(),
        (Kind::Sint32, Payload::Varint(bits)) => unzigzag((bits as u32).into()).into(),
        (Kind::Sint64, Payload::Varint(bits)) => unzigzag(bits).into(),
        (Kind::Fixed32, Payload::Fixed32(bits)) => bits.into(),
        (Kind::Sfixed32, Payload::Fixed32(bits)) => (bits as i32).into(),
        (Kind::Uint64, Payload::Varint(bits)) | (Kind::Fixed64, Payload::Fixed64(bits)) => {
            bits.into()
        }
        (Kind::Int64, Payload::Varint(bits)) | (Kind::Sfixed64, Payload::Fixed64(bits)) => {
            (bits as i64).into()
        }
        _ => return Err(WRONG_TYPE),
    })
}

pub(super) fn float(out: &mut Writer, number: f64) {
    match number {
        f64::INFINITY => out.string("Infinity"),
        f64::NEG_INFINITY => out.string("-Infinity"),
        _ if number.is_nan() => out.string("NaN"),
        // Every digit, since the shortest form of a large one would read as another integer.
        _ if number.fract() == 0.0 && (i64::MIN as f64..u64::MAX as f64).contains(&number) => {
            out.integer(number as i128);
        }
        _ => out.float(number),
    }
}
