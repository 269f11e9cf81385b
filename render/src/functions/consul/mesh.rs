//! `partitions`, `peerings`, `exportedServices` and `importedServices`.

use liveconf_core::{Resource, Selector};
use liveconf_template::call::Rest;
use liveconf_template::types::{STRING, STRING_LIST, STRING_MAP};
use liveconf_template::{Context, Error, Functions, Result, Type, Value};
use serde::Deserialize;

use super::query::{named, options, with};
use super::{add_list, list, records};
use crate::data::{Lookup, Query};
use crate::functions::decode::{
    TIME_POINTER, Text, empty, field, fields, recast, record, record_of, sorted, spec,
};
use crate::functions::grammar::{Scanner, utf8};

record!("dependency.Partition" as PARTITION in PARTITIONS { Name: STRING, Description: STRING });

record!("dependency.Peering" as PEERING in PEERINGS {
    ID: STRING, Name: STRING, Partition: STRING, Meta: STRING_MAP, PeeringState: STRING,
    PeerID: STRING, PeerServerName: STRING, PeerServerAddresses: STRING_LIST,
    StreamStatus: STREAM, Remote: REMOTE,
});
static STREAM: Type = Type::structure(
    "dependency.PeeringStreamStatus",
    &fields! {
        ImportedServices: STRING_LIST, ExportedServices: STRING_LIST,
        LastHeartbeat: TIME_POINTER, LastReceive: TIME_POINTER, LastSend: TIME_POINTER,
    },
);
static REMOTE: Type = Type::structure(
    "dependency.PeeringRemoteInfo",
    &fields!(Partition: STRING, Datacenter: STRING),
);

static EXPORTS: Type = Type::list("[]dependency.ExportedService", &EXPORT);
static EXPORT: Type = Type::structure(
    "dependency.ExportedService",
    &fields!(Service: STRING, Partition: STRING, Namespace: STRING, Consumers: CONSUMERS),
);
static CONSUMERS: Type = Type::structure(
    "dependency.ResolvedConsumers",
    &fields!(Peers: STRING_LIST, Partitions: STRING_LIST),
);

static IMPORTS: Type = Type::list("[]dependency.ImportedService", &IMPORT);
static IMPORT: Type = Type::structure(
    "dependency.ImportedService",
    &fields!(Service: STRING, Namespace: STRING, SourcePartition: STRING),
);

static ALL_PARTITIONS: Lookup = Lookup {
    query: |_| Ok(named("list.partitions", b"", Selector::kind("partition"))),
    decode: |answer, _| records(answer, &PARTITIONS, &["Name"]),
    keeps_last: false,
};

static ALL_PEERINGS: Lookup = Lookup {
    query: |arguments| {
        let mut scanner = Scanner::new(arguments[0], "[?partition=NAME]")?;
        let selector = options(&mut scanner, Selector::kind("peering"), &["partition"])?;
        scanner.end().map(|()| named("list.peerings", arguments[0], selector))
    },
    decode: |answer, _| {
        let order = ["PeeringState", "Partition", "Name"];
        Ok(Some(sorted(&PEERINGS, answer.decode_each(peering)?, &order)))
    },
    keeps_last: false,
};

static EXPORTED: Lookup = Lookup {
    query: |arguments| in_partition("list.exportedServices", "exported-service", arguments[0]),
    decode: |answer, _| Ok(Some(sorted(&EXPORTS, answer.decode_each(export)?, &["Service"]))),
    keeps_last: false,
};

static IMPORTED: Lookup = Lookup {
    query: |arguments| in_partition("list.importedServices", "imported-service", arguments[0]),
    decode: |answer, _| records(answer, &IMPORTS, &["Service"]),
    keeps_last: false,
};

pub(super) fn register(functions: &mut Functions) {
    add_list(functions, "peerings", &ALL_PEERINGS, &PEERINGS);
    functions.add("partitions", |run: &mut Context| list(run, &ALL_PARTITIONS, b"", &PARTITIONS));
    functions.add(
        "exportedServices",
        |run: &mut Context, partition: Rest<&[u8]>| match *partition {
            [] | [_] => list(run, &EXPORTED, &partition.concat(), &EXPORTS),
            _ => Err(Error::new("takes at most one partition")),
        },
    );
    functions.add("importedServices", |run: &mut Context, partition: &[u8]| match partition {
        [] => Err(Error::new("needs the name of a partition")),
        _ => list(run, &IMPORTED, partition, &IMPORTS),
    });
}

fn in_partition(label: &str, kind: &str, partition: &[u8]) -> Result<Query> {
    Ok(named(label, partition, with(Selector::kind(kind), "partition", utf8(partition)?)))
}

fn peering(resource: &Resource) -> Result<Value> {
    #[derive(Deserialize)]
    struct State {
        #[serde(default, rename = "State")]
        name: Text,
    }
    let state = spec::<State>(resource)?.name.0;
    Ok(recast(&PEERING, &record_of(&PEERING, resource)?, &[("PeeringState", state.into())]))
}

/// consul-template leaves the partition and the namespace empty, and no list nil.
fn export(resource: &Resource) -> Result<Value> {
    let export = record_of(&EXPORT, resource)?;
    let consumers = field(&export, "Consumers");
    let lists = ["Peers", "Partitions"].map(|name| {
        let list = field(&consumers, name);
        (name, if list.is_true() { list } else { empty(&STRING_LIST) })
    });
    let consumers = recast(&CONSUMERS, &consumers, &lists);
    let changed = [("Partition", "".into()), ("Namespace", "".into()), ("Consumers", consumers)];
    Ok(recast(&EXPORT, &export, &changed))
}
