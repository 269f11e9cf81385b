//! From source to a tree in which every variable is a slot and every function a direct call.

mod blocks;
mod lexer;
mod literal;
pub mod number;
mod parser;
mod pipeline;
mod recovery;
mod repeatable;
mod resolve;
mod scope;
pub mod tree;

pub use parser::{parse, parse_leniently};
pub use recovery::MOST_MISTAKES;
pub use tree::Program;
