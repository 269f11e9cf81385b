//! The backend against a real server, and against a mock for what it cannot be made to do.

mod access;
mod scene;
mod services;
mod variables;
