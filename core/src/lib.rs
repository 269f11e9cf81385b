//! A live configuration store.

pub mod json;
mod resource;

pub use resource::Item;
