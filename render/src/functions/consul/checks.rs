//! An instance's health checks, and the one status that they add up to.

use liveconf_template::time::{DURATION, Duration};
use liveconf_template::types::{BOOL, INT, STRING, STRING_LIST, UINT64};
use liveconf_template::value::Field;
use liveconf_template::{Kind, List, Result, Type, Value, method};
use serde_json::value::RawValue;

use crate::functions::decode::{field, fields, recast, shared, text, unique};

pub static CHECKS: Type = Type::list("api.HealthChecks", &CHECK_POINTER)
    .methods(&[method!("AggregatedStatus", |checks: &List| status(
        checks.iter().map(|it| (text(it, "CheckID"), text(it, "Status")))
    ))]);
static CHECK_POINTER: Type = Type::pointer("*api.HealthCheck", &CHECK);
static CHECK: Type = Type::structure("api.HealthCheck", &CHECK_FIELDS).marshal(check_in_json);
static CHECK_IN_JSON: Type = Type::structure("api.HealthCheck", &CHECK_FIELDS);
static CHECK_FIELDS: [Field; 17] = fields! {
    Node: STRING, CheckID: STRING, Name: STRING, Status: STRING, Notes: STRING, Output: STRING,
    ServiceID: STRING, ServiceName: STRING, ServiceTags: STRING_LIST, Type: STRING,
    Namespace: STRING [omit_empty()], Partition: STRING [omit_empty()], ExposedPort: INT,
    PeerName: STRING [omit_empty()], Definition: DEFINITION,
    CreateIndex: UINT64, ModifyIndex: UINT64,
};

/// Declares both forms of a check's definition. Inside a check's JSON, its durations come first
/// and are text.
macro_rules! definitions {
    ($($common:tt)*) => {
        static DEFINITION: Type = Type::structure("api.HealthCheckDefinition", &fields! {
            $($common)*
            IntervalDuration: DURATION [without_json()], TimeoutDuration: DURATION [without_json()],
            DeregisterCriticalServiceAfterDuration: DURATION [without_json()],
            SessionName: STRING [omit_empty()],
            Interval: READABLE, Timeout: READABLE, DeregisterCriticalServiceAfter: READABLE,
        });
        static DEFINITION_IN_JSON: Type = Type::structure("api.HealthCheckDefinition", &fields! {
            Interval: STRING, Timeout: STRING, DeregisterCriticalServiceAfter: STRING,
            $($common)*
            SessionName: STRING [omit_empty()],
        });
    };
}

definitions! {
    HTTP: STRING, Header: HEADERS, Method: STRING, Body: STRING,
    TLSServerName: STRING, TLSSkipVerify: BOOL, TCP: STRING, TCPUseTLS: BOOL, UDP: STRING,
    GRPC: STRING, OSService: STRING, GRPCUseTLS: BOOL,
}

static HEADERS: Type = Type::map("map[string][]string", &STRING, &STRING_LIST);
static READABLE: Type = Type::new("api.ReadableDuration", Kind::Int("int64"))
    .action_text(|value, out| out.extend(duration(value).to_string().bytes()))
    .methods(&[
        method!("String", |value: &Value| duration(value).to_string()),
        method!("Duration", duration),
    ]);

/// Each duration of a definition is in two fields. Consul sends the first.
const DURATIONS: [(&str, &str); 3] = [
    ("Interval", "IntervalDuration"),
    ("Timeout", "TimeoutDuration"),
    ("DeregisterCriticalServiceAfter", "DeregisterCriticalServiceAfterDuration"),
];

/// From the mildest to the worst.
pub const STATUSES: [&str; 4] = ["passing", "warning", "critical", "maintenance"];

/// The worst status of checks given as their ids and statuses; empty if one is unknown.
pub fn status<'c>(checks: impl Iterator<Item = (&'c [u8], &'c [u8])>) -> &'static str {
    let mut worst = 0;
    for (id, status) in checks {
        let rank = if id == b"_node_maintenance" || id.starts_with(b"_service_maintenance:") {
            Some(3)
        } else {
            STATUSES[..3].iter().position(|known| known.as_bytes() == status)
        };
        let Some(rank) = rank else { return "" };
        worst = worst.max(rank);
    }
    STATUSES[worst]
}

pub fn decode(checks: &[&RawValue]) -> Result<List> {
    let checks = checks.iter().map(|json| {
        // Every instance on a node has that node's own checks.
        let check = match json.get().contains(r#""ServiceID":"""#) {
            true => shared(&CHECK_POINTER, Some(json))?,
            false => unique(&CHECK_POINTER, json)?,
        };
        Ok(with_both_durations(check))
    });
    Ok(List::new(&CHECKS, checks.collect::<Result<_>>()?))
}

fn with_both_durations(check: Value) -> Value {
    let definition = field(&check, "Definition");
    let twins = DURATIONS.map(|(sent, twin)| (twin, duration(&field(&definition, sent)).into()));
    if !twins.iter().any(|(_, duration)| Value::is_true(duration)) {
        return check;
    }
    recast(&CHECK_POINTER, &check, &[("Definition", recast(&DEFINITION, &definition, &twins))])
}

fn check_in_json(check: &Value) -> Value {
    let definition = field(check, "Definition");
    let texts =
        DURATIONS.map(|(name, _)| (name, duration(&field(&definition, name)).to_string().into()));
    let definition = recast(&DEFINITION_IN_JSON, &definition, &texts);
    recast(&CHECK_IN_JSON, check, &[("Definition", definition)])
}

fn duration(value: &Value) -> Duration {
    if let Value::Int(nanoseconds, _) = value { Duration(*nanoseconds) } else { Duration(0) }
}
