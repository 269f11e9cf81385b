//! Hashes, in lower-case hexadecimal.

use hmac::{Hmac, KeyInit, Mac};
use md5::Md5;
use sha2::{Digest, Sha256};

use super::text::hex;
use crate::Functions;

pub(super) fn register(functions: &mut Functions) {
    functions.add("md5sum", hex_digest::<Md5>);
    functions.add("sha256Hex", hex_digest::<Sha256>);
    functions.add("hmacSHA256Hex", hmac_sha256);
}

pub(crate) fn hex_digest<D: Digest>(text: &[u8]) -> Vec<u8> {
    hex(&D::digest(text))
}

fn hmac_sha256(message: &[u8], key: &[u8]) -> Vec<u8> {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    hex(&mac.chain_update(message).finalize().into_bytes())
}
