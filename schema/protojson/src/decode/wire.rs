//! Splits the wire format into records.

use liveconf_core::json::MAX_DEPTH;
use prost::encoding::{WireType, decode_key, decode_varint};

pub(super) const MALFORMED: &str = "not valid protobuf";
pub(super) const WRONG_TYPE: &str = "the wire type does not match the descriptor";

/// One occurrence of a field.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub number: u32,
    /// Its place in the message, which decides between the members of a oneof.
    pub order: usize,
    pub payload: Payload<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Payload<'a> {
    Varint(u64),
    Fixed32(u32),
    Fixed64(u64),
    /// The content of a length-delimited field or a group.
    Bytes(&'a [u8]),
}

impl<'a> Payload<'a> {
    /// What an absent field of this wire type stands for.
    pub fn default_of(wire_type: WireType) -> Self {
        match wire_type {
            WireType::Varint => Self::Varint(0),
            WireType::ThirtyTwoBit => Self::Fixed32(0),
            WireType::SixtyFourBit => Self::Fixed64(0),
            _ => Self::Bytes(&[]),
        }
    }

    pub fn is_default(self) -> bool {
        matches!(self, Self::Varint(0) | Self::Fixed32(0) | Self::Fixed64(0) | Self::Bytes([]))
    }

    pub fn varint(self) -> Result<u64, &'static str> {
        if let Self::Varint(bits) = self { Ok(bits) } else { Err(WRONG_TYPE) }
    }

    pub fn bytes(self) -> Result<&'a [u8], &'static str> {
        if let Self::Bytes(bytes) = self { Ok(bytes) } else { Err(WRONG_TYPE) }
    }

    pub fn text(self) -> Result<&'a str, &'static str> {
        str::from_utf8(self.bytes()?).map_err(|_| "the string is not UTF-8")
    }

    /// Takes a value that has no key before it.
    pub fn take(input: &mut &'a [u8], wire_type: WireType) -> Option<Self> {
        Some(match wire_type {
            WireType::Varint => Self::Varint(decode_varint(input).ok()?),
            WireType::ThirtyTwoBit => {
                Self::Fixed32(u32::from_le_bytes(input.split_off(..4)?.try_into().ok()?))
            }
            WireType::SixtyFourBit => {
                Self::Fixed64(u64::from_le_bytes(input.split_off(..8)?.try_into().ok()?))
            }
            WireType::LengthDelimited => {
                let length = decode_varint(input).ok()?.try_into().ok()?;
                Self::Bytes(input.split_off(..length)?)
            }
            WireType::StartGroup | WireType::EndGroup => return None,
        })
    }
}

/// Appends the records of a message.
pub(super) fn scan<'a>(mut input: &'a [u8], records: &mut Vec<Record<'a>>) -> Option<()> {
    while !input.is_empty() {
        let (number, wire_type) = decode_key(&mut input).ok()?;
        let payload = match wire_type {
            WireType::StartGroup => Payload::Bytes(take_group(&mut input, number, MAX_DEPTH)?),
            _ => Payload::take(&mut input, wire_type)?,
        };
        records.push(Record { number, order: records.len(), payload });
    }
    Some(())
}

fn take_group<'a>(input: &mut &'a [u8], number: u32, depth_left: usize) -> Option<&'a [u8]> {
    let start = *input;
    loop {
        let content = &start[..start.len() - input.len()];
        match decode_key(input).ok()? {
            (end, WireType::EndGroup) => return (end == number).then_some(content),
            (inner, WireType::StartGroup) => {
                take_group(input, inner, depth_left.checked_sub(1)?)?;
            }
            (_, wire_type) => {
                Payload::take(input, wire_type)?;
            }
        }
    }
}
