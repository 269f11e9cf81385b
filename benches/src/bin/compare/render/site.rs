//! A workload: data in Consul, templates over it, and the files that they must give.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::str::FromStr;

use liveconf_testkit::consul::Consul;
use serde_json::{Value, json};

const PROXY: &str = r#"{{ range services }}{{ if ne .Name "consul" }}
backend {{ .Name }}
    balance roundrobin
{{- range service .Name }}
    server {{ .ID }} {{ .Address }}:{{ .Port }} check # {{ .Node }} {{ .NodeMeta.rack }} {{ .ServiceMeta.version }} {{ .Tags | join "," }}
{{- end }}
{{ end }}{{ end }}"#;

/// Two counts, written `A/B`.
#[derive(Clone, Copy)]
pub struct Size(pub usize, pub usize);

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = |text: &str| text.parse().ok().map(NonZeroUsize::get).filter(|n| *n < 10_000);
        let size = text.split_once('/').and_then(|(a, b)| Some(Self(count(a)?, count(b)?)));
        size.ok_or("expected two numbers from 1 to 9999, as in 100/60")
    }
}

#[derive(Clone)]
pub struct Site {
    /// The value of each small template's own key. With none, there is one proxy file.
    revisions: Vec<u32>,
    /// By service, then by instance. Each instance number is a node.
    ports: Vec<Vec<u16>>,
    random: fastrand::Rng,
    /// What the next changes touch, so that none comes again before all have had a turn.
    queue: Vec<usize>,
}

/// One write to Consul.
pub struct Change {
    /// The number of the template that it affects.
    pub template: usize,
    path: String,
    body: Value,
}

impl Change {
    pub fn send(&self, consul: &Consul) {
        consul.put(&self.path, &self.body);
    }
}

impl Site {
    /// Small templates, each of which reads a key of its own, a common key and a service.
    pub fn small(Size(templates, services): Size, seed: u64) -> Self {
        Self { revisions: vec![0; templates], ..Self::proxy(Size(services, 3), seed) }
    }

    /// One file that lists every instance of every service.
    pub fn proxy(Size(services, instances): Size, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut ports = || (0..instances).map(|_| random.u16(20_000..30_000)).collect();
        let ports = (0..services).map(|_| ports()).collect();
        Self { revisions: Vec::new(), ports, random, queue: Vec::new() }
    }

    pub fn title(&self) -> String {
        let (services, instances) = (self.ports.len(), self.ports[0].len());
        match self.revisions.len() {
            0 => format!(
                "One file of {services} services with {instances} instances; \
                 a change moves one port"
            ),
            templates => format!(
                "{templates} templates over {services} services and {} keys; a change sets one key",
                templates + 1
            ),
        }
    }

    pub fn templates(&self) -> Vec<String> {
        if self.revisions.is_empty() {
            return vec![PROXY.into()];
        }
        let small = |number| {
            let service = service_name(number % self.ports.len());
            [
                "region = {{ key \"common/region\" }}\n",
                &format!("revision = {{{{ key \"apps/{number}/revision\" }}}}\n"),
                &format!("{{{{ range service \"{service}\" }}}}"),
                "upstream = {{ .Address }}:{{ .Port }}\n{{ end }}",
            ]
            .concat()
        };
        (0..self.revisions.len()).map(small).collect()
    }

    /// What each template must give now.
    pub fn files(&self) -> Vec<String> {
        (0..self.revisions.len().max(1)).map(|template| self.file(template)).collect()
    }

    pub fn file(&self, template: usize) -> String {
        let mut text = String::new();
        if let Some(revision) = self.revisions.get(template) {
            _ = write!(text, "region = 1\nrevision = {revision}\n");
            for (node, port) in self.ports[template % self.ports.len()].iter().enumerate() {
                _ = writeln!(text, "upstream = {}:{port}", address(node));
            }
            return text;
        }
        for (service, ports) in self.ports.iter().enumerate() {
            let name = service_name(service);
            _ = write!(text, "\nbackend {name}\n    balance roundrobin\n");
            for (node, port) in ports.iter().enumerate() {
                let (address, host, version) = (address(node), node_name(node), version(service));
                _ = write!(text, "    server {name}-{node} {address}:{port} check # {host}");
                _ = writeln!(text, " r{} {version} http,zone-{}", node % 8, node % 3);
            }
        }
        text
    }

    /// Fills an empty Consul. Each node and each instance has a check.
    pub fn populate(&self, consul: &Consul) {
        let keys = self.revisions.iter().enumerate();
        consul.put_keys(keys.map(|(n, value)| (format!("apps/{n}/revision"), value.to_string())));
        consul.put_key("common/region", "1");
        let check = |node, id: &str, service: &str| {
            json!({"Check": {"Verb": "set", "Check": {"Node": node_name(node), "CheckID": id,
                "Name": "Health", "Status": "passing", "ServiceID": service, "Output": "200 OK"}}})
        };
        let nodes = 0..self.ports[0].len();
        consul.transact(nodes.clone().flat_map(|node| {
            let id = format!("00000000-0000-4000-8000-{node:012}");
            let entry = json!({"ID": id, "Node": node_name(node), "Address": address(node),
                "TaggedAddresses": {"lan": address(node)}, "Meta": {"rack": format!("r{}", node % 8)}});
            [json!({"Node": {"Verb": "set", "Node": entry}}), check(node, "alive", "")]
        }));
        let instances = (0..self.ports.len()).flat_map(|at| nodes.clone().map(move |n| (at, n)));
        consul.transact(instances.flat_map(|(service, node)| {
            let id = format!("{}-{node}", service_name(service));
            [self.registration(service, node), check(node, &format!("service:{id}"), &id)]
        }));
    }

    /// Makes the next change here. Consul has it once it is sent.
    pub fn change(&mut self) -> Change {
        if self.queue.is_empty() {
            let choices =
                if self.revisions.is_empty() { self.ports.len() } else { self.revisions.len() };
            self.queue.extend(0..choices);
            self.random.shuffle(&mut self.queue);
        }
        let chosen = self.queue.pop().unwrap_or_default();
        if let Some(revision) = self.revisions.get_mut(chosen) {
            *revision += 1;
            let path = format!("/v1/kv/apps/{chosen}/revision");
            return Change { template: chosen, path, body: json!(revision) };
        }
        let node = self.random.usize(..self.ports[chosen].len());
        self.ports[chosen][node] += 1;
        let body = json!([self.registration(chosen, node)]);
        Change { template: 0, path: "/v1/txn".into(), body }
    }

    fn registration(&self, service: usize, node: usize) -> Value {
        let name = service_name(service);
        let entry = json!({"ID": format!("{name}-{node}"), "Service": name,
            "Port": self.ports[service][node], "Tags": ["http", format!("zone-{}", node % 3)],
            "Meta": {"version": version(service)}, "Weights": {"Passing": 1, "Warning": 1}});
        json!({"Service": {"Verb": "set", "Node": node_name(node), "Service": entry}})
    }
}

fn service_name(service: usize) -> String {
    format!("service-{service:04}")
}

fn version(service: usize) -> String {
    format!("1.{}.0", service % 20)
}

fn node_name(node: usize) -> String {
    format!("node-{node:04}")
}

/// Only ever printed: nothing connects to it.
fn address(node: usize) -> String {
    format!("10.0.{}.{}", node / 250, node % 250 + 1)
}
