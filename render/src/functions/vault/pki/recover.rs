//! Finds a certificate in files that were rendered before, with the parts that belong to it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::{HashMap, HashSet};
use liveconf_template::Str;
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::PrivateKeyDer;
use x509_cert::der::oid::db::rfc4519;
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::{AuthorityKeyIdentifier, BasicConstraints, SubjectKeyIdentifier};
use x509_cert::{Certificate, TbsCertificate};

use super::value::Parts;
use super::{fit, pem};
use crate::functions::vault::request::Write;

/// Only so much of a file is searched.
const MOST_BYTES: u64 = 16 << 20;

pub struct Recovered {
    pub parts: Parts,
    pub due: SystemTime,
    pub expires: SystemTime,
}

struct Found {
    text: Str,
    fields: TbsCertificate,
}

/// What some files hold. A template may emit thousands of certificates, so none is found by trying
/// them all.
#[derive(Default)]
pub struct Stock {
    /// By their public keys.
    keys: HashMap<Vec<u8>, Vec<pem::Block>>,
    /// Each once.
    authorities: Vec<Found>,
    leaves: Vec<Found>,
    /// The positions of the leaves with each common name.
    named: HashMap<String, Vec<usize>>,
}

impl Stock {
    pub fn of<'f>(files: impl Iterator<Item = &'f PathBuf>) -> Self {
        let (mut stock, mut seen) = (Self::default(), HashSet::default());
        for block in files.flat_map(|it| pem::blocks(&read(it))) {
            if block.label.ends_with(pem::KEY) {
                let Some(public) = public_key(&block.der) else { continue };
                stock.keys.entry(public).or_default().push(block);
            } else if block.label == pem::CERTIFICATE
                && seen.insert(block.der.clone())
                && let Ok(certificate) = Certificate::from_der(&block.der)
            {
                stock.add(Found {
                    text: block.to_text(),
                    fields: certificate.tbs_certificate().clone(),
                });
            }
        }
        stock
    }

    fn add(&mut self, certificate: Found) {
        if certificate.is_authority() {
            return self.authorities.push(certificate);
        }
        for name in fit::subject(&certificate.fields, rfc4519::CN) {
            self.named.entry(name).or_default().push(self.leaves.len());
        }
        self.leaves.push(certificate);
    }

    pub fn has_leaf_for(&self, request: &Write) -> bool {
        !self.leaves_for(request).is_empty()
    }

    /// The leaves that could fit, in order.
    fn leaves_for(&self, request: &Write) -> Vec<&Found> {
        match request.get("common_name") {
            Some(name) => {
                self.named.get(name).into_iter().flatten().map(|&it| &self.leaves[it]).collect()
            }
            None => self.leaves.iter().collect(),
        }
    }
}

/// Of the certificates that fit and that `is_free` accepts, the first that has used less than
/// `share` of its life, or else the one that ends last.
pub fn recover(
    stock: &Stock,
    request: &Write,
    share: f64,
    mut is_free: impl FnMut(&Str) -> bool,
) -> Option<Recovered> {
    let (now, mut leaves) = (SystemTime::now(), stock.leaves_for(request));
    leaves.retain(|leaf| {
        leaf.starts() <= now + fit::SKEW
            && fit::fits(&leaf.fields, request, now)
            && is_free(&leaf.text)
    });
    let fresh = leaves.iter().find(|leaf| now < leaf.due(share));
    let leaf = *fresh.or_else(|| leaves.iter().max_by_key(|leaf| leaf.expires()))?;
    let public = leaf.fields.subject_public_key_info().to_der().ok()?;
    let key =
        stock.keys.get(&public).into_iter().flatten().find(|it| fit::key_fits(&it.label, request));

    let mut chain = Vec::<&Found>::new();
    let mut last = leaf;
    while let Some(issuer) = (stock.authorities.iter())
        .find(|it| it.has_issued(last) && !chain.iter().any(|known| known.text == it.text))
    {
        chain.push(issuer);
        last = issuer;
    }
    // Only its root shows that a chain has no more links.
    let is_whole = !chain.is_empty() && last.has_issued(last);
    let parts = Parts {
        certificate: Some(leaf.text.clone()),
        key: if request.get("csr").is_some() {
            Some(Str::EMPTY)
        } else {
            key.map(pem::Block::to_text)
        },
        authority: chain.first().map(|it| it.text.clone()),
        chain: is_whole.then(|| chain.iter().map(|it| it.text.clone()).collect()),
    };
    Some(Recovered { parts, due: leaf.due(share), expires: leaf.expires() })
}

/// Nothing, unless it is a regular file that can be read.
fn read(path: &Path) -> Vec<u8> {
    let mut contents = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut contents));
    }
    contents
}

impl Found {
    fn starts(&self) -> SystemTime {
        self.fields.validity().not_before.to_system_time()
    }

    fn expires(&self) -> SystemTime {
        self.fields.validity().not_after.to_system_time()
    }

    fn due(&self, share: f64) -> SystemTime {
        let life = self.expires().duration_since(self.starts()).unwrap_or(Duration::ZERO);
        self.starts() + life.mul_f64(share)
    }

    fn is_authority(&self) -> bool {
        matches!(self.fields.get_extension::<BasicConstraints>(), Ok(Some((_, it))) if it.ca)
    }

    fn has_issued(&self, other: &Self) -> bool {
        let own = self.fields.get_extension::<SubjectKeyIdentifier>().ok().flatten();
        let named = other.fields.get_extension::<AuthorityKeyIdentifier>().ok().flatten();
        let ids = own.zip(named.and_then(|(_, it)| it.key_identifier));
        self.fields.subject() == other.fields.issuer()
            && ids.is_none_or(|((_, own), named)| own.0 == named)
    }
}

fn public_key(private: &[u8]) -> Option<Vec<u8>> {
    let key = any_supported_type(&PrivateKeyDer::try_from(private).ok()?).ok()?;
    Some(key.public_key()?.to_vec())
}
