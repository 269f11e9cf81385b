//! The server from end to end, on loopback.

mod access;
mod cluster;
mod istiod;
mod limits;
mod replay;
mod sink;
mod stores;
mod support;
mod tls;
