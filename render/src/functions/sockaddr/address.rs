//! An IP address with the length of its network's prefix.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    V4,
    V6,
}

/// Both families are numbers here, so that their arithmetic is written once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub family: Family,
    pub number: u128,
    /// At most the family's width.
    pub prefix: u32,
}

impl Family {
    pub fn name(self) -> &'static str {
        match self {
            Self::V4 => "IPv4",
            Self::V6 => "IPv6",
        }
    }

    /// The bits in an address.
    pub fn width(self) -> u32 {
        match self {
            Self::V4 => 32,
            Self::V6 => 128,
        }
    }

    /// The bits that follow a prefix of that length.
    pub fn host_mask(self, prefix: u32) -> u128 {
        u128::MAX.checked_shr(128 - self.width() + prefix).unwrap_or(0)
    }
}

impl Address {
    /// The address alone in its network.
    pub fn single(ip: IpAddr) -> Self {
        let (family, number) = match ip {
            IpAddr::V4(ip) => (Family::V4, ip.to_bits().into()),
            IpAddr::V6(ip) => (Family::V6, ip.to_bits()),
        };
        Self { family, number, prefix: family.width() }
    }

    /// Reads `IP/PREFIX`, `IP`, `[IP]` or `IP:PORT`. A host name is not looked up.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some((ip, prefix)) = text.split_once('/') {
            let (single, prefix) = (Self::single(ip.parse().ok()?), prefix.parse().ok()?);
            return (prefix <= single.prefix).then_some(Self { prefix, ..single });
        }
        let bare = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
        let with_port = || text.parse().ok().map(|socket: SocketAddr| socket.ip());
        bare.parse().ok().or_else(with_port).map(Self::single)
    }

    /// The IPv4 form of an address within `::ffff:0:0/96`; any other as it is.
    pub fn unmapped(self) -> Self {
        match (self.ip(), self.prefix.checked_sub(96)) {
            (ip @ IpAddr::V4(_), Some(prefix)) => Self { prefix, ..Self::single(ip) },
            _ => self,
        }
    }

    /// As Go sees it: IPv4 if it is mapped from there.
    pub fn ip(self) -> IpAddr {
        match self.family {
            Family::V4 => Ipv4Addr::from_bits(self.number as u32).into(),
            Family::V6 => Ipv6Addr::from_bits(self.number).to_canonical(),
        }
    }

    /// Another address with the same prefix. The number wraps at the family's width.
    pub fn with_number(self, number: u128) -> Self {
        Self { number: number & self.family.host_mask(0), ..self }
    }

    pub fn host_mask(self) -> u128 {
        self.family.host_mask(self.prefix)
    }

    pub fn host(self) -> Self {
        Self { prefix: self.family.width(), ..self }
    }

    pub fn netmask(self) -> Self {
        self.with_number(!self.host_mask()).host()
    }

    pub fn network(self) -> Self {
        self.with_number(self.number & !self.host_mask())
    }

    pub fn broadcast(self) -> Self {
        self.with_number(self.number | self.host_mask()).host()
    }

    pub fn first_usable(self) -> Self {
        self.with_number(self.network().number + self.reserved_at_each_end()).host()
    }

    pub fn last_usable(self) -> Self {
        self.with_number(self.broadcast().number - self.reserved_at_each_end()).host()
    }

    fn reserved_at_each_end(self) -> u128 {
        (self.family == Family::V4 && self.prefix < 31).into()
    }

    /// Whether the whole of the other's network lies within this one's.
    pub fn contains(self, other: Self) -> bool {
        self.prefix <= other.prefix
            && self.family == other.family
            && self.with_number(other.number).network() == self.network()
    }

    pub fn octets(self) -> Vec<u8> {
        self.number.to_be_bytes()[16 - self.family.width() as usize / 8..].into()
    }

    pub fn binary(self) -> String {
        format!("{:01$b}", self.number, self.family.width() as usize)
    }

    pub fn hex(self) -> String {
        format!("{:01$x}", self.number, self.family.width() as usize / 4)
    }

    /// How many addresses its network has, in decimal.
    pub fn size(self) -> String {
        const ALL_OF_IPV6: &str = "340282366920938463463374607431768211456";
        self.host_mask().checked_add(1).map_or(ALL_OF_IPV6.into(), |size| size.to_string())
    }

    pub fn is_link_local_unicast(self) -> bool {
        match self.ip() {
            IpAddr::V4(ip) => ip.is_link_local(),
            IpAddr::V6(ip) => ip.is_unicast_link_local(),
        }
    }

    pub fn is_link_local_multicast(self) -> bool {
        match self.ip() {
            IpAddr::V4(ip) => ip.octets().starts_with(&[224, 0, 0]),
            IpAddr::V6(ip) => ip.segments()[0] & 0xff0f == 0xff02,
        }
    }

    pub fn is_interface_local_multicast(self) -> bool {
        matches!(self.ip(), IpAddr::V6(ip) if ip.segments()[0] & 0xff0f == 0xff01)
    }

    /// In Go's sense, which takes in private addresses.
    pub fn is_global_unicast(self) -> bool {
        let ip = self.ip();
        let special = ip.is_unspecified() || ip.is_loopback() || ip.is_multicast();
        !special && !self.is_link_local_unicast() && ip != Ipv4Addr::BROADCAST
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if *self == self.host() {
            write!(f, "{}", self.ip())
        } else {
            write!(f, "{}/{}", self.ip(), self.prefix)
        }
    }
}
