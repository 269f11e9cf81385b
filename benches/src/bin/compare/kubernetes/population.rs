//! The workload's resources in a cluster, all as one custom kind.

use std::thread;

use liveconf_benches::workload::{NAMESPACES, Workload};
use liveconf_testkit::kubernetes::{Client, Cluster, definition};
use serde_json::{Value, json};

pub const GROUP: &str = "bench.example.com";
pub const VERSION: &str = "v1";
pub const KIND: &str = "Route";
pub const PLURAL: &str = "routes";

const WRITERS: usize = 4;

pub struct Population<'a> {
    admin: &'a Client,
    pub workload: Workload,
}

impl<'a> Population<'a> {
    /// The server gives each its `managedFields`.
    pub fn create(admin: &'a Client, workload: Workload) -> Self {
        admin.define(&definition(GROUP, KIND));
        for namespace in NAMESPACES.into_iter().filter(|&name| name != "default") {
            admin.create_namespace(namespace);
        }
        let population = Self { admin, workload };
        thread::scope(|scope| {
            for first in 0..WRITERS {
                let (population, share) =
                    (&population, (first..workload.resources).step_by(WRITERS));
                scope.spawn(move || {
                    for (collection, object) in share.map(|index| population.object(index, 0)) {
                        admin.create(&collection, &object);
                    }
                });
            }
        });
        population
    }

    /// Changes one value of a resource's spec, and gives its key.
    pub fn edit(&self, index: usize, edition: u32) -> String {
        let resource = self.workload.resource(index);
        let (collection, object) = self.object(index, edition);
        self.admin
            .patch(&format!("{collection}/{}", resource.name), &json!({"spec": object["spec"]}));
        key(&resource.name, resource.namespace)
    }

    /// How many times the server has been asked for a list's first page.
    pub fn lists_begun(&self, cluster: &Cluster) -> usize {
        let requests = cluster.requests(&format!("/{PLURAL}?"));
        requests
            .iter()
            .filter(|url| url.contains("limit=500") && !url.contains("continue="))
            .count()
    }

    /// With the path of its collection.
    fn object(&self, index: usize, edition: u32) -> (String, Value) {
        let resource = self.workload.resource(index);
        let mut object: Value =
            serde_yaml::from_str(&resource.yaml(edition)).expect("the workload is valid YAML");
        object["apiVersion"] = format!("{GROUP}/{VERSION}").into();
        object["kind"] = KIND.into();
        (format!("/apis/{GROUP}/{VERSION}/namespaces/{}/{PLURAL}", resource.namespace), object)
    }
}

pub fn key(name: &str, namespace: &str) -> String {
    format!("{name}.{KIND}.{namespace}")
}
