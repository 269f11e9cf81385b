//! Ports that stay a server's own, even while it restarts.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;

/// Below the ports that the kernel gives to outgoing connections.
const CANDIDATES: Range<u16> = 10_000..32_000;
const CLAIMS: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);

/// A free TCP and UDP port on loopback.
///
/// It holds the same number on another loopback address, which keeps every other `Port` in any
/// process away without being in the server's way.
pub struct Port(UdpSocket);

impl Port {
    /// Finds one.
    pub fn reserve() -> Self {
        search(Self::claim)
    }

    /// Finds two in a row.
    pub fn reserve_pair() -> [Self; 2] {
        search(|number| Some([Self::claim(number)?, Self::claim(number + 1)?]))
    }

    fn claim(number: u16) -> Option<Self> {
        let claim = UdpSocket::bind((CLAIMS, number)).ok()?;
        let address = (Ipv4Addr::LOCALHOST, number);
        let is_free = TcpListener::bind(address).is_ok() && UdpSocket::bind(address).is_ok();
        is_free.then_some(Self(claim))
    }

    /// The port, with the loopback address.
    pub fn address(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.0.local_addr().unwrap().port()).into()
    }
}

fn search<T>(claim: impl Fn(u16) -> Option<T>) -> T {
    let found = CANDIDATES.into_iter().find_map(|_| claim(fastrand::u16(CANDIDATES)));
    found.expect("there is no free port")
}
