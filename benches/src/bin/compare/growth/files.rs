//! Files of awkward shapes, and start-up on a tiny one.

use anyhow::Result;
use liveconf_benches::samples::Samples;
use liveconf_benches::table::{Bytes, Figure, Table};
use liveconf_benches::workload::Workload;

use super::Options;
use super::bench::{Bench, RENDER, one_template_each, template, written};
use super::meter::cost_of;
use crate::Common;

fn rule(number: usize, value: &str) -> String {
    format!("kind: rule\nmetadata: {{name: r{number}}}\nspec:\n  value: {value}\n")
}

pub fn measure(common: &Common, options: &Options) -> Result<()> {
    let mut bench = Bench::new(common, options)?;
    start_up(&bench)?;
    let mut all = bench.loads("in", None);
    all.extend([
        bench.command("`list -o yaml`", "list in -o yaml"),
        bench.command("`get`", "get in r0.rule.default"),
        bench.command("`check`", "check in"),
        bench.command("`diff`", "diff in in"),
    ]);
    bench.rows((10_000, "resources in one file"), all, |resources| {
        let text = Workload { seed: common.seed, resources }.yaml(0);
        Ok(vec![("in/all.yaml".into(), format!("{text}---\n{}", rule(0, "1")))])
    })?;

    let reads =
        "{{ range resources `./in` `rule` }}{{ .metadata.name }} {{ .spec.value }}\n{{ end }}";
    let config = || ("config".into(), template(reads, "destination = \"out/all\""));
    let load_and_render = |bench: &Bench| {
        bench
            .loads("in", None)
            .into_iter()
            .chain([bench.command("`render` of `resources`", RENDER)])
    };
    bench.rows((10_000, "tiny files"), load_and_render(&bench), |size| {
        let files = (0..size).map(|n| (format!("in/{}/{n}.yaml", n / 1000), rule(n, "1")));
        Ok(files.chain([config()]).collect())
    })?;
    bench.rows((100, "nested folders"), bench.loads("in", None), |size| {
        Ok((0..size).map(|n| (format!("in/{}r.yaml", "d/".repeat(n)), rule(n, "1"))).collect())
    })?;
    bench.rows((10, "values of 1 MB"), load_and_render(&bench), |size| {
        let files = (0..size).map(|n| (format!("in/{n}.yaml"), rule(n, &"v".repeat(1_000_000))));
        Ok(files.chain([config()]).collect())
    })?;

    let both = [bench.command("`render`", RENDER), bench.command("`lint`", "lint -config config")];
    bench.rows((500, "templates"), both, |size| Ok(one_template_each(size, "{{ add N 1 }}")))?;
    bench.rows((500, "emitted files"), [bench.command("`render`", RENDER)], |size| {
        let emits =
            format!("{{{{ range loop {size} }}}}{{{{ emit (print .) `text` }}}}{{{{ end }}}}");
        Ok(vec![("config".into(), template(&emits, "destination_dir = \"out\""))])
    })?;
    println!("### On files\n\n{}", bench.table);
    Ok(())
}

fn start_up(bench: &Bench) -> Result<()> {
    let config = template("{{ env `HOME` }}", "destination = \"out\"");
    let folder = written(vec![("in/a.yaml".into(), rule(0, "1")), ("config".into(), config)])?;
    let mut table = Table::new(["Time", "CPU", "Peak memory"].map(String::from));
    let render = bench.command("`render -once`, unchanged", RENDER);
    for job in bench.loads("in", None).into_iter().chain([render]) {
        let (mut wall, mut cpu, mut memory) = <(Samples<_>, Samples<_>, Samples<_>)>::default();
        for _ in 0..21 {
            let cost = cost_of(&job.program, &job.arguments, folder.path())?;
            wall.push(cost.wall);
            cpu.push(cost.cpu);
            memory.push(Bytes(cost.memory));
        }
        let times = [wall, cpu].map(|it| it.median().map(Figure::written));
        let memory = memory.median().map(Figure::written);
        table.texts(job.name, times.into_iter().chain([memory]).flatten());
    }
    println!("### Start-up, on one tiny file\n\n{table}");
    Ok(())
}
