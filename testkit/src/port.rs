//! Ports that stay a server's own, even while it restarts.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;

/// Below the ports that the kernel gives to outgoing connections.
const CANDIDATES: Range<u16> = 10_000..32_000;

/// A free TCP port on loopback.
///
/// It holds the UDP port of the same number, which keeps every other `Port` in any process away
/// without being in the server's way.
pub struct Port(UdpSocket);

impl Port {
    /// Finds one.
    pub fn reserve() -> Self {
        let reserved = CANDIDATES.into_iter().find_map(|_| {
            let address = (Ipv4Addr::LOCALHOST, fastrand::u16(CANDIDATES));
            let claim = UdpSocket::bind(address).ok()?;
            TcpListener::bind(address).is_ok().then_some(claim)
        });
        Self(reserved.expect("there is no free port"))
    }

    /// The port, with the loopback address.
    pub fn address(&self) -> SocketAddr {
        self.0.local_addr().unwrap()
    }
}
