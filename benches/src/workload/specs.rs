//! The spec of each kind. Between them they have block and flow collections, plain, quoted and
//! folded scalars, and comments, so that no one path of a parser decides a result.

use std::ops::RangeInclusive;

use fastrand::Rng;

pub(super) struct Kind {
    pub name: &'static str,
    pub api_version: &'static str,
    /// Writes the lines under `spec:` for a host and an edition.
    pub spec: fn(&mut Rng, &str, u32) -> String,
}

const MIXER: &str = "config.istio.io/v1alpha2";
const NETWORKING: &str = "networking.istio.io/v1alpha3";

pub(super) static KINDS: [Kind; 6] = [
    Kind { name: "rule", api_version: MIXER, spec: rule },
    Kind { name: "handler", api_version: MIXER, spec: handler },
    Kind { name: "instance", api_version: MIXER, spec: instance },
    Kind { name: "VirtualService", api_version: NETWORKING, spec: virtual_service },
    Kind { name: "DestinationRule", api_version: NETWORKING, spec: destination_rule },
    Kind { name: "ServiceEntry", api_version: NETWORKING, spec: service_entry },
];

const ADAPTERS: [&str; 4] = ["prometheus", "stdio", "memquota", "denier"];
const ATTRIBUTES: [&str; 6] = [
    "source.workload.name",
    "destination.service.host",
    "request.method",
    "api.operation",
    "context.protocol",
    "source.principal",
];

pub(super) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Joins a random number of entries, each written from its position.
fn several(
    rng: &mut Rng,
    count: RangeInclusive<usize>,
    entry: impl Fn(&mut Rng, usize) -> String,
) -> String {
    (1..=rng.usize(count)).map(|position| entry(rng, position)).collect()
}

fn rule(rng: &mut Rng, host: &str, edition: u32) -> String {
    let actions = several(rng, 1..=4, |rng, _| {
        let (adapter, instance) = (pick(rng, &ADAPTERS), rng.u16(..));
        format!("  - handler: {adapter}\n    instances: [requestcount-{instance}, accesslog]\n")
    });
    format!(
        r#"  match: >-
    destination.service.host == "{host}" &&
    request.size > {edition}
  actions:
{actions}"#
    )
}

fn handler(rng: &mut Rng, host: &str, edition: u32) -> String {
    let overrides = several(rng, 1..=2, |rng, _| {
        let amount = rng.u16(1..5000);
        format!("      - dimensions: {{destination: {host}}}\n        maxAmount: {amount}\n")
    });
    let seconds = rng.u8(1..60);
    format!(
        "  compiledAdapter: memquota
  params:
    quotas:
    - name: requestcount.instance.istio-system
      maxAmount: {edition}
      validDuration: {seconds}s
      overrides:
{overrides}"
    )
}

fn instance(rng: &mut Rng, host: &str, edition: u32) -> String {
    let dimensions = several(rng, 1..=5, |rng, position| {
        format!("      label_{position}: {} | \"unknown\"\n", pick(rng, &ATTRIBUTES))
    });
    format!(
        r#"  compiledTemplate: metric
  params:
    value: response.size | {edition}
    monitored_resource_type: '"UNSPECIFIED"'
    dimensions:
      service: '"{host}"'
{dimensions}"#
    )
}

fn virtual_service(rng: &mut Rng, host: &str, edition: u32) -> String {
    let routes = several(rng, 1..=2, |rng, position| {
        let path = rng.u16(..);
        format!(
            "  - match:
    - uri: {{prefix: /api/{path}}}
    route:
    - destination:
        host: {host}
        subset: v{position}
"
        )
    });
    format!("  hosts:\n  - {host}\n  http:\n{routes}    retries: {{attempts: {edition}}}\n")
}

fn destination_rule(rng: &mut Rng, host: &str, edition: u32) -> String {
    let subsets = several(rng, 1..=3, |_, position| {
        format!("  - name: v{position}\n    labels:\n      version: v{position}\n")
    });
    let balancer = pick(rng, &["ROUND_ROBIN", "LEAST_CONN", "RANDOM"]);
    format!(
        "  host: {host}
  trafficPolicy:
    loadBalancer:
      simple: {balancer}
    connectionPool:
      tcp:
        maxConnections: {edition} # for each proxy
  subsets:
{subsets}"
    )
}

fn service_entry(rng: &mut Rng, host: &str, edition: u32) -> String {
    let endpoints = several(rng, 1..=5, |rng, _| {
        format!("  - address: 10.{}.{}.{}\n", rng.u8(..), rng.u8(..), rng.u8(1..255))
    });
    let port = rng.u16(1024..);
    format!(
        "  hosts: [{host}]
  location: MESH_INTERNAL
  resolution: STATIC
  ports:
  - number: {port}
    name: http
    protocol: HTTP
  endpoints:
{endpoints}    weight: {edition}
"
    )
}
