//! The backend against a real Vault, and against mocks for what it cannot be made to do.

mod kv;
mod leases;
mod scene;
mod scripted;
mod tokens;
mod writes;
