//! Converts between protobuf JSON and the protobuf wire format, by descriptor.
//!
//! Neither direction builds a message in between. Errors name a field and never quote a value.
//!
//! ```
//! use liveconf_protojson::{decode, encode, from_bytes};
//!
//! let well_known = from_bytes(&[])?;
//! let duration = well_known.get_message_by_name("google.protobuf.Duration").unwrap();
//! let encoded = encode(r#""1m30s""#, &duration)?;
//! assert_eq!(decode(&encoded.bytes, &duration)?.json, r#""90s""#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "compiler")]
mod compiler;
mod decode;
mod descriptors;
mod encode;
mod error;
mod time;
mod well_known;

pub use decode::{Decoded, UnknownField, decode, decode_into};
pub use descriptors::{LoadError, from_bytes, load, load_with_includes};
pub use encode::{Encoded, encode, field_named};
pub use error::Error;
pub use prost_reflect::{self, DescriptorPool, MessageDescriptor};
