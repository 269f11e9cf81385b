//! This machine's interfaces and default route. Reading them sends nothing to the network.

use std::fs;
use std::io;
use std::net::IpAddr;
use std::rc::Rc;

use nix::ifaddrs::{InterfaceAddress, getifaddrs};
use nix::net::if_::{InterfaceFlags, if_nametoindex};
use nix::sys::socket::SockaddrStorage;

use super::address::Address;

/// The bits of Go's `net.Flags`, from the lowest.
const FLAGS: [(&str, InterfaceFlags); 6] = [
    ("up", InterfaceFlags::IFF_UP),
    ("broadcast", InterfaceFlags::IFF_BROADCAST),
    ("loopback", InterfaceFlags::IFF_LOOPBACK),
    ("pointtopoint", InterfaceFlags::IFF_POINTOPOINT),
    ("multicast", InterfaceFlags::IFF_MULTICAST),
    ("running", InterfaceFlags::IFF_RUNNING),
];

pub struct Machine {
    /// By interface, in the kernel's order.
    pub entries: Vec<Entry>,
    /// The name of the interface that leads to the default IPv4 gateway.
    pub default_interface: Option<String>,
}

/// One address of one interface.
#[derive(Clone, PartialEq)]
pub struct Entry {
    pub address: Address,
    pub interface: Rc<Interface>,
}

#[derive(PartialEq)]
pub struct Interface {
    pub index: u32,
    pub mtu: u32,
    pub name: String,
    pub hardware_address: Vec<u8>,
    pub flags: InterfaceFlags,
}

impl Machine {
    pub fn read() -> io::Result<Self> {
        let (mut interfaces, mut addresses) = (Vec::new(), Vec::new());
        for found in getifaddrs()? {
            match address_of(&found) {
                Some(address) => addresses.push((address, found)),
                None => interfaces.push(Rc::new(Interface::read(&found))),
            }
        }
        let mut entries: Vec<_> = addresses
            .iter()
            .map(|(address, found)| {
                // An address comes under its label, such as `eth0:1`, which by custom starts with
                // its interface's name.
                let owners = interfaces.iter().enumerate();
                let owners = owners.filter(|(_, it)| found.interface_name.starts_with(&it.name));
                let (position, interface) = match owners.max_by_key(|(_, it)| it.name.len()) {
                    Some((position, interface)) => (position, interface.clone()),
                    None => (interfaces.len(), Rc::new(Interface::read(found))),
                };
                (position, Entry { address: *address, interface })
            })
            .collect();
        entries.sort_by_key(|(position, _)| *position);
        let routes = fs::read_to_string("/proc/net/route").unwrap_or_default();
        Ok(Self {
            entries: entries.into_iter().map(|(_, entry)| entry).collect(),
            default_interface: default_interface(&routes).map(str::to_owned),
        })
    }

    pub fn is_default(&self, entry: &Entry) -> bool {
        self.default_interface.as_ref() == Some(&entry.interface.name)
    }
}

impl Interface {
    fn read(found: &InterfaceAddress) -> Self {
        let name = found.interface_name.clone();
        let mtu = fs::read_to_string(format!("/sys/class/net/{name}/mtu")).unwrap_or_default();
        let link = found.address.as_ref().and_then(SockaddrStorage::as_link_addr);
        let ethernet = link.filter(|link| link.halen() == 6).and_then(|link| link.addr());
        Self {
            index: if_nametoindex(name.as_str()).unwrap_or(0),
            mtu: mtu.trim().parse().unwrap_or(0),
            hardware_address: ethernet.filter(|it| *it != [0; 6]).map_or(Vec::new(), Vec::from),
            flags: found.flags,
            name,
        }
    }

    /// The flags as the number that Go gives them.
    pub fn go_flags(&self) -> u64 {
        let set = FLAGS.iter().enumerate().filter(|(_, (_, flag))| self.flags.contains(*flag));
        set.map(|(bit, _)| 1 << bit).sum()
    }
}

/// How Go prints [`Interface::go_flags`].
pub fn flag_names(go_flags: u64) -> String {
    let set = FLAGS.iter().enumerate().filter(|(bit, _)| go_flags >> bit & 1 == 1);
    let names: Vec<_> = set.map(|(_, (name, _))| *name).collect();
    if names.is_empty() { "0".into() } else { names.join("|") }
}

fn address_of(found: &InterfaceAddress) -> Option<Address> {
    let read = |socket: Option<SockaddrStorage>| {
        let socket = socket?;
        let v4 = socket.as_sockaddr_in().map(|it| IpAddr::from(it.ip()));
        v4.or(socket.as_sockaddr_in6().map(|it| it.ip().into())).map(Address::single)
    };
    let prefix = read(found.netmask)?.number.count_ones();
    Some(Address { prefix, ..read(found.address)? }.unmapped())
}

/// The kernel lists the preferred route first. As in go-sockaddr, one without a gateway is no
/// default route.
fn default_interface(routes: &str) -> Option<&str> {
    const ANY: &str = "00000000";
    routes.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [name, ANY, gateway, _, _, _, _, ANY, ..] if gateway != ANY => Some(name),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_route_has_a_gateway_and_no_mask() {
        let routes = "Iface Destination Gateway Flags RefCnt Use Metric Mask MTU Window IRTT\n\
                      tun0 00000000 0100080A 0003 0 0 0 00000080 0 0 0\n\
                      wg0 00000000 00000000 0001 0 0 50 00000000 0 0 0\n\
                      eth1 00000000 0101A8C0 0003 0 0 100 00000000 0 0 0\n\
                      eth0 00000000 0100000A 0003 0 0 600 00000000 0 0 0\n";
        assert_eq!(default_interface(routes), Some("eth1"));
        assert_eq!(default_interface(""), None);
    }
}
