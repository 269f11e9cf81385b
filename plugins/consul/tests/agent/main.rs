//! The backend against a real Consul, and against mocks for what that version lacks.

mod kinds;
mod scene;
