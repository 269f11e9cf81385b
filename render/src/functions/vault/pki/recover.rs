//! Finds a certificate in files that were rendered before, with the parts that belong to it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use liveconf_template::Str;
use rustls::crypto::ring::sign::any_supported_type;
use rustls::pki_types::PrivateKeyDer;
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

/// What some files hold. One serves all the requests that search the same files.
#[derive(Default)]
pub struct Stock {
    files: Vec<PathBuf>,
    keys: Vec<pem::Block>,
    authorities: Vec<Found>,
    leaves: Vec<Found>,
}

impl Stock {
    /// Reads the files, unless they are those that it has.
    pub fn load(&mut self, files: &[PathBuf]) -> &Self {
        if self.files != files {
            let blocks = files.iter().flat_map(|it| pem::blocks(&read(it)));
            let (keys, rest): (_, Vec<_>) = blocks.partition(|it| it.label.ends_with(pem::KEY));
            let certificates =
                rest.iter().filter(|it| it.label == pem::CERTIFICATE).filter_map(|it| {
                    let fields = Certificate::from_der(&it.der).ok()?.tbs_certificate().clone();
                    Some(Found { text: it.to_text(), fields })
                });
            let (authorities, leaves) = certificates.partition(Found::is_authority);
            *self = Self { files: files.into(), keys, authorities, leaves };
        }
        self
    }
}

/// The first certificate that fits, that `is_free` accepts, and that has used less than `share` of
/// its life.
pub fn recover(
    Stock { keys, authorities, leaves, .. }: &Stock,
    request: &Write,
    share: f64,
    is_free: impl Fn(&Str) -> bool,
) -> Option<Recovered> {
    let now = SystemTime::now();
    let leaf = leaves.iter().find(|leaf| {
        leaf.starts() <= now + fit::SKEW
            && now < leaf.due(share)
            && fit::fits(&leaf.fields, request, now)
            && is_free(&leaf.text)
    })?;
    let key =
        keys.iter().filter(|it| fit::key_fits(&it.label, request)).find(|it| leaf.has_key(&it.der));

    let mut chain = Vec::<&Found>::new();
    let mut last = leaf;
    while let Some(issuer) = (authorities.iter())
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

    fn has_key(&self, der: &[u8]) -> bool {
        let key = PrivateKeyDer::try_from(der).ok().and_then(|key| any_supported_type(&key).ok());
        let public = key.and_then(|key| Some(key.public_key()?.to_vec()));
        public.is_some() && public == self.fields.subject_public_key_info().to_der().ok()
    }
}
