//! Compiling and running templates, beside Go's `text/template` on the same data.

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use liveconf_benches::samples::Samples;
use liveconf_benches::table::Table;
use liveconf_benches::templates::{CASES, Case};
use liveconf_template::{Functions, Value};
use nix::time::ClockId;

const GO: liveconf_testkit::Package =
    liveconf_testkit::Package { name: "go-nocgo", version: "1.26.3" };

#[derive(Args)]
pub struct Options {
    /// The Go toolchain [default: one from conda-forge]
    #[arg(long, value_name = "PATH")]
    go: Option<PathBuf>,
    /// How many times each side is measured, in turn; the median is shown
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The least CPU time of one measurement
    #[arg(long, default_value_t = 200, value_name = "MILLISECONDS")]
    period: u64,
    /// Have Go compile a regular expression at every call, and not once
    #[arg(long)]
    recompile_patterns: bool,
}

/// One measurement of one side, in CPU time.
struct Round {
    compile: Duration,
    run: Duration,
    output: Vec<u8>,
}

pub fn compare(seed: u64, options: &Options) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    fs::write(folder.join("peer.go"), include_str!("peer.go"))?;
    let go = options.go.clone().unwrap_or_else(|| GO.program("go"));
    let mut build = Command::new(&go);
    stdout(
        build.args(["build", "-o", "peer", "peer.go"]).env("CGO_ENABLED", "0").current_dir(folder),
    )?;
    let version = stdout(Command::new(&go).args(["env", "GOVERSION"]))?;

    let period = Duration::from_millis(options.period);
    let mut table = Table::new(["liveconf".into(), format!("text/template, {}", version.trim())]);
    for case in &CASES {
        let catalog = case.catalog(seed);
        fs::write(folder.join("template"), case.source)?;
        fs::write(folder.join("data.json"), serde_json::to_vec(&catalog)?)?;
        let dot = catalog.to_value();
        let (mut compile, mut run) = <([Samples<Duration>; 2], [Samples<Duration>; 2])>::default();
        let mut bytes = 0;
        for _ in 0..options.rounds {
            let sides = [ours(case, &dot, period)?, theirs(folder, options)?];
            ensure!(sides[0].output == sides[1].output, "the outputs of {} differ", case.name);
            bytes = sides[0].output.len();
            for (side, round) in sides.iter().enumerate() {
                compile[side].push(round.compile);
                run[side].push(round.run);
            }
        }
        table.figures(&format!("`{}`: compile", case.name), compile.iter().map(Samples::median));
        let target = if case.services >= 1_000 { 8 } else { 3 };
        table.figures(
            &format!("`{}`: run, {bytes} bytes (target: {target}x)", case.name),
            run.iter().map(Samples::median),
        );
    }
    println!("CPU time. The outputs are identical.\n\n{table}");
    Ok(())
}

fn ours(case: &Case, dot: &Value, period: Duration) -> Result<Round> {
    let functions = Functions::standard();
    let compile = measure(period, || case.compile(&functions))?;
    let template = case.compile(&functions)?;
    let mut output = template.render(dot)?;
    let run = measure(period, || {
        output.clear();
        template.run(dot, &mut (), &mut output)
    })?;
    Ok(Round { compile, run, output })
}

/// Doubles the number of repeats until they fill `period`, and gives the time of one.
fn measure<T>(
    period: Duration,
    mut work: impl FnMut() -> liveconf_template::Result<T>,
) -> Result<Duration> {
    let cpu_time = || ClockId::CLOCK_PROCESS_CPUTIME_ID.now().map(Duration::from);
    let mut repeats = 1;
    loop {
        let start = cpu_time()?;
        for _ in 0..repeats {
            black_box(work()?);
        }
        let spent = cpu_time()? - start;
        if spent >= period {
            return Ok(spent / repeats);
        }
        repeats *= 2;
    }
}

fn theirs(folder: &Path, options: &Options) -> Result<Round> {
    let flags = [
        format!("-period={}ms", options.period),
        format!("-recompile={}", options.recompile_patterns),
    ];
    let figures = stdout(Command::new(folder.join("peer")).args(flags).current_dir(folder))?;
    let (compile, run) = figures.trim().split_once(' ').context("expected two figures from Go")?;
    Ok(Round {
        compile: Duration::from_nanos(compile.parse()?),
        run: Duration::from_nanos(run.parse()?),
        output: fs::read(folder.join("output"))?,
    })
}

fn stdout(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
