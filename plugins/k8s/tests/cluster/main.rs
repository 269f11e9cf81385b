//! The backend, against a real API server, and against a mock for what a real one never does.

mod changes;
mod churn;
mod conformance;
mod credentials;
mod kinds;
mod lists;
mod misbehaviour;
mod mock;
mod narrowing;
mod recovery;
mod refusals;
mod scene;
mod space;
