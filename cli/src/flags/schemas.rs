//! Which schemas to check resources against.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use liveconf_schema::Schemas;

#[derive(clap::Args)]
#[command(next_help_heading = "Schema options")]
pub struct SchemaFlags {
    /// Check against a CRD file, JSON Schema, .proto file or descriptor set; may be repeated
    ///
    /// KIND=FILE binds it to one kind, and KIND=FILE#full.Name picks the protobuf message.
    #[arg(long = "schema", value_name = "[KIND=]FILE", value_hint = ValueHint::FilePath)]
    schemas: Vec<PathBuf>,

    /// Look for the imports of .proto files in this folder too; may be repeated
    #[arg(short = 'I', long = "proto-path", value_name = "DIR", value_hint = ValueHint::DirPath)]
    proto_paths: Vec<PathBuf>,

    /// Count an unknown field as a fault; `check` also fails if it finds no resource, or none for a
    /// KIND=FILE
    #[arg(long)]
    pub strict: bool,
}

impl SchemaFlags {
    /// The kind of each `KIND=FILE`.
    pub fn bound_kinds(&self) -> impl Iterator<Item = &str> {
        self.schemas.iter().filter_map(|argument| Some(binding(argument)?.0))
    }

    pub fn load(&self) -> Result<Schemas, liveconf_schema::Error> {
        let empty = Schemas::new().strict(self.strict);
        let empty = self.proto_paths.iter().fold(empty, Schemas::proto_path);
        self.schemas.iter().try_fold(empty, |schemas, argument| match binding(argument) {
            None => schemas.file(argument),
            Some((kind, target)) => match target.rsplit_once('#') {
                Some((file, message)) if !Path::new(target).exists() => {
                    schemas.message_in_file(kind, file, message)
                }
                _ => schemas.file_for(kind, target),
            },
        })
    }
}

/// Splits `KIND=FILE`, unless the whole is a path that holds a `=`.
fn binding(argument: &Path) -> Option<(&str, &str)> {
    let (kind, target) = argument.to_str()?.split_once('=')?;
    (!kind.is_empty() && !kind.contains('/') && !argument.exists()).then_some((kind, target))
}
