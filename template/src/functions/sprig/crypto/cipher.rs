//! AES-256 in CBC mode. The text is base64, and starts with the initialisation vector.

use aes::Aes256;
use aes::cipher::block_padding::{NoPadding, Pkcs7};
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};

use super::random_bytes;
use crate::functions::base64;
use crate::{Context, Error, Functions, Result};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "encryptAES" => encrypt,
        "decryptAES" => decrypt,
    }
}

/// The password itself, cut or padded with zeros.
fn key(password: &[u8]) -> [u8; 32] {
    std::array::from_fn(|index| password.get(index).copied().unwrap_or(0))
}

fn encrypt(run: &mut Context, password: &[u8], plain: &[u8]) -> Result<String> {
    if plain.is_empty() {
        return Ok(String::new());
    }
    let vector: [u8; 16] = random_bytes()?;
    let cipher = cbc::Encryptor::<Aes256>::new(&key(password).into(), &vector.into());
    let blocks = cipher.encrypt_padded_vec::<Pkcs7>(plain);
    base64::STANDARD.encode(&[&vector[..], &blocks].concat(), run.limits())
}

fn decrypt(password: &[u8], text: &[u8]) -> Result<Vec<u8>> {
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let plain = decrypt_blocks(password, &base64::STANDARD.decode(text)?);
    plain.ok_or_else(|| Error::new("the password is wrong, or the text is damaged"))
}

/// Like sprig, it reads only the last byte of the padding.
fn decrypt_blocks(password: &[u8], bytes: &[u8]) -> Option<Vec<u8>> {
    let (vector, blocks) = bytes.split_first_chunk::<16>()?;
    let cipher = cbc::Decryptor::<Aes256>::new(&key(password).into(), &(*vector).into());
    let mut plain = cipher.decrypt_padded_vec::<NoPadding>(blocks).ok()?;
    plain.truncate(plain.len().checked_sub(usize::from(*plain.last()?))?);
    Some(plain)
}
