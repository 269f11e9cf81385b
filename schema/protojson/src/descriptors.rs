//! Reads descriptor sets and `.proto` files.

use std::path::{Path, PathBuf};

use prost_reflect::DescriptorPool;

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

#[cfg(feature = "compiler")]
fn compile(path: &Path, includes: &[PathBuf]) -> Result<Vec<u8>, String> {
    // The compiler finds a file's import name by prefix, so all paths must be spelled alike.
    let absolute = |path: &Path| std::path::absolute(path).map_err(|error| error.to_string());
    let path = absolute(path)?;
    std::fs::metadata(&path).map_err(|error| error.to_string())?;
    let folders = includes.iter().map(PathBuf::as_path).chain(path.parent());
    let folders: Vec<_> = folders.map(absolute).collect::<Result<_, _>>()?;
    // Only the `Debug` form has the line and column.
    let describe = |error: protox::Error| format!("{error:?}");
    let mut compiler = protox::Compiler::new(folders).map_err(describe)?;
    compiler.include_imports(true).open_file(&path).map_err(describe)?;
    Ok(compiler.encode_file_descriptor_set())
}

#[cfg(not(feature = "compiler"))]
fn compile(_: &Path, _: &[PathBuf]) -> Result<Vec<u8>, String> {
    Err("this build reads only descriptor sets; make one with `protoc --include_imports -o FILE`"
        .into())
}
