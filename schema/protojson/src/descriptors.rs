//! Reads descriptor sets and `.proto` files.

use std::path::{Path, PathBuf};

use prost_reflect::DescriptorPool;

#[cfg(feature = "compiler")]
use crate::compiler::compile;

/// Descriptors cannot be read. The message names the file, if there is one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(String);

/// Reads a serialized `FileDescriptorSet`. It may leave out the well-known types.
pub fn from_bytes(bytes: &[u8]) -> Result<DescriptorPool, LoadError> {
    // The host may have added files of its own to the global pool.
    let global = DescriptorPool::global();
    let well_known =
        global.file_descriptor_protos().filter(|file| file.package() == "google.protobuf");
    let mut pool = DescriptorPool::new();
    pool.add_file_descriptor_protos(well_known.cloned())
        .and_then(|()| pool.decode_file_descriptor_set(bytes))
        .map_err(|error| LoadError(format!("not a valid descriptor set: {error}")))?;
    Ok(pool)
}

/// Reads a descriptor set or, with the `compiler` feature, a file whose name ends in `.proto`.
///
/// Imports are looked for in the file's folder, then among the well-known types.
pub fn load(path: impl AsRef<Path>) -> Result<DescriptorPool, LoadError> {
    load_with_includes(path, &[])
}

/// Like [`load`], with more folders to find imports in. They come before the file's own.
pub fn load_with_includes(
    path: impl AsRef<Path>,
    includes: &[PathBuf],
) -> Result<DescriptorPool, LoadError> {
    let path = path.as_ref();
    let in_file = |cause: String| LoadError(format!("{}: {cause}", path.display()));
    let bytes = if path.extension().is_some_and(|extension| extension == "proto") {
        compile(path, includes).map_err(in_file)?
    } else {
        std::fs::read(path).map_err(|error| in_file(error.to_string()))?
    };
    from_bytes(&bytes).map_err(|error| in_file(error.0))
}

#[cfg(not(feature = "compiler"))]
fn compile(_: &Path, _: &[PathBuf]) -> Result<Vec<u8>, String> {
    Err("this build reads only descriptor sets; make one with `protoc --include_imports -o FILE`"
        .into())
}
