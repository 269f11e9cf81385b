//! A server's settings.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use liveconf_protojson::DescriptorPool;
use liveconf_wire::kinds::Table;

use crate::logger::Logger;

/// Where a server listens, whom it lets in, and which types it knows.
pub struct Options {
    /// Port 0 picks a free one.
    pub listen: SocketAddr,
    /// With none, connections are plain HTTP/2.
    pub tls: Option<Tls>,
    /// Lets an address that is not loopback be served without client certificates.
    pub allow_unauthenticated: bool,
    /// Which collection carries which kind, and as which message.
    pub table: Table,
    /// Messages for typed bodies. Later pools win over earlier ones, and all over the built-in.
    pub descriptors: Vec<DescriptorPool>,
    pub(crate) logger: Logger,
}

/// PEM files, which are read again for each connection.
pub struct Tls {
    /// The server's chain, leaf first.
    pub certificate: PathBuf,
    /// The leaf's key.
    pub key: PathBuf,
    /// If set, each client needs a certificate from one of these authorities.
    pub client_ca: Option<PathBuf>,
}

impl Options {
    /// Plain HTTP/2, with the built-in types.
    pub fn new(listen: SocketAddr) -> Self {
        Self {
            listen,
            tls: None,
            allow_unauthenticated: false,
            table: Table::built_in(),
            descriptors: Vec::new(),
            logger: Logger::default(),
        }
    }

    /// Takes the server's log records, which otherwise go to the `log` crate.
    #[must_use]
    pub fn logger(self, logger: impl Fn(&log::Record) + Send + Sync + 'static) -> Self {
        Self { logger: Logger(Arc::new(logger)), ..self }
    }

    /// Whether it would let anyone on the network read everything, without having been told to.
    pub(crate) fn is_exposed(&self) -> bool {
        let authenticates = self.tls.as_ref().is_some_and(|tls| tls.client_ca.is_some());
        let is_loopback = self.listen.ip().to_canonical().is_loopback();
        !(is_loopback || authenticates || self.allow_unauthenticated)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_client_certificates_or_the_waiver_open_another_address() {
        let at = |address: &str| Options::new(address.parse().unwrap());
        let tls = |client_ca| Some(Tls { certificate: "c".into(), key: "k".into(), client_ca });
        for loopback in ["127.0.0.1:1", "127.8.0.1:1", "[::1]:1", "[::ffff:127.0.0.1]:1"] {
            assert!(!at(loopback).is_exposed(), "{loopback}");
        }
        for other in ["0.0.0.0:1", "[::]:1", "192.0.2.1:1"] {
            assert!(at(other).is_exposed(), "{other}");
            assert!(Options { tls: tls(None), ..at(other) }.is_exposed());
            assert!(!Options { tls: tls(Some("ca".into())), ..at(other) }.is_exposed());
            assert!(!Options { allow_unauthenticated: true, ..at(other) }.is_exposed());
        }
    }
}
