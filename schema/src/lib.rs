//! Protobuf-typed specs, and validation by JSON Schema or CRD, for a liveconf store.
//!
//! ```no_run
//! use liveconf_core::{Registry, Store};
//! use liveconf_schema::{ProtobufSpec, Schemas};
//!
//! let schemas = Schemas::new().file_for("rule", "policy.proto")?.file("crds.yaml")?;
//! let store = schemas.apply(Store::builder("fs://config")).open(&Registry::new())?;
//! if let Some(rule) = store.snapshot().get("rule", "shop", "web") {
//!     let wire_format = rule.spec::<ProtobufSpec>().map(ProtobufSpec::bytes);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod crd;
mod file;
mod json_schema;
mod messages;
mod protobuf;
mod report;
mod schemas;
mod validation;

pub use liveconf_protojson::{self as protojson, prost_reflect};
pub use protobuf::{Protobuf, ProtobufSpec};
pub use schemas::Schemas;

/// A schema cannot be read or bound. The message names its file, if it has one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn of(source: &str, cause: impl std::fmt::Display) -> Self {
        Self(format!("{source}: {cause}"))
    }
}

impl From<protojson::LoadError> for Error {
    fn from(error: protojson::LoadError) -> Self {
        Self(error.to_string())
    }
}

/// Makes doctests of the manual's Rust examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/store.md")]
#[doc = include_str!("../../docs/typed-specs.md")]
struct Manual;
