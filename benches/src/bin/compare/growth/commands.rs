//! Whole commands, on inputs of awkward shapes.

use std::fs;
use std::path::Path;

use anyhow::Result;
use liveconf_benches::samples::Samples;
use liveconf_benches::table::{Bytes, Figure, Table};
use liveconf_benches::workload::Workload;
use liveconf_testkit::consul::{self, Consul};
use liveconf_testkit::kubernetes::Cluster;
use liveconf_testkit::nomad::{self, Nomad};
use liveconf_testkit::vault::{ROOT_TOKEN, Vault};
use serde_json::json;
use tempfile::TempDir;

use super::Options;
use super::meter::{HEADINGS, cells, cost_of};
use crate::Common;

/// The cheapest of these is taken.
const RUNS: usize = 2;

/// Paths with their contents.
type Files = Vec<(String, String)>;

struct Bench<'a> {
    common: &'a Common,
    options: &'a Options,
    table: Table,
}

impl<'a> Bench<'a> {
    fn new(common: &'a Common, options: &'a Options) -> Self {
        Self { common, options, table: Table::new(HEADINGS.map(String::from)) }
    }

    /// Adds a row for each command. `input` makes what they read, at a given size. Whatever they
    /// write goes under `out`, which each run finds empty.
    fn rows(
        &mut self,
        (usual, shape): (usize, &str),
        commands: &[(&str, &str)],
        input: impl Fn(usize) -> Files,
    ) -> Result<()> {
        let (liveconf, sizes) = (self.common.liveconf()?, self.options.sizes(usual));
        let mut costs = vec![Vec::new(); commands.len()];
        for size in sizes {
            eprintln!("  {size} {shape}");
            let folder = written(input(size))?;
            for ((_, arguments), costs) in commands.iter().zip(&mut costs) {
                let runs = (0..RUNS).map(|_| {
                    let _ = fs::remove_dir_all(folder.path().join("out"));
                    cost_of(&liveconf, arguments, folder.path())
                });
                costs
                    .extend(runs.collect::<Result<Vec<_>>>()?.into_iter().min_by_key(|it| it.wall));
            }
        }
        for ((name, _), costs) in commands.iter().zip(costs) {
            self.table.texts(&format!("{name}, {} {shape}", sizes[0]), cells([costs[0], costs[1]]));
        }
        Ok(())
    }
}

fn written(files: Files) -> Result<TempDir> {
    let folder = TempDir::with_prefix("liveconf-bench-")?;
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        fs::write(path, text)?;
    }
    nix::unistd::syncfs(fs::File::open(folder.path())?)?;
    Ok(folder)
}

fn rule(number: usize, value: &str) -> String {
    format!("kind: rule\nmetadata: {{name: r{number}}}\nspec:\n  value: {value}\n")
}

const LIST: (&str, &str) = ("`list`", "list in -o jsonl");
const RENDER: &str = "render -once -config config";

fn template(contents: &str, target: &str) -> String {
    format!("template {{\n contents = {contents:?}\n {target}\n}}\n")
}

pub fn on_files(common: &Common, options: &Options) -> Result<()> {
    start_up(common)?;
    let mut bench = Bench::new(common, options);
    let all = [
        LIST,
        ("`list -o yaml`", "list in -o yaml"),
        ("`get`", "get in r0.rule.default"),
        ("`check`", "check in"),
        ("`diff`", "diff in in"),
    ];
    bench.rows((10_000, "resources in one file"), &all, |resources| {
        let text = Workload { seed: common.seed, resources }.yaml(0);
        vec![("in/all.yaml".into(), format!("{text}---\n{}", rule(0, "1")))]
    })?;
    let reads =
        "{{ range resources `./in` `rule` }}{{ .metadata.name }} {{ .spec.value }}\n{{ end }}";
    let config = || ("config".into(), template(reads, "destination = \"out/all\""));
    let list_and_render = [LIST, ("`render` of `resources`", RENDER)];
    bench.rows((10_000, "tiny files"), &list_and_render, |size| {
        let files = (0..size).map(|n| (format!("in/{}/{n}.yaml", n / 1000), rule(n, "1")));
        files.chain([config()]).collect()
    })?;
    bench.rows((100, "nested folders"), &[LIST], |size| {
        (0..size).map(|n| (format!("in/{}r.yaml", "d/".repeat(n)), rule(n, "1"))).collect()
    })?;
    bench.rows((10, "values of 1 MB"), &list_and_render, |size| {
        let files = (0..size).map(|n| (format!("in/{n}.yaml"), rule(n, &"v".repeat(1_000_000))));
        files.chain([config()]).collect()
    })?;
    bench.rows(
        (500, "templates"),
        &[("`render`", RENDER), ("`lint`", "lint -config config")],
        |size| {
            let block = |n| {
                template(&format!("{{{{ add {n} 1 }}}}"), &format!("destination = \"out/{n}\""))
            };
            vec![("config".into(), (0..size).map(block).collect())]
        },
    )?;
    bench.rows((500, "emitted files"), &[("`render`", RENDER)], |size| {
        let emits =
            format!("{{{{ range loop {size} }}}}{{{{ emit (print .) `text` }}}}{{{{ end }}}}");
        vec![("config".into(), template(&emits, "destination_dir = \"out\""))]
    })?;
    println!("### Commands on files\n\n{}", bench.table);
    Ok(())
}

fn start_up(common: &Common) -> Result<()> {
    let config = template("{{ env `HOME` }}", "destination = \"out\"");
    let folder = written(vec![("in/a.yaml".into(), rule(0, "1")), ("config".into(), config)])?;
    let mut table = Table::new(["Time", "CPU", "Peak memory"].map(String::from));
    for (name, arguments) in [LIST, ("`render -once`, unchanged", RENDER)] {
        let (mut wall, mut cpu, mut memory) = <(Samples<_>, Samples<_>, Samples<_>)>::default();
        for _ in 0..21 {
            let cost = cost_of(&common.liveconf()?, arguments, folder.path())?;
            wall.push(cost.wall);
            cpu.push(cost.cpu);
            memory.push(Bytes(cost.memory));
        }
        let times = [wall, cpu].map(|it| it.median().map(Figure::written));
        table
            .texts(name, times.into_iter().chain([memory.median().map(Figure::written)]).flatten());
    }
    println!("### Start-up, on one tiny file\n\n{table}");
    Ok(())
}

pub fn on_servers(common: &Common, options: &Options) -> Result<()> {
    let mut bench = Bench::new(common, options);
    // Each server goes before the next comes.
    for rows in [consul_rows, vault_rows, nomad_rows, kubernetes_rows] {
        rows(&mut bench)?;
    }
    println!("### Commands on servers\n\n{}", bench.table);
    Ok(())
}

/// A template for each of `size` things, whose number stands for `N` in `call`.
fn one_template_each(size: usize, call: &str) -> Files {
    let block = |n: usize| {
        template(&call.replace('N', &n.to_string()), &format!("destination = \"out/{n}\""))
    };
    vec![("config".into(), (0..size).map(block).collect())]
}

fn consul_rows(bench: &mut Bench) -> Result<()> {
    let consul = Consul::start(consul::Options::default());
    let address = consul.address();
    let (list, render) = (
        format!("list consul://{address}/app/ -o jsonl"),
        format!("{RENDER} -consul-addr {address}"),
    );
    let commands = [("`list`", &*list), ("`render`, a template each", &*render)];
    bench.rows((500, "Consul keys"), &commands, |size| {
        consul.put_keys((0..size).map(|n| (format!("app/{n}"), "value")));
        one_template_each(size, "{{ key `app/N` }}")
    })?;
    let list = format!("list consul://{address} --kind instance -o jsonl");
    bench.rows((100, "Consul services"), &[("`list`", &list), commands[1]], |size| {
        (0..size).for_each(|n| {
            consul.register(&consul::instance(&format!("s{n}"), "n2", 80, "passing"))
        });
        one_template_each(size, "{{ range service `sN` }}{{ .Port }}{{ end }}")
    })
}

fn vault_rows(bench: &mut Bench) -> Result<()> {
    let vault = Vault::start(&[]);
    let address = vault.address();
    let list = format!("list vault://{address}/secret/?token={ROOT_TOKEN} -o jsonl");
    let render = format!("{RENDER} -vault-addr http://{address} -vault-token {ROOT_TOKEN}");
    bench.rows(
        (100, "Vault secrets"),
        &[("`list`", &list), ("`render`, a template each", &render)],
        |size| {
            (0..size).for_each(|n| {
                drop(vault.put(&format!("secret/data/{n}"), &json!({"data": {"a": "b"}})))
            });
            one_template_each(size, "{{ (secret `secret/N`).Data.data.a }}")
        },
    )
}

fn nomad_rows(bench: &mut Bench) -> Result<()> {
    let nomad = Nomad::start(nomad::Options::default());
    let list = format!("list nomad://{}/app/ -o jsonl", nomad.address());
    bench.rows(
        (50, "Nomad variables"),
        &[("`list`", &list), ("`render`, a template each", RENDER)],
        |size| {
            (0..size).for_each(|n| drop(nomad.put(&format!("app/{n}"), &json!({"a": "b"}))));
            let mut files = one_template_each(size, "{{ (nomadVar `app/N`).a }}");
            files[0].1 += &format!("nomad {{ address = \"http://{}\" }}", nomad.address());
            files
        },
    )
}

fn kubernetes_rows(bench: &mut Bench) -> Result<()> {
    let cluster = Cluster::start(&[]);
    let list = format!(
        "list k8s://{} --kind ConfigMap -n default -o jsonl",
        cluster.admin_kubeconfig().display()
    );
    bench.rows((200, "ConfigMaps"), &[("`list`", &list)], |size| {
        for n in 0..size {
            let map = json!({"metadata": {"name": format!("m{n}")}, "data": {"a": "b"}});
            // The larger set takes in the smaller, whose members are refused as already there.
            let _ = cluster.admin.send("POST", "/api/v1/namespaces/default/configmaps", Some(&map));
        }
        Files::new()
    })
}
