//! The flags that several commands share, each defined once.

mod plugins;
mod schemas;
mod source;

pub use plugins::PluginFlags;
pub use schemas::SchemaFlags;
pub use source::{
    DEFAULT_URL, SourceArgs, SourceFlags, Span, credential_parser, source_url, url_parser,
};

use crate::output::Secrecy;
use crate::output::resources::Format;

#[derive(clap::Args)]
pub struct SecretFlags {
    /// Show the values of sensitive resources, as an explicit -o json, jsonl or yaml does
    #[arg(long)]
    show_secrets: bool,
}

impl SecretFlags {
    /// Whoever names a document format means to use the documents, and needs them whole.
    pub fn secrecy(&self, named_format: Option<Format>) -> Secrecy {
        if self.show_secrets || named_format.is_some_and(|format| format != Format::Table) {
            Secrecy::Show
        } else {
            Secrecy::Hide
        }
    }
}
