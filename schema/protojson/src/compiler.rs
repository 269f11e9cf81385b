//! Compiles a `.proto` file to a descriptor set.

use std::path::{Path, PathBuf};

use liveconf_core::document;
use protox::file::{
    ChainFileResolver, File, FileResolver, GoogleFileResolver, IncludeFileResolver,
};
use protox::{Compiler, Error};

pub(crate) fn compile(path: &Path, includes: &[PathBuf]) -> Result<Vec<u8>, String> {
    // The compiler finds a file's import name by prefix, so all paths must be spelled alike.
    let absolute = |path: &Path| std::path::absolute(path).map_err(|error| error.to_string());
    let path = absolute(path)?;
    std::fs::metadata(&path).map_err(|error| error.to_string())?;
    let folders = includes.iter().map(PathBuf::as_path).chain(path.parent());
    let folders: Vec<_> = folders.map(absolute).collect::<Result<_, _>>()?;
    refuse_shadow(&path, &folders)?;

    let mut resolver = ChainFileResolver::new();
    folders.into_iter().for_each(|folder| resolver.add(Folder(folder)));
    resolver.add(GoogleFileResolver::new());
    let mut compiler = Compiler::with_file_resolver(resolver);
    // Only the `Debug` form has the line and column.
    compiler.include_imports(true).open_file(&path).map_err(|error| format!("{error:?}"))?;
    Ok(compiler.encode_file_descriptor_set())
}

/// The compiler opens a file by its import name, which an earlier folder may have too.
fn refuse_shadow(path: &Path, folders: &[PathBuf]) -> Result<(), String> {
    let name = folders.iter().find_map(|folder| Folder(folder.clone()).resolve_path(path));
    let mut namesakes = folders.iter().filter_map(|folder| Some(folder.join(name.as_ref()?)));
    match namesakes.find(|namesake| namesake.exists()) {
        Some(first) if first.canonicalize().ok() != path.canonicalize().ok() => {
            Err(format!("it is shadowed by {}, in a folder of imports", first.display()))
        }
        _ => Ok(()),
    }
}

/// Unlike the compiler's own resolver, it takes a byte order mark and UTF-16.
struct Folder(PathBuf);

impl FileResolver for Folder {
    fn resolve_path(&self, path: &Path) -> Option<String> {
        IncludeFileResolver::new(self.0.clone()).resolve_path(path)
    }

    fn open_file(&self, name: &str) -> Result<File, Error> {
        let failure = |cause: &dyn std::fmt::Display| Error::new(format!("{name}: {cause}"));
        let bytes = std::fs::read(self.0.join(name)).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => Error::file_not_found(name),
            _ => failure(&error),
        })?;
        File::from_source(name, &document::decode(&bytes).map_err(|error| failure(&error))?)
    }
}
