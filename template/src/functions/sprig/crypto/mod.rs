//! Passwords, encryption, keys and certificates.

mod certificates;
mod cipher;
mod keys;
mod passwords;
mod pem;
mod request;

use crate::{Error, Functions, Result};

/// The steps that hashing a password or making a key counts for. Without a price, a loop of them
/// would run for weeks before it met the limit.
const SLOW_WORK: u64 = 10_000;

pub(super) fn register(functions: &mut Functions) {
    certificates::register(functions);
    cipher::register(functions);
    keys::register(functions);
    passwords::register(functions);
}

fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(failure("the system gave no random numbers"))?;
    Ok(bytes)
}

/// Puts a library's error under a message of ours.
fn failure<E: std::fmt::Display>(message: &'static str) -> impl Fn(E) -> Error {
    move |cause| Error::new(message).with_detail(cause)
}
