//! The machine that measured, and the size of what was built.

use std::fs;
use std::path::Path;

use anyhow::Result;
use liveconf_benches::table::{Bytes, Figure, Table};
use procfs::{CpuInfo, Current, KernelVersion, Meminfo};

pub fn describe() -> Result<String> {
    let (cpus, memory, kernel) =
        (CpuInfo::current()?, Meminfo::current()?, KernelVersion::current()?);
    Ok(format!(
        "The machine has {} cores of an {}, {} GiB of memory and Linux {}.{}.",
        std::thread::available_parallelism()?,
        cpus.model_name(0).unwrap_or("unknown processor"),
        memory.mem_total >> 30,
        kernel.major,
        kernel.minor,
    ))
}

/// The program, and the shared libraries beside it.
pub fn sizes(liveconf: &Path) -> Result<String> {
    let beside = fs::read_dir(liveconf.with_file_name(""))?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = beside.filter(|it| it.extension() == Some("so".as_ref())).collect();
    files.sort();
    let mut table = Table::new(["Size".into()]);
    for file in [liveconf.into()].into_iter().chain(files) {
        let name = format!("`{}`", file.file_name().unwrap_or_default().display());
        table.texts(&name, [Bytes(file.metadata()?.len()).written()].into_iter());
    }
    Ok(table.to_string())
}
