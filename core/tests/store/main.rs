//! The store, driven through the backend ABI.

mod batches;
mod health;
mod lifecycle;
mod queries;
mod replay;
mod script;
mod typed;
mod warnings;
mod watchers;
