//! A Rust host that loads a source once, as `load.c` does.

use std::time::Duration;

use anyhow::{Result, ensure};
use liveconf_core::Store;

pub const SUBCOMMAND: &str = "load";

pub fn run(url: &str, kind: Option<String>) -> Result<()> {
    let builder = kind.into_iter().fold(Store::builder(url).once(), |it, kind| it.kind(kind));
    let store = builder.open(&liveconf_bundled::registry())?;
    ensure!(!store.wait_for_sync(Duration::from_mins(2))?.is_empty(), "nothing was found");
    // Like the C host, it leaves the freeing to the system.
    std::mem::forget(store);
    Ok(())
}
