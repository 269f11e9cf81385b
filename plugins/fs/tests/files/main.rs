//! The backend, on real files.

mod conformance;
mod faults;
mod links;
mod loading;
mod property;
mod saving;
mod scarcity;
mod scene;
