//! `services`, `nodes`, `node` and `datacenters`.

use std::collections::BTreeMap;

use liveconf_core::Selector;
use liveconf_template::call::Rest;
use liveconf_template::types::{BOOL, INT, STRING, STRING_LIST, STRING_MAP};
use liveconf_template::{Context, Error, Functions, List, Result, Struct, Value};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::query::{TENANCY, named, near, place, unless_near, with};
use super::{add_list, list, look_up, records};
use crate::data::{Answer, Lookup, Query};
use crate::functions::decode::{TAGS, record, shared, sorted, spec, unique};
use crate::functions::grammar::{Scanner, utf8};

record!("dependency.CatalogSnippet" as SNIPPET in SNIPPETS { Name: STRING, Tags: TAGS });
record!("dependency.Node" as pub(super) NODE in NODES {
    ID: STRING, Node: STRING, Address: STRING, Datacenter: STRING,
    TaggedAddresses: STRING_MAP, Meta: STRING_MAP,
});
record!("dependency.CatalogNode" as DETAIL { Node: NODE, Services: NODE_SERVICES });
record!("dependency.CatalogNodeService" as NODE_SERVICE in NODE_SERVICES {
    ID: STRING, Service: STRING, Tags: TAGS, Meta: STRING_MAP, Port: INT, Address: STRING,
    EnableTagOverride: BOOL,
});

static ALL_SERVICES: Lookup = Lookup {
    query: |arguments| {
        let mut scanner = Scanner::new(arguments[0], "[?OPTIONS][@DATACENTER]")?;
        let selector = place(&mut scanner, Selector::kind("service"), &TENANCY)?;
        scanner.end().map(|()| named("catalog.services", arguments[0], selector))
    },
    decode: |answer, _| match answer.resources() {
        [] => Ok(Some(SNIPPETS.zero())),
        _ => records(answer, &SNIPPETS, &["Name"]),
    },
    keeps_last: false,
};

static ALL_NODES: Lookup = Lookup {
    query: |arguments| {
        let mut scanner = Scanner::new(arguments[0], "[?OPTIONS][@DATACENTER][~NEAR]")?;
        let selector = place(&mut scanner, Selector::kind("node"), &TENANCY)?;
        let selector = near(&mut scanner, selector)?;
        scanner.end().map(|()| named("catalog.nodes", arguments[0], selector))
    },
    decode: |answer, arguments| {
        records(answer, &NODES, unless_near(arguments[0], &["Node", "Address"]))
    },
    keeps_last: false,
};

static ONE_NODE: Lookup = Lookup {
    query: |arguments| node_query(arguments[0]),
    decode: |answer, _| node(answer).map(Some),
    keeps_last: false,
};

/// The argument is `true` to leave out those that do not answer, and otherwise empty.
static DATACENTERS: Lookup = Lookup {
    query: |arguments| {
        let selector = with(Selector::kind("datacenter"), "reachable", utf8(arguments[0])?);
        Ok(named("catalog.datacenters", arguments[0], selector))
    },
    decode: |answer, _| {
        Ok(Some(List::strings(answer.resources().iter().map(|it| it.name())).into()))
    },
    keeps_last: false,
};

pub(super) fn register(functions: &mut Functions) {
    add_list(functions, "services", &ALL_SERVICES, &SNIPPETS);
    add_list(functions, "nodes", &ALL_NODES, &NODES);
    functions.add("node", |run: &mut Context, pieces: Rest<&[u8]>| {
        look_up(run, &ONE_NODE, &pieces.concat())
    });
    functions.add("datacenters", |run: &mut Context, reachable: Rest<bool>| match *reachable {
        [] | [false] => list(run, &DATACENTERS, b"", &STRING_LIST),
        [true] => list(run, &DATACENTERS, b"true", &STRING_LIST),
        _ => Err(Error::new("takes at most one argument")),
    });
}

/// With no name, it is the agent's own node.
fn node_query(query: &[u8]) -> Result<Query> {
    let mut selector = Selector::kind("node-services");
    if !query.is_empty() {
        let mut scanner = Scanner::new(query, "NAME[?OPTIONS][@DATACENTER]")?;
        selector = selector.name(scanner.word(".-")?);
        selector = place(&mut scanner, selector, &TENANCY)?;
        scanner.end()?;
    }
    Ok(Query { shareable: !query.is_empty(), ..named("catalog.node", query, selector) })
}

fn node(answer: &Answer) -> Result<Value> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Detail<'r> {
        #[serde(borrow)]
        node: &'r RawValue,
        services: Option<BTreeMap<String, &'r RawValue>>,
    }
    let mut values = vec![NODE.zero(), NODE_SERVICES.zero()];
    if let Some(resource) = answer.resources().first() {
        let Detail { node, services } = spec(resource)?;
        let services = services.into_iter().flatten().map(|(_, json)| unique(&NODE_SERVICE, json));
        let services = sorted(&NODE_SERVICES, services.collect::<Result<_>>()?, &["Service", "ID"]);
        values = vec![shared(&NODE, Some(node))?, services];
    }
    Ok(Struct::new(&DETAIL, values).into())
}
