//! The backend against a real server, and against a mock for services, which only clients register.

mod access;
mod scene;
mod services;
mod variables;
