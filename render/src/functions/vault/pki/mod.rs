//! `pkiCert`: one certificate for each distinct call, from the disk if that has a good one.
//!
//! | Module | Job |
//! |---|---|
//! | `ledger` | Deciding between reusing and issuing |
//! | `recover` | Finding a certificate, its key and its authorities in files |
//! | `fit` | Whether a certificate is what a request asks for |
//! | `pem` | The text form |
//! | `value` | What templates see |

mod fit;
mod ledger;
mod pem;
mod recover;
mod value;

use std::cell::Cell;
use std::rc::Rc;

use liveconf_template::call::Rest;
use liveconf_template::{Context, Error, Functions, Result, Str, Value};

use self::ledger::Served;
pub use self::ledger::{Certificates, Use};
use self::value::Parts;
use super::request::{self, Write};
use super::secret::{Reply, only};
use crate::data::{Answer, Lookup};
use crate::functions::decode::text;
use crate::host::Host;

static ISSUE: Lookup = Lookup {
    query: |arguments| request::write("vault.pki", arguments),
    decode: |answer, _| issued(answer),
    keeps_last: true,
};

pub(super) fn register(functions: &mut Functions) {
    functions.add("pkiCert", |run: &mut Context, arguments: Rest<&[u8]>| match &*arguments {
        [] => Ok(None),
        [path, pairs @ ..] => {
            let host = run.host::<Host>()?;
            host.run.note_secret_arguments();
            let certificate = certificate(host, Write::parse(path, pairs)?)?;
            if certificate.is_none() {
                host.run.note_placeholder();
            }
            Ok::<_, Error>(certificate)
        }
    });
}

fn certificate(host: &mut Host, request: Write) -> Result<Option<Value>> {
    let is_issuing = host.certificates.is_issuing(&request);
    if is_issuing && let Some(issued) = host.try_write(&ISSUE, &request.arguments())? {
        let served = Served::Issued(text(&issued, "Cert").into());
        host.run.certificates.push(Use { request, served });
        return Ok(Some(issued));
    }
    let (run, held) = (&mut host.run, host.certificates.held(&request));
    let is_misled = run.may_be_misled();
    if held.is_none() && (is_issuing || is_misled) {
        run.certificates.extend(is_issuing.then_some(Use { request, served: Served::Awaited }));
        return Ok(None);
    }
    run.sensitive = true;
    let is_partial = !held.as_deref().is_some_and(Parts::is_whole);
    // Nothing may be written until the template is known to do without the missing parts.
    let is_trial = is_partial && !host.certificates.suffices(&request, run.destination.as_ref());
    if is_trial {
        run.note_placeholder();
    }
    host.data.note_local_secret(is_trial);
    let lacked = Rc::new(Cell::new(held.is_none()));
    let value = value::of(held.unwrap_or_default(), lacked.clone());
    let is_certain = !is_misled && !run.awaits_data;
    run.certificates.push(Use { request, served: Served::Held { lacked, is_trial, is_certain } });
    Ok(Some(value))
}

fn issued(answer: &Answer) -> Result<Option<Value>> {
    let Some(reply) = only::<Reply>(answer)? else { return Ok(None) };
    let data = reply.data()?;
    let blocks = |name: &str, label: &str| -> Vec<Str> {
        let texts = match &data {
            Value::Map(data) => match data.get_str(name) {
                Some(Value::List(list)) => list.to_vec(),
                other => Vec::from_iter(other),
            },
            _ => Vec::new(),
        };
        let blocks = texts.iter().filter_map(Value::as_str).flat_map(|text| pem::blocks(text));
        blocks.filter(|it| it.label.ends_with(label)).map(|it| it.to_text()).collect()
    };
    let first = |name, label| blocks(name, label).into_iter().next();
    let certificate = first("certificate", pem::CERTIFICATE)
        .ok_or_else(|| Error::new("Vault's answer holds no certificate in PEM form"))?;
    let mut chain = Vec::new();
    for authority in ["issuing_ca", "ca_chain"].map(|it| blocks(it, pem::CERTIFICATE)).concat() {
        if !chain.contains(&authority) {
            chain.push(authority);
        }
    }
    let parts = Parts {
        certificate: Some(certificate),
        key: Some(first("private_key", pem::KEY).unwrap_or_default()),
        authority: Some(chain.first().cloned().unwrap_or_default()),
        chain: Some(chain),
    };
    Ok(Some(parts.to_struct()))
}
