//! `service` and `connect`.

use liveconf_core::{Resource, Selector};
use liveconf_template::call::Rest;
use liveconf_template::types::{INT, STRING, STRING_MAP};
use liveconf_template::{Context, Error, Functions, List, Result, Struct, Type, Value};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::catalog::NODE;
use super::checks::{self, CHECKS, STATUSES};
use super::list;
use super::query::{OPTIONS, named, near, place, unless_near, with};
use crate::data::{Answer, Lookup, Query};
use crate::functions::decode::{TAGS, Text, empty, fields, record, shared, sorted, spec, text};
use crate::functions::grammar::Scanner;

record!("dependency.HealthService" as INSTANCE in INSTANCES {
    Node: STRING, NodeID: STRING, NodeAddress: STRING, NodeTaggedAddresses: STRING_MAP,
    NodeMeta: STRING_MAP, ServiceMeta: STRING_MAP, Address: STRING,
    ServiceTaggedAddresses: ADDRESSES, ID: STRING, Name: STRING, Tags: TAGS, Checks: CHECKS,
    Status: STRING, Port: INT, Weights: WEIGHTS,
});
static ADDRESSES: Type = Type::map("map[string]api.ServiceAddress", &STRING, &ADDRESS);
static ADDRESS: Type = Type::structure("api.ServiceAddress", &fields!(Address: STRING, Port: INT));
static WEIGHTS: Type = Type::structure("api.AgentWeights", &fields!(Passing: INT, Warning: INT));

pub(super) static SERVICE: Lookup = Lookup {
    query: |arguments| query("health.service", "instance", arguments[0]),
    decode: instances,
    keeps_last: false,
};

static CONNECT: Lookup = Lookup {
    query: |arguments| query("health.connect", "connect-instance", arguments[0]),
    decode: instances,
    keeps_last: false,
};

pub(super) fn register(functions: &mut Functions) {
    for (name, lookup) in [("service", &SERVICE), ("connect", &CONNECT)] {
        functions.add(name, move |run: &mut Context, pieces: Rest<&[u8]>| match *pieces {
            [] | [[], ..] => Ok(empty(&INSTANCES)),
            [query] => list(run, lookup, query, &INSTANCES),
            _ => list(run, lookup, &pieces.join(&b'|'), &INSTANCES),
        });
    }
}

/// The selector, and the statuses that are wanted.
fn parse<'q>(kind: &str, query: &'q [u8]) -> Result<(Selector, Vec<&'q str>)> {
    let mut scanner = Scanner::new(query, "[TAG.]NAME[?OPTIONS][@DATACENTER][~NEAR][|STATUSES]")?;
    let (tag, name) = scanner.tag_and_name()?;
    let selector = with(Selector::kind(kind).name_prefix(format!("{name}/")), "tag", tag);
    let selector = place(&mut scanner, selector, &OPTIONS)?;
    let selector = near(&mut scanner, selector)?;
    let wanted: Vec<_> = match scanner.marked('|', ",")? {
        "" => vec!["passing"],
        filter => filter.split(',').filter(|status| !status.is_empty()).collect(),
    };
    scanner.end()?;
    if !wanted.iter().all(|status| *status == "any" || STATUSES.contains(status)) {
        return Err(scanner.refuse(format!("the statuses are any, {}", STATUSES.join(", "))));
    }
    let has = |option| selector.params.iter().any(|(name, _)| name == option);
    if has("peer") && has("sameness-group") {
        return Err(scanner.refuse("peer and sameness-group cannot both be given"));
    }
    let selector = if wanted == ["passing"] { selector.param("passing", "true") } else { selector };
    Ok((selector, wanted))
}

fn query(label: &str, kind: &str, query: &[u8]) -> Result<Query> {
    let filter: &[u8] = if query.contains(&b'|') { b"" } else { b"|passing" };
    Ok(named(label, &[query, filter].concat(), parse(kind, query)?.0))
}

fn instances(answer: &mut Answer, arguments: &[&[u8]]) -> Result<Option<Value>> {
    let (_, wanted) = parse("", arguments[0])?;
    let mut instances = answer.decode_each(instance)?;
    if !wanted.contains(&"any") {
        instances.retain(|it| wanted.iter().any(|status| status.as_bytes() == text(it, "Status")));
    }
    Ok(Some(sorted(&INSTANCES, instances, unless_near(arguments[0], &["Node", "ID"]))))
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Entry<'r> {
    #[serde(borrow)]
    node: &'r RawValue,
    service: Service<'r>,
    checks: Option<Vec<Verdict>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Service<'r> {
    #[serde(rename = "ID")]
    id: Text,
    service: Text,
    address: Text,
    port: i64,
    #[serde(borrow)]
    tags: Option<&'r RawValue>,
    meta: Option<&'r RawValue>,
    tagged_addresses: Option<&'r RawValue>,
    weights: Option<&'r RawValue>,
}

/// As much of a check as the instance's status needs.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Verdict {
    #[serde(rename = "CheckID")]
    id: Text,
    #[serde(rename = "Status")]
    status: Text,
}

fn instance(resource: &Resource) -> Result<Value> {
    let Entry { node, service, checks } = spec(resource)?;
    let node = shared(&NODE, Some(node))?;
    let node = if let Value::Struct(node) = &node { node.values() } else { &[] };
    let [node_id, node_name, node_address, _, node_addresses, node_meta] = node else {
        return Err(Error::new("Consul sent an instance without its node"));
    };
    let verdicts = checks.iter().flatten().map(|check| (&*check.id.0, &*check.status.0));
    let address = service.address.0;
    let values = vec![
        node_name.clone(),
        node_id.clone(),
        node_address.clone(),
        node_addresses.clone(),
        node_meta.clone(),
        shared(&STRING_MAP, service.meta)?,
        if address.is_empty() { node_address.clone() } else { address.into() },
        shared(&ADDRESSES, service.tagged_addresses)?,
        service.id.0.into(),
        service.service.0.into(),
        shared(&TAGS, service.tags)?,
        if checks.is_some() { checks_on_demand(resource.clone()) } else { CHECKS.zero() },
        checks::status(verdicts).into(),
        Value::int(service.port),
        shared(&WEIGHTS, service.weights)?,
    ];
    Ok(Struct::new(&INSTANCE, values).into())
}

/// Checks take more memory than all the rest of an instance, and few templates read them.
fn checks_on_demand(resource: Resource) -> Value {
    #[derive(Deserialize)]
    struct Checks<'r> {
        #[serde(borrow, rename = "Checks")]
        all: Vec<&'r RawValue>,
    }
    List::deferred(&CHECKS, move || checks::decode(&spec::<Checks>(&resource)?.all)).into()
}
