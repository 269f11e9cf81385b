//! Hashing and deriving passwords. Sprig returns its complaints about arguments as the result.

use ring::hmac;

use super::{SLOW_WORK, failure, random_bytes};
use crate::{Context, Error, Functions, Result};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "bcrypt" => bcrypt,
        "htpasswd" => htpasswd,
        "derivePassword" => derive,
    }
}

fn bcrypt(run: &mut Context, password: &[u8]) -> Result<String> {
    const COST: u32 = 10;
    if password.len() > 72 {
        return Err(Error::new("the password is longer than the limit of 72 bytes"));
    }
    run.spend(SLOW_WORK)?;
    let hash = bcrypt::hash_with_salt(password, COST, random_bytes()?);
    Ok(hash.map_err(failure("cannot hash the password"))?.format_for_version(bcrypt::Version::TwoA))
}

fn htpasswd(run: &mut Context, user: &[u8], password: &[u8]) -> Result<Vec<u8>> {
    if user.contains(&b':') {
        return Err(Error::new("a user's name cannot hold a colon"));
    }
    Ok([user, b":", bcrypt(run, password)?.as_bytes()].concat())
}

/// The Master Password algorithm of Maarten Billemont.
fn derive(
    run: &mut Context,
    counter: u32,
    kind: &[u8],
    master: &[u8],
    user: &[u8],
    site: &[u8],
) -> Result<Vec<u8>> {
    let Some(shapes) = shapes(kind) else {
        return Ok([b"cannot find password template ", kind].concat());
    };
    run.spend(SLOW_WORK)?;
    let scoped = |name: &[u8]| {
        [b"com.lyndir.masterpassword", &(name.len() as u32).to_be_bytes()[..], name].concat()
    };
    let mut key = [0; 64];
    let cost = scrypt::Params::new(15, 8, 2).expect("the cost is within scrypt's bounds");
    scrypt::scrypt(master, &scoped(user), &cost, &mut key).expect("scrypt can give 64 bytes");
    let message = [&scoped(site)[..], &counter.to_be_bytes()].concat();
    let seed = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), &message);

    let shapes: Vec<&str> = shapes.split_ascii_whitespace().collect();
    let shape = choose(&shapes, seed.as_ref()[0]).bytes();
    Ok(shape
        .zip(&seed.as_ref()[1..])
        .map(|(class, &byte)| choose(characters(class), byte))
        .collect())
}

fn choose<T: Copy>(options: &[T], byte: u8) -> T {
    options[usize::from(byte) % options.len()]
}

/// The shapes that a kind of password can have: a class of [`characters`] for each place.
fn shapes(kind: &[u8]) -> Option<&'static str> {
    Some(match kind {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno
             CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno
             CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno
             CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno
             CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno
             CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno
             CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        _ => return None,
    })
}

fn characters(class: u8) -> &'static [u8] {
    const ANY: &[u8] = b"AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()";
    match class {
        b'v' => &ANY[5..10],
        b'C' => &ANY[10..31],
        b'c' => &ANY[31..52],
        b'a' => &ANY[..52],
        b'n' => &ANY[52..62],
        b'o' => b"@&%?,=[]_:-+*$#!'^~;()/.",
        _ => ANY,
    }
}
