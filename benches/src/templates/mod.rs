//! Templates of the kinds that people run, and a seeded catalog of services for them.

use std::collections::BTreeMap;

use fastrand::Rng;
use liveconf_template::value::Field;
use liveconf_template::{Functions, List, Map, Options, Struct, Template, Type, Value, types};
use serde::Serialize;

/// A template, and how much data it is given.
pub struct Case {
    /// What tables and benchmarks call it.
    pub name: &'static str,
    /// The template. Its dot is the list of services.
    pub source: &'static str,
    /// The number of services, which have three instances each on average.
    pub services: usize,
}

/// Two small cases and three large ones.
pub const CASES: [Case; 5] = [
    Case { name: "settings", source: include_str!("settings.tpl"), services: 1 },
    Case { name: "upstreams", source: include_str!("upstreams.tpl"), services: 5 },
    Case { name: "haproxy", source: include_str!("haproxy.tpl"), services: 5_000 },
    Case { name: "json", source: include_str!("json.tpl"), services: 2_000 },
    Case { name: "regex", source: include_str!("regex.tpl"), services: 2_000 },
];

impl Case {
    /// Compiles the template.
    pub fn compile(&self, functions: &Functions) -> liveconf_template::Result<Template> {
        Template::compile(self.name, self.source, functions, &Options::default())
    }

    /// Makes its data.
    pub fn catalog(&self, seed: u64) -> Catalog {
        let mut rng = Rng::with_seed(seed);
        Catalog((0..self.services).map(|index| Service::new(index, &mut rng)).collect())
    }
}

/// Services and their instances. As JSON it is the Go program's input.
#[derive(Serialize)]
pub struct Catalog(Vec<Service>);

#[derive(Serialize)]
struct Service {
    name: String,
    instances: Vec<Instance>,
}

#[derive(Serialize)]
struct Instance {
    node: String,
    address: String,
    port: i64,
    weight: i64,
    status: &'static str,
    tags: Vec<String>,
    meta: BTreeMap<&'static str, String>,
}

static INSTANCE: Type = Type::structure(
    "main.Instance",
    &[
        Field::new("Node", &types::STRING),
        Field::new("Address", &types::STRING),
        Field::new("Port", &types::INT),
        Field::new("Weight", &types::INT),
        Field::new("Status", &types::STRING),
        Field::new("Tags", &types::STRING_LIST),
        Field::new("Meta", &types::STRING_MAP),
    ],
);
static INSTANCE_POINTER: Type = Type::pointer("*main.Instance", &INSTANCE);
static INSTANCES: Type = Type::list("[]*main.Instance", &INSTANCE_POINTER);
static SERVICE: Type = Type::structure(
    "main.Service",
    &[Field::new("Name", &types::STRING), Field::new("Instances", &INSTANCES)],
);
static SERVICE_POINTER: Type = Type::pointer("*main.Service", &SERVICE);
static SERVICES: Type = Type::list("[]*main.Service", &SERVICE_POINTER);

impl Catalog {
    /// The catalog as a template's dot.
    pub fn to_value(&self) -> Value {
        List::new(&SERVICES, self.0.iter().map(Service::to_value).collect()).into()
    }
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}

impl Service {
    fn new(index: usize, rng: &mut Rng) -> Self {
        let team = pick(rng, &["billing", "search", "checkout", "identity-and-access"]);
        let name = format!("{team}-{}-{index}", pick(rng, &["api", "web", "worker"]));
        let instances = (0..rng.usize(1..=5)).map(|_| Instance::new(&name, rng)).collect();
        Self { name, instances }
    }

    fn to_value(&self) -> Value {
        let instances =
            List::new(&INSTANCES, self.instances.iter().map(Instance::to_value).collect());
        Struct::new(&SERVICE_POINTER, vec![self.name.as_str().into(), instances.into()]).into()
    }
}

impl Instance {
    fn new(service: &str, rng: &mut Rng) -> Self {
        let zone = pick(rng, &["eu-west-1a", "eu-west-1b", "us-east-2c"]);
        let mut meta = BTreeMap::from([
            ("zone", zone.into()),
            ("version", format!("v{}.{}.{}", rng.u8(1..4), rng.u8(..30), rng.u8(..10))),
        ]);
        if rng.bool() {
            meta.insert("protocol", pick(rng, &["http", "h2"]).into());
        }
        Self {
            node: format!("node-{}.{zone}", rng.u16(..2000)),
            address: format!("10.{}.{}.{}", rng.u8(..), rng.u8(..), rng.u8(1..)),
            port: rng.i64(20_000..32_000),
            weight: rng.i64(1..=100),
            status: pick(rng, &["passing", "passing", "passing", "warning", "critical"]),
            tags: vec![pick(rng, &["primary", "canary"]).into(), format!("urlprefix-/{service}")],
            meta,
        }
    }

    fn to_value(&self) -> Value {
        let meta = self.meta.iter().map(|(key, value)| (*key, value.as_str()));
        let values = vec![
            self.node.as_str().into(),
            self.address.as_str().into(),
            Value::int(self.port),
            Value::int(self.weight),
            self.status.into(),
            List::strings(self.tags.iter().map(String::as_str)).into(),
            Map::from_entries(&types::STRING_MAP, meta).into(),
        ];
        Struct::new(&INSTANCE_POINTER, values).into()
    }
}
