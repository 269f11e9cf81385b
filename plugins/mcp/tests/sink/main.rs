//! The backend against scripted gRPC sources on loopback.

mod bodies;
mod captures;
mod collections;
mod extension;
mod recovery;
mod source;
mod support;
mod tls;
mod xds;
