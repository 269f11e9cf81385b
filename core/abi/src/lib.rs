//! The binary interface between liveconf and its backend plugins.
//!
//! Rust plugins use the safe `Backend` trait of `liveconf-core` and never name these types.
//!
//! Each side's table is a frozen [`Header`] and then one frozen block of functions per revision.
//! A block is present if the header's size covers it, so old plugins load in new hosts and the
//! reverse. Nothing here ever changes shape: new abilities arrive as new blocks and new flags.
//!
//! Every pointer and string is borrowed for the length of the call that it is passed to.

mod data;
mod tables;

pub use data::*;
pub use tables::*;
