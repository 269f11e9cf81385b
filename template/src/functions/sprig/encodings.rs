//! JSON, base64, base32 and digests.

use std::sync::LazyLock;

use data_encoding::{BASE32, BASE32_NOPAD, Encoding};

use crate::functions::base64;
use crate::functions::digests::hex_digest;
use crate::functions::json::{Style, marshal, unmarshal};
use crate::{Context, Functions, Result, Value};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "fromJson" => |run: &mut Context, text: &[u8]| or_empty(unmarshal(text, run.limits())),
        "mustFromJson" => |run: &mut Context, text: &[u8]| unmarshal(text, run.limits()),
        "toJson" => |run: &mut Context, value: &Value| or_empty(compact_json(run, value)),
        "mustToJson" => compact_json,
        "toPrettyJson" => |run: &mut Context, value: &Value| or_empty(pretty_json(run, value)),
        "mustToPrettyJson" => pretty_json,
        "toRawJson" | "mustToRawJson" => |run: &mut Context, value: &Value| {
            marshal(value, Style::COMPACT.unescaped(), run.limits())
        },
        "b64enc" => |run: &mut Context, text: &[u8]| base64::STANDARD.encode(text, run.limits()),
        "b64dec" => |text: &[u8]| {
            base64::STANDARD.decode(text).unwrap_or_else(|_| complaint(64, base64_fault(text)))
        },
        "b32enc" => |run: &mut Context, text: &[u8]| {
            run.limits().check_bytes(BASE32.encode_len(text.len())).map(|()| BASE32.encode(text))
        },
        "b32dec" => |text: &[u8]| decode_base32(text).unwrap_or_else(|fault| complaint(32, fault)),
        "sha1sum" => hex_digest::<sha1::Sha1>,
        "sha256sum" => hex_digest::<sha2::Sha256>,
        "sha512sum" => hex_digest::<sha2::Sha512>,
        "adler32sum" => |text: &[u8]| adler2::adler32_slice(text).to_string(),
    }
}

fn compact_json(run: &mut Context, value: &Value) -> Result<Vec<u8>> {
    marshal(value, Style::COMPACT, run.limits())
}

fn pretty_json(run: &mut Context, value: &Value) -> Result<Vec<u8>> {
    marshal(value, Style::PRETTY, run.limits())
}

/// Hides the errors that sprig hides. Go has none of our limits, so meeting one still fails.
fn or_empty<T: Default>(result: Result<T>) -> Result<T> {
    result.or_else(|error| if error.is_limit() { Err(error) } else { Ok(T::default()) })
}

/// Sprig's decoders return Go's error message as their result.
fn complaint(base: u8, fault: usize) -> Vec<u8> {
    format!("illegal base{base} data at input byte {fault}").into_bytes()
}

fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// The offset that Go blames in text that is not base64.
fn base64_fault(text: &[u8]) -> usize {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let mut bytes = text.iter().copied().enumerate().filter(|(_, b)| !is_line_break(*b)).peekable();
    let spare = std::iter::from_fn(|| bytes.next_if(|(_, byte)| is_digit(*byte))).count() % 4;
    match (spare, bytes.next(), bytes.next(), bytes.next()) {
        (_, None, ..) => text.len() - spare,
        (3, Some((_, b'=')), Some((after, _)), _) => after,
        (2, Some((_, b'=')), Some((_, b'=')), Some((after, _))) => after,
        (2, Some((_, b'=')), Some((other, _)), _) => other - 1,
        (2, Some((_, b'=')), None, _) => text.len(),
        (_, Some((illegal, _)), ..) => illegal,
    }
}

/// The bytes, or the offset that Go blames. Like Go, it ignores a little text after the padding.
fn decode_base32(text: &[u8]) -> Result<Vec<u8>, usize> {
    static ANY_SPARE_BITS: LazyLock<Encoding> = LazyLock::new(|| {
        let mut rules = BASE32_NOPAD.specification();
        rules.check_trailing_bits = false;
        rules.encoding().expect("the rules are those of a built-in encoding")
    });
    let text: Vec<u8> = text.iter().copied().filter(|&byte| !is_line_break(byte)).collect();
    let length = text.iter().take_while(|byte| matches!(byte, b'A'..=b'Z' | b'2'..=b'7')).count();
    let ((digits, tail), spare) = (text.split_at(length), length % 8);
    match tail {
        [] if spare == 0 => {}
        [] => return Err(length - spare),
        [b'=', more @ ..] if spare >= 2 && more.len() < 8 => {
            let padding = more.get(..7 - spare).ok_or(text.len())?;
            if let Some(other) = padding.iter().position(|&byte| byte != b'=') {
                return Err(length + other);
            }
        }
        _ => return Err(length),
    }
    ANY_SPARE_BITS.decode(digits).map_err(|_| length)
}
