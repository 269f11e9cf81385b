//! The backend against a real Consul, and against mocks for what that version lacks.

mod access;
mod budget;
mod churn;
mod forward_proxy;
mod kinds;
mod later_versions;
mod recovery;
mod scene;
mod sharing;
mod transport;
