//! `libliveconf`: the store for C and C++. `include/liveconf.h` is generated from this crate.
//!
//! It only converts: each function checks its pointers, calls the Rust API, and reports a status.
//! Names and comments are written for the header, which also states the rules for callers.

#![allow(unsafe_code, reason = "the C boundary")]
#![allow(
    non_camel_case_types,
    clippy::enum_variant_names,
    reason = "the names are those of the header"
)]
#![allow(clippy::missing_safety_doc, reason = "the header's rules are every function's contract")]

// The header has the modules in this order.
mod pointers;
mod status;
mod text;

// Opening.
mod options;
mod registry;
mod selector;
mod store;

// Reading.
mod snapshot;

mod iter;
mod resource;

mod json;
mod schema;

// Following.
mod health;
mod watcher;
