//! Short names for paths and contents.

use sha2::{Digest, Sha256};

/// SHA-256, in hexadecimal.
pub fn digest(contents: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(contents))
}
