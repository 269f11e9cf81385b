//! Serves a store over classic MCP and MCP over xDS, on one port.
//!
//! ```
//! use liveconf_core::{Registry, Store, memory};
//! use liveconf_serve::{Options, Server};
//!
//! let registry = Registry::new().register("memory", memory::Source::new().opener());
//! let store = Store::builder("memory://").open(&registry)?;
//! let server = Server::start(&store, Options::new("127.0.0.1:0".parse()?))?;
//! assert_ne!(server.address().port(), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! ```text
//! store → publisher → collection → edition ⇉ stream → connection
//!         (one thread, encodes once)         (one for each client, shares the bytes)
//! ```

mod activity;
mod collection;
mod connection;
mod logger;
mod options;
mod publisher;
mod server;
mod stream;
mod topic;

pub use activity::Activity;
pub use options::{Options, Tls};
pub use server::{Error, Server};
