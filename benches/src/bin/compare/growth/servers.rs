//! Each network backend, on a real server.

use anyhow::Result;
use liveconf_benches::workload::{Folder, Workload};
use liveconf_testkit::Port;
use liveconf_testkit::consul::{self, Consul};
use liveconf_testkit::kubernetes::Cluster;
use liveconf_testkit::nomad::{self, Nomad};
use liveconf_testkit::vault::{ROOT_TOKEN, Vault};
use serde_json::json;

use super::Options;
use super::bench::{Bench, Files, Job, RENDER, one_template_each};
use crate::Common;
use crate::mcp::server::Server;

pub fn measure(common: &Common, options: &Options) -> Result<()> {
    let mut bench = Bench::new(common, options)?;
    // Each server goes before the next comes.
    for rows in [consul_rows, vault_rows, nomad_rows, kubernetes_rows] {
        rows(&mut bench)?;
    }
    served_rows(&mut bench, common.seed)?;
    println!("### On servers\n\n{}", bench.table);
    Ok(())
}

fn load_and_render(bench: &Bench, (url, kind): (&str, Option<&str>), render: &str) -> Vec<Job> {
    let mut jobs = bench.loads(url, kind);
    jobs.push(bench.command("`render`, a template each", render));
    jobs
}

fn consul_rows(bench: &mut Bench) -> Result<()> {
    let consul = Consul::start(consul::Options::default());
    let url = format!("consul://{}/app/", consul.address());
    let render = format!("{RENDER} -consul-addr {}", consul.address());
    bench.rows((500, "Consul keys"), load_and_render(bench, (&url, None), &render), |size| {
        consul.put_keys((0..size).map(|n| (format!("app/{n}"), "value")));
        Ok(one_template_each(size, "{{ key `app/N` }}"))
    })?;
    let jobs = load_and_render(bench, (&url, Some("instance")), &render);
    bench.rows((100, "Consul services"), jobs, |size| {
        for n in 0..size {
            consul.register(&consul::instance(&format!("s{n}"), "n2", 80, "passing"));
        }
        Ok(one_template_each(size, "{{ range service `sN` }}{{ .Port }}{{ end }}"))
    })
}

fn vault_rows(bench: &mut Bench) -> Result<()> {
    let vault = Vault::start(&[]);
    let address = vault.address();
    let url = format!("vault://{address}/secret/?token={ROOT_TOKEN}");
    let render = format!("{RENDER} -vault-addr http://{address} -vault-token {ROOT_TOKEN}");
    bench.rows((100, "Vault secrets"), load_and_render(bench, (&url, None), &render), |size| {
        for n in 0..size {
            vault.put(&format!("secret/data/{n}"), &json!({"data": {"a": "b"}}));
        }
        Ok(one_template_each(size, "{{ (secret `secret/N`).Data.data.a }}"))
    })
}

fn nomad_rows(bench: &mut Bench) -> Result<()> {
    let nomad = Nomad::start(nomad::Options::default());
    let url = format!("nomad://{}/app/", nomad.address());
    bench.rows((50, "Nomad variables"), load_and_render(bench, (&url, None), RENDER), |size| {
        for n in 0..size {
            nomad.put(&format!("app/{n}"), &json!({"a": "b"}));
        }
        let mut files = one_template_each(size, "{{ (nomadVar `app/N`).a }}");
        files[0].1 += &format!("nomad {{ address = \"http://{}\" }}", nomad.address());
        Ok(files)
    })
}

fn kubernetes_rows(bench: &mut Bench) -> Result<()> {
    let cluster = Cluster::start(&[]);
    let url = format!("k8s://{}", cluster.admin_kubeconfig().display());
    bench.rows((200, "ConfigMaps"), bench.loads(&url, Some("ConfigMap")), |size| {
        for n in 0..size {
            let map = json!({"metadata": {"name": format!("m{n}")}, "data": {"a": "b"}});
            // The larger set takes in the smaller, whose members are refused as already there.
            let _ = cluster.admin.send("POST", "/api/v1/namespaces/default/configmaps", Some(&map));
        }
        Ok(Files::new())
    })
}

/// The server is `liveconf serve`. It starts afresh for each size, at the same address.
fn served_rows(bench: &mut Bench, seed: u64) -> Result<()> {
    let (liveconf, port) = (bench.liveconf.clone(), Port::reserve());
    let address = port.address();
    for (scheme, shape) in [("mcp", "resources over MCP"), ("xds", "resources over xDS")] {
        let mut served = None;
        let jobs = bench.loads(&format!("{scheme}://{address}"), None);
        bench.rows((10_000, shape), jobs, |resources| {
            served = None;
            let folder = Folder::create(Workload { seed, resources }, resources.div_ceil(10))?;
            served = Some((
                Server::liveconf_at(&address.to_string(), &liveconf, &folder.path())?,
                folder,
            ));
            Ok(Files::new())
        })?;
    }
    Ok(())
}
