//! `caRoots` and `caLeaf`: Connect's certificates.

use liveconf_core::Selector;
use liveconf_template::call::Rest;
use liveconf_template::time::TIME;
use liveconf_template::types::{BOOL, STRING, UINT64};
use liveconf_template::{Context, Functions};

use super::query::named;
use super::{look_up, records};
use crate::data::{Lookup, Query};
use crate::functions::decode::{record, record_of};
use crate::functions::grammar::utf8;

record!("api.CARoot" as ROOT in ROOTS {
    ID: STRING, Name: STRING, RootCertPEM: STRING [json("RootCert")], Active: BOOL,
    CreateIndex: UINT64, ModifyIndex: UINT64,
});
record!("api.LeafCert" as LEAF {
    SerialNumber: STRING, CertPEM: STRING [omit_empty()], PrivateKeyPEM: STRING [omit_empty()],
    Service: STRING, ServiceURI: STRING, ValidAfter: TIME, ValidBefore: TIME,
    CreateIndex: UINT64, ModifyIndex: UINT64,
});

static CA_ROOTS: Lookup = Lookup {
    query: |_| Ok(from_own_agent("connect.caroots", b"", Selector::kind("ca-root"))),
    decode: |answer, _| records(answer, &ROOTS, &[]),
    keeps_last: false,
};

static CA_LEAF: Lookup = Lookup {
    query: |arguments| {
        let selector = Selector::kind("ca-leaf").name(utf8(arguments[0])?);
        Ok(from_own_agent("connect.caleaf", arguments[0], selector))
    },
    decode: |answer, _| answer.resources().first().map(|it| record_of(&LEAF, it)).transpose(),
    keeps_last: false,
};

pub(super) fn register(functions: &mut Functions) {
    functions.add("caRoots", |run: &mut Context, _: Rest<&[u8]>| {
        look_up(run, &CA_ROOTS, b"").map(|roots| roots.unwrap_or_else(|| ROOTS.zero()))
    });
    functions.add("caLeaf", |run: &mut Context, names: Rest<&[u8]>| match *names {
        [] | [[], ..] => Ok(None),
        [service, ..] => look_up(run, &CA_LEAF, service),
    });
}

fn from_own_agent(label: &str, text: &[u8], selector: Selector) -> Query {
    Query { shareable: false, ..named(label, text, selector) }
}
