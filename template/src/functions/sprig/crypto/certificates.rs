//! The functions that return a certificate with its key.

use std::net::IpAddr;

use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::asn1::Ia5String;
use x509_cert::ext::pkix::name::GeneralName;

use super::keys::Key;
use super::request::{Issuer, Request};
use super::{SLOW_WORK, failure, pem};
use crate::call::Values;
use crate::functions::base64;
use crate::value::Field;
use crate::{Context, Error, Functions, Result, Struct, Type, Value, parameter, types};

static PAIR: Type = Type::structure(
    "sprig.certificate",
    &[Field::new("Cert", &types::STRING), Field::new("Key", &types::STRING)],
);
parameter!(Pair(Struct) = PAIR);

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "buildCustomCert" => build_custom,
        "genCA" => |run: &mut Context, name: &[u8], days: isize| {
            issue(&Request::authority(name, days), &new_key(run)?, None)
        },
        "genCAWithKey" => |name: &[u8], days: isize, key: &[u8]| {
            issue(&Request::authority(name, days), &Key::from_pem(key)?, None)
        },
        "genSelfSignedCert" =>
            |run: &mut Context, name: &[u8], ips: Values, hosts: Values, days: isize| {
                issue(&leaf(name, &ips, &hosts, days)?, &new_key(run)?, None)
            },
        "genSelfSignedCertWithKey" =>
            |name: &[u8], ips: Values, hosts: Values, days: isize, key: &[u8]| {
                issue(&leaf(name, &ips, &hosts, days)?, &Key::from_pem(key)?, None)
            },
        "genSignedCert" =>
            |run: &mut Context, name: &[u8], ips: Values, hosts: Values, days: isize, ca: Pair| {
                issue(&leaf(name, &ips, &hosts, days)?, &new_key(run)?, Some(&ca.read()?))
            },
        "genSignedCertWithKey" =>
            |name: &[u8], ips: Values, hosts: Values, days: isize, ca: Pair, key: &[u8]| {
                issue(&leaf(name, &ips, &hosts, days)?, &Key::from_pem(key)?, Some(&ca.read()?))
            },
    }
}

impl Pair {
    fn new(certificate: impl Into<Value>, key: impl Into<Value>) -> Self {
        Self(Struct::new(&PAIR, vec![certificate.into(), key.into()]))
    }

    fn read(&self) -> Result<Issuer> {
        let text = |field| self.get(field).and_then(Value::as_str).cloned().unwrap_or_default();
        let pem = text("Cert");
        let (_, der) = pem::decode(&pem).ok_or_else(|| Error::new("the certificate is not PEM"))?;
        let certificate =
            Certificate::from_der(&der).map_err(failure("cannot read the certificate"))?;
        Ok(Issuer { certificate, key: Key::from_pem(&text("Key"))? })
    }
}

fn build_custom(certificate: &[u8], key: &[u8]) -> Result<Pair> {
    let pair = Pair::new(base64::STANDARD.decode(certificate)?, base64::STANDARD.decode(key)?);
    pair.read().map(|_| pair)
}

fn new_key(run: &mut Context) -> Result<Key> {
    run.spend(SLOW_WORK)?;
    Key::new_rsa(2048).map_err(failure("cannot make the key"))
}

fn issue(request: &Request, key: &Key, issuer: Option<&Issuer>) -> Result<Pair> {
    let pair = request
        .sign(key, issuer)
        .and_then(|der| Ok(Pair::new(pem::encode("CERTIFICATE", &der)?, key.to_pem()?)));
    pair.map_err(failure("cannot make the certificate"))
}

fn leaf<'n>(
    name: &'n [u8],
    addresses: &[Value],
    hosts: &[Value],
    days: isize,
) -> Result<Request<'n>> {
    let hosts = hosts.iter().map(|host| {
        other_name(host, "a DNS name", |host| Ia5String::new(host).ok().map(GeneralName::DnsName))
    });
    let addresses = addresses.iter().map(|address| {
        other_name(address, "an IP address", |text| {
            Some(text.parse::<IpAddr>().ok()?.to_canonical().into())
        })
    });
    Ok(Request {
        name,
        days,
        other_names: hosts.chain(addresses).collect::<Result<_>>()?,
        is_authority: false,
    })
}

fn other_name(
    value: &Value,
    what: &str,
    read: fn(&str) -> Option<GeneralName>,
) -> Result<GeneralName> {
    let Value::Str(text) = value else {
        return Err(Error::new(format!("expected {what}, but was given {}", value.type_name())));
    };
    read(&text.to_string_lossy()).ok_or_else(|| Error::new(format!("not {what}")).quoting(text))
}
