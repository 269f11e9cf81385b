//! Short names for paths and contents.

use sha2::{Digest, Sha256};

/// SHA-256, in hexadecimal.
pub fn digest(contents: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(contents))
}

/// The SHA-256 of some parts, each after its length, in hexadecimal.
pub fn fingerprint<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    data_encoding::HEXLOWER.encode(&hash.finalize())
}
