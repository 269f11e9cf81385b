//! Go's `encoding/base64`, padded, in both alphabets.

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::{Engine, alphabet};

use crate::{Context, Error, Functions, Limits, Result};

/// Go ignores the spare bits of the last character.
const LENIENT: GeneralPurposeConfig =
    GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
/// `base64.StdEncoding`.
pub(crate) static STANDARD: Encoding = Encoding(GeneralPurpose::new(&alphabet::STANDARD, LENIENT));
static URL: Encoding = Encoding(GeneralPurpose::new(&alphabet::URL_SAFE, LENIENT));

pub(super) fn register(functions: &mut Functions) {
    for (encode, decode, encoding) in
        [("base64Encode", "base64Decode", &STANDARD), ("base64URLEncode", "base64URLDecode", &URL)]
    {
        functions.add(encode, |run: &mut Context, text: &[u8]| encoding.encode(text, run.limits()));
        functions.add(decode, |text: &[u8]| encoding.decode(text));
    }
}

pub(crate) struct Encoding(GeneralPurpose);

impl Encoding {
    pub fn encode(&self, bytes: &[u8], limits: &Limits) -> Result<String> {
        limits.check_bytes(bytes.len().div_ceil(3) * 4)?;
        Ok(self.0.encode(bytes))
    }

    /// Decodes `text`, skipping line breaks.
    pub fn decode(&self, text: &[u8]) -> Result<Vec<u8>> {
        let mut text = text.to_vec();
        text.retain(|byte| !matches!(byte, b'\r' | b'\n'));
        self.0.decode(text).map_err(|error| Error::new("the text is not base64").with_detail(error))
    }
}
