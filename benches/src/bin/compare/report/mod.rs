//! Runs the comparisons, and writes their tables and a chart into the page on performance.
//!
//! The page has a region for each, from `<!-- NAME -->` to `<!-- end -->`. The table of targets and
//! the chart are made from the page, so they also cover regions that were not measured again.

mod chart;
mod machine;
mod targets;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::Common;

const ALL: &str = "render,secrets,files,ffi,kubernetes,mcp,templates,growth";

#[derive(Args)]
pub struct Options {
    /// The page to rewrite. The chart goes beside it, as performance.svg
    #[arg(long, default_value = "docs/performance.md")]
    page: PathBuf,
    /// Which comparisons to run
    #[arg(long, value_delimiter = ',', default_value = ALL)]
    only: Vec<String>,
    /// Flags for one of them, such as 'files --peer Mixer=PATH'; may be repeated
    #[arg(long, value_name = "NAME FLAGS")]
    with: Vec<String>,
}

pub fn write(common: &Common, options: &Options) -> Result<()> {
    let liveconf = common.liveconf()?;
    let mut page = fs::read_to_string(&options.page).context("cannot read the page")?;
    page = fill(&page, "machine", &machine::describe()?)?;
    page = fill(&page, "sizes", &machine::sizes(&liveconf)?)?;
    for name in &options.only {
        eprintln!("== {name}");
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(name).arg("--liveconf").arg(&liveconf).arg(format!("--seed={}", common.seed));
        command
            .args(common.library.iter().flat_map(|path| ["--library".as_ref(), path.as_os_str()]));
        let flags = options.with.iter().filter_map(|it| it.strip_prefix(&format!("{name} ")));
        command.args(flags.flat_map(str::split_whitespace));
        let output = command.stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "{name} ended with {}", output.status);
        page = fill(&page, name, &String::from_utf8(output.stdout)?)?;
        // After each, so that a later failure loses nothing.
        let ratios = targets::find(&page);
        page = fill(&page, "targets", &targets::table(&ratios))?;
        fs::write(options.page.with_file_name("performance.svg"), chart::draw(&ratios))?;
        fs::write(&options.page, &page)?;
    }
    Ok(())
}

fn fill(page: &str, region: &str, text: &str) -> Result<String> {
    let (start, end) = (format!("<!-- {region} -->"), "<!-- end -->");
    let missing = || format!("the page has no region from {start} to {end}");
    let (before, rest) = page.split_once(&start).with_context(missing)?;
    let (_, after) = rest.split_once(end).with_context(missing)?;
    Ok(format!("{before}{start}\n\n{}\n\n{end}{after}", text.trim()))
}
