//! Generates the protocol's types, and the descriptors of Istio's bodies.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let out = PathBuf::from(env::var("OUT_DIR")?);

    tonic_prost_build::configure()
        .build_client(false)
        .bytes(".")
        .btree_map(".")
        // It may hold secrets.
        .skip_debug([".liveconf.v1.Document"])
        .include_file("messages.rs")
        .compile_fds(protox::compile(["mcp.proto", "discovery.proto"], ["proto"])?)?;

    for protocol in ["mcp", "xds"] {
        let files = ["istio/policy.proto".into(), format!("istio/networking_{protocol}.proto")];
        let mut compiler = protox::Compiler::new(["proto"])?;
        compiler.include_imports(true).open_files(files)?;
        fs::write(out.join(format!("{protocol}.pb")), compiler.encode_file_descriptor_set())?;
    }
    Ok(())
}
