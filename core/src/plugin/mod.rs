//! The ABI boundary. Apart from the wrappers in `backend::host`, all `unsafe` code is here.
//!
//! ```text
//! Store → foreign → abi::Plugin → export → a Rust Backend
//!   ↑                                            ↓
//!   └──── host_table ← abi::Host ← backend::Host ┘
//! ```

#![allow(unsafe_code, reason = "the ABI boundary")]

pub(crate) mod convert;
pub mod export;
pub(crate) mod foreign;
pub(crate) mod host_table;
pub(crate) mod load;
pub(crate) mod tap;
