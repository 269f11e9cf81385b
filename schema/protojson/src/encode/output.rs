//! Writes the wire format.

use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint};

use super::Encoder;
use super::scalar::Scalar;
use crate::Error;

impl Encoder {
    pub(super) fn put(&mut self, number: u32, scalar: &Scalar) {
        let wire_type = match scalar {
            Scalar::Varint(_) => WireType::Varint,
            Scalar::Fixed32(_) => WireType::ThirtyTwoBit,
            Scalar::Fixed64(_) => WireType::SixtyFourBit,
            Scalar::Bytes(_) => WireType::LengthDelimited,
        };
        encode_key(number, wire_type, &mut self.out);
        self.put_untagged(scalar);
    }

    pub(super) fn put_text(&mut self, number: u32, text: &str) {
        self.put(number, &Scalar::Bytes(text.as_bytes().into()));
    }

    pub(super) fn put_untagged(&mut self, scalar: &Scalar) {
        match scalar {
            Scalar::Varint(bits) => encode_varint(*bits, &mut self.out),
            Scalar::Fixed32(bits) => self.out.extend_from_slice(&bits.to_le_bytes()),
            Scalar::Fixed64(bits) => self.out.extend_from_slice(&bits.to_le_bytes()),
            Scalar::Bytes(bytes) => {
                encode_varint(bytes.len() as u64, &mut self.out);
                self.out.extend_from_slice(bytes);
            }
        }
    }

    /// Writes a length-delimited field whose length is known only once `content` has run.
    pub(super) fn delimited(
        &mut self,
        number: u32,
        content: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        encode_key(number, WireType::LengthDelimited, &mut self.out);
        // Most lengths take one byte. A longer one moves the content along.
        let prefix = self.out.len();
        self.out.push(0);
        content(self)?;
        let end = self.out.len();
        let length = (end - prefix - 1) as u64;
        let width = encoded_len_varint(length);
        if width > 1 {
            self.out.resize(end + width - 1, 0);
            self.out.copy_within(prefix + 1..end, prefix + width);
        }
        encode_varint(length, &mut &mut self.out[prefix..]);
        Ok(())
    }

    pub(super) fn group(
        &mut self,
        number: u32,
        content: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        encode_key(number, WireType::StartGroup, &mut self.out);
        content(self)?;
        encode_key(number, WireType::EndGroup, &mut self.out);
        Ok(())
    }
}
