//! Writing and signing an X.509 certificate, with the fields that sprig gives one.

use std::time::SystemTime;

use jiff::{SignedDuration, Timestamp};
use ring::digest::{SHA256, digest};
use x509_cert::Certificate;
use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::der::asn1::{
    BitString, ContextSpecific, OctetString, PrintableStringRef, Utf8StringRef,
};
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Any, DateTime, Encode, Tag, TagMode, TagNumber};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages,
    SubjectAltName, SubjectKeyIdentifier,
};
use x509_cert::name::{Name, RdnSequence};
use x509_cert::serial_number::SerialNumber;
use x509_cert::time::{Time, Validity};

use super::keys::{Attempt, Key};
use super::random_bytes;

/// What a certificate is to say.
pub(super) struct Request<'n> {
    pub name: &'n [u8],
    pub other_names: Vec<GeneralName>,
    pub days: isize,
    pub is_authority: bool,
}

pub(super) struct Issuer {
    pub certificate: Certificate,
    pub key: Key,
}

impl<'n> Request<'n> {
    pub fn authority(name: &'n [u8], days: isize) -> Self {
        Self { name, other_names: Vec::new(), days, is_authority: true }
    }

    /// The DER of a certificate for `key`, which signs it too unless there is an issuer.
    pub fn sign(&self, key: &Key, issuer: Option<&Issuer>) -> Attempt<Vec<u8>> {
        let signer = issuer.map_or(key, |issuer| &issuer.key);
        let parent = issuer.map(|issuer| issuer.certificate.tbs_certificate());
        if let Some(parent) = parent
            && *parent.subject_public_key_info() != signer.public()?
        {
            return Err("the authority's key is not that of its certificate".into());
        }
        let (subject, public) = (self.subject()?, key.public()?);
        let parent_id = match parent {
            Some(parent) if *parent.subject() != subject => parent.get_extension()?,
            _ => None,
        };
        let parent_id = parent_id.map(|(_, SubjectKeyIdentifier(id))| id);
        let algorithm = signer.signature_algorithm()?.to_der()?;
        let signed = sequence(&[
            explicit(0, x509_cert::Version::V3).to_der()?,
            <SerialNumber>::new(&random_bytes::<16>()?)?.to_der()?,
            algorithm.clone(),
            parent.map_or(&subject, |parent| parent.subject()).to_der()?,
            self.validity()?.to_der()?,
            subject.to_der()?,
            public.to_der()?,
            explicit(3, self.extensions(public.subject_public_key.raw_bytes(), parent_id)?)
                .to_der()?,
        ])?;
        let signature = BitString::from_bytes(&signer.sign(&signed)?)?.to_der()?;
        sequence(&[signed, algorithm, signature])
    }

    fn subject(&self) -> Attempt<Name> {
        let mut names = RdnSequence::default();
        if !self.name.is_empty() {
            let value = match PrintableStringRef::new(self.name) {
                Ok(printable) => printable.into(),
                Err(_) => Utf8StringRef::new(self.name)?.into(),
            };
            names
                .push(vec![AttributeTypeAndValue { oid: rfc4519::COMMON_NAME, value }].try_into()?);
        }
        Ok(x509_cert::der::Decode::from_der(&names.to_der()?)?)
    }

    fn validity(&self) -> Attempt<Validity> {
        let now = Timestamp::now();
        let length = SignedDuration::from_secs((self.days as i64).saturating_mul(86_400));
        let time = |time: Timestamp| DateTime::try_from(SystemTime::from(time)).map(Time::from);
        Ok(Validity::new(time(now)?, time(now.checked_add(length)?)?))
    }

    fn extensions(
        &self,
        public_key: &[u8],
        parent_id: Option<OctetString>,
    ) -> Attempt<Vec<Extension>> {
        let mut usage = KeyUsages::DigitalSignature | KeyUsages::KeyEncipherment;
        if self.is_authority {
            usage |= KeyUsages::KeyCertSign;
        }
        let purposes = vec![rfc5280::ID_KP_SERVER_AUTH, rfc5280::ID_KP_CLIENT_AUTH];
        let mut extensions = vec![
            extension(true, KeyUsage(usage))?,
            extension(false, ExtendedKeyUsage(purposes))?,
            extension(true, BasicConstraints { ca: self.is_authority, path_len_constraint: None })?,
        ];
        if self.is_authority {
            let id = OctetString::new(&digest(&SHA256, public_key).as_ref()[..20])?;
            extensions.push(extension(false, SubjectKeyIdentifier(id))?);
        }
        if parent_id.is_some() {
            let id = AuthorityKeyIdentifier { key_identifier: parent_id, ..Default::default() };
            extensions.push(extension(false, id)?);
        }
        if !self.other_names.is_empty() {
            extensions
                .push(extension(self.name.is_empty(), SubjectAltName(self.other_names.clone()))?);
        }
        Ok(extensions)
    }
}

fn extension<T: AssociatedOid + Encode>(critical: bool, value: T) -> Attempt<Extension> {
    Ok(Extension { extn_id: T::OID, critical, extn_value: OctetString::new(value.to_der()?)? })
}

fn explicit<T>(tag: u32, value: T) -> ContextSpecific<T> {
    ContextSpecific { tag_number: TagNumber(tag), tag_mode: TagMode::Explicit, value }
}

fn sequence(fields: &[Vec<u8>]) -> Attempt<Vec<u8>> {
    Ok(Any::new(Tag::Sequence, fields.concat())?.to_der()?)
}
