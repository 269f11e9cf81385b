//! A live configuration store.
//!
//! A [`Store`] mirrors a source into memory. Readers take a [`Snapshot`] without a lock, and a
//! [`Watcher`] hands over every change. When the source fails, the last good data stays and
//! [`Health`] says what is wrong.
//!
//! ```
//! use std::time::Duration;
//! use liveconf_core::{Change, Registry, Store, memory};
//!
//! #[derive(serde::Deserialize)]
//! struct Route {
//!     port: u16,
//! }
//!
//! let source = memory::Source::new();
//! source.apply("{kind: route, metadata: {name: web, namespace: shop}, spec: {port: 80}}")?;
//! let registry = Registry::new().register("memory", source.opener());
//!
//! let store = Store::builder("memory://").typed::<Route>("route").open(&registry)?;
//! store.wait_for_sync(Duration::from_secs(30))?;
//! let (snapshot, watcher) = store.watch();
//! let web = snapshot.get("route", "shop", "web").and_then(|web| web.spec::<Route>());
//! assert_eq!(web.map(|route| route.port), Some(80));
//!
//! source.apply("{kind: route, metadata: {name: web, namespace: shop}, spec: {port: 81}}")?;
//! let update = watcher.recv()?;
//! assert!(matches!(update.changes(), [Change::Updated { .. }]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | [`backend`] | Writing a backend |
//! | [`conformance`] | Testing a plugin against the contract |
//! | [`memory`] | A source for tests |
//! | [`document`] | Reading YAML and JSON files as kubectl does |
//! | [`json`] | The canonical JSON that bodies are kept in |

pub mod backend;
pub mod conformance;
pub mod document;
pub mod duration;
mod error;
mod fault;
pub mod json;
pub mod memory;
mod panic;
mod plugin;
mod registry;
mod resource;
mod source_url;
mod store;

pub use error::Error;
pub use fault::{Fault, FaultCode};
pub use panic::catch_panic;
#[doc(hidden)]
pub use plugin::export::Open as __Open;
pub use plugin::export::Plugin;
pub use registry::{BackendInfo, Location, Registry};
pub use resource::{
    Item, Key, KeyBuf, LabelSelector, MAX_RESOURCE_SIZE, Malformed, NearKind, Pairs, Resource,
    Selector,
};
pub use source_url::SourceUrl;
pub use store::{
    Change, Health, Inspection, RecvError, RecvTimeoutError, Snapshot, Status, Store, StoreBuilder,
    SubscriptionId, TryRecvError, Update, View, Watcher,
};
