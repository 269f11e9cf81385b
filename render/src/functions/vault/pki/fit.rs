//! Whether a certificate is one that Vault could have given for a request.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use liveconf_template::time;
use x509_cert::TbsCertificate;
use x509_cert::der::Encode;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::rfc4519;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::ext::pkix::name::GeneralName;

use super::pem;
use crate::config::parse_bool;
use crate::functions::vault::request::Write;

/// The arguments whose effect can be seen in the files. None of them is secret.
const CHECKED: &str = "common_name alt_names ip_sans uri_sans other_sans exclude_cn_from_sans \
                       user_ids serial_number ttl not_after csr format private_key_format";
/// How far Vault's clock may be ahead of ours.
pub const SKEW: Duration = Duration::from_mins(1);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    /// A host's or a mailbox's, in lower case.
    Domain(String),
    Address(Vec<u8>),
    Uri(String),
    Other(String, Vec<u8>),
}

pub fn is_checkable(request: &Write) -> bool {
    request.data.keys().all(|name| CHECKED.split(' ').any(|checked| checked == name))
}

pub fn fits(certificate: &TbsCertificate, request: &Write, now: SystemTime) -> bool {
    let subject = |id| subject(certificate, id);
    let one = |name| BTreeSet::from_iter(request.get(name).map(String::from));
    let end = certificate.validity().not_after.to_system_time();
    let holds = |name, check: &dyn Fn(&str) -> Option<bool>| {
        request.get(name).is_none_or(|value| check(value) == Some(true))
    };
    let takes_names_from_csr = request.get("csr").is_some() && request.get("common_name").is_none();
    let is_named_alike = subject(rfc4519::CN) == one("common_name")
        && has_the_names(certificate, request) == Some(true);
    (takes_names_from_csr || is_named_alike)
        && subject(rfc4519::SERIAL_NUMBER) == one("serial_number")
        && subject(rfc4519::UID) == listed(request, "user_ids").map(String::from).collect()
        && holds("format", &|format| Some(format.starts_with("pem")))
        // A role may have made it shorter than was asked for, but not longer.
        && holds("ttl", &|ttl| Some(end <= now.checked_add(lifetime(ttl)?.saturating_add(SKEW))?))
        && holds("not_after", &|text| Some(end == SystemTime::from(text.parse::<jiff::Timestamp>().ok()?)))
        && holds("csr", &|csr| {
            let key = certificate.subject_public_key_info().to_der().ok()?;
            Some(memchr::memmem::find(&pem::blocks(csr.as_bytes()).first()?.der, &key).is_some())
        })
}

/// The values of one attribute of its subject.
pub fn subject(certificate: &TbsCertificate, id: ObjectIdentifier) -> BTreeSet<String> {
    let values = certificate.subject().iter().filter(|attribute| attribute.oid == id);
    values.map(|attribute| String::from_utf8_lossy(attribute.value.value()).into()).collect()
}

/// Whether a key with this PEM label has the form that the request asks for.
pub fn key_fits(label: &str, request: &Write) -> bool {
    request.get("private_key_format") != Some("pkcs8") || label == pem::KEY
}

fn has_the_names(certificate: &TbsCertificate, request: &Write) -> Option<bool> {
    let extension = certificate.get_extension::<SubjectAltName>().ok()?;
    let found = extension.iter().flat_map(|(_, names)| &names.0).map(|name| match name {
        GeneralName::DnsName(text) | GeneralName::Rfc822Name(text) => Some(domain(text.as_str())),
        GeneralName::IpAddress(bytes) => Some(Name::Address(bytes.as_bytes().into())),
        GeneralName::UniformResourceIdentifier(text) => Some(Name::Uri(text.as_str().into())),
        GeneralName::OtherName(it) => {
            Some(Name::Other(it.type_id.to_string(), it.value.value().into()))
        }
        _ => None,
    });
    let found = found.collect::<Option<BTreeSet<_>>>()?;

    let mut wanted: BTreeSet<_> = listed(request, "alt_names").map(domain).collect();
    wanted.extend(listed(request, "uri_sans").map(|uri| Name::Uri(uri.into())));
    for address in listed(request, "ip_sans") {
        wanted.insert(Name::Address(match address.parse::<IpAddr>().ok()?.to_canonical() {
            IpAddr::V4(address) => address.octets().into(),
            IpAddr::V6(address) => address.octets().into(),
        }));
    }
    for other in listed(request, "other_sans") {
        let (id, typed) = other.split_once(';')?;
        wanted.insert(Name::Other(id.into(), typed.split_once(':')?.1.into()));
    }
    let excluded = request.get("exclude_cn_from_sans").unwrap_or("false");
    let is_excluded = parse_bool(excluded.as_bytes())?;
    if let Some(common) = request.get("common_name").filter(|_| !is_excluded) {
        // Vault adds it only if it looks like a host or a mailbox.
        let is_plain = common.chars().all(|it| it.is_ascii_alphanumeric() || "-.*@".contains(it));
        wanted.extend(Some(domain(common)).filter(|name| is_plain || found.contains(name)));
    }
    Some(found == wanted)
}

fn domain(text: &str) -> Name {
    Name::Domain(text.to_ascii_lowercase())
}

fn listed<'r>(request: &'r Write, name: &str) -> impl Iterator<Item = &'r str> + use<'r> {
    request.get(name).unwrap_or_default().split(',').map(str::trim).filter(|it| !it.is_empty())
}

/// Seconds, days, or a Go duration. Zero leaves it to the role.
fn lifetime(text: &str) -> Option<Duration> {
    let (digits, unit) = text.strip_suffix('d').map_or((text, 1), |days| (days, 86_400));
    let lifetime = match digits.parse::<u64>() {
        Ok(count) => Duration::from_secs(count.checked_mul(unit)?),
        Err(_) => {
            Duration::from_nanos(time::Duration::parse(text.as_bytes()).ok()?.0.try_into().ok()?)
        }
    };
    Some(if lifetime.is_zero() { Duration::from_hours(24 * 365 * 10_000) } else { lifetime })
}
