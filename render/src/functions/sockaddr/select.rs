//! `include` and `exclude`.

use liveconf_template::call::Compile;
use liveconf_template::{Error, Regex, Result};
use nix::net::if_::InterfaceFlags;

use super::address::{Address, Family};
use super::expected;
use super::machine::Entry;
use super::ranges::{Blocks, is_forwardable};

/// Far above any real list, and low enough that repeated alternatives cannot exhaust memory.
const MOST_ENTRIES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Matches,
    Others,
}

/// Alternatives of `network`, `rfc` and `type` are applied one by one and the results are joined,
/// as in go-sockaddr. So an entry can appear twice, and survives exclusion by just one of them.
pub fn select(keep: Keep, selector: &str, argument: &str, entries: &[Entry]) -> Result<Vec<Entry>> {
    let is_kept = |matches: bool| matches == (keep == Keep::Matches);
    let by = |matches: &dyn Fn(&Entry) -> bool| -> Vec<Entry> {
        entries.iter().filter(|entry| is_kept(matches(entry))).cloned().collect()
    };
    let by_pattern = |text: fn(&Entry) -> String| {
        let pattern = Regex::compile(argument.as_bytes())?;
        Ok(by(&|entry| pattern.is_match(text(entry).as_bytes())))
    };
    if argument.split('|').count().saturating_mul(entries.len()) > MOST_ENTRIES {
        return Err(Error::new("there are too many alternatives"));
    }
    match selector.to_lowercase().as_str() {
        "address" => by_pattern(|entry| entry.address.to_string()),
        "name" => by_pattern(|entry| entry.interface.name.clone()),
        "port" => by_pattern(|_| "0".into()),
        "flag" | "flags" => {
            let flags = FlagTest::parse(&argument.to_lowercase())?;
            Ok(by(&|entry| flags.passes(entry)))
        }
        "network" => {
            let networks = alternatives(argument, "a network", Address::parse)?;
            let within = |network: Address| by(&|it| network.unmapped().contains(it.address));
            Ok(networks.into_iter().flat_map(within).collect())
        }
        "rfc" | "rfcs" => {
            let rfcs = alternatives(argument, "a known RFC", |n| Blocks::of_rfc(n.parse().ok()?))?;
            Ok(rfcs.iter().flat_map(|blocks| by(&|it| blocks.contain(it.address))).collect())
        }
        "size" => {
            let fits = |size: &u32| entries.iter().all(|it| *size <= it.address.family.width());
            let size = argument.parse().ok().filter(fits);
            let size =
                size.ok_or_else(|| expected("a prefix that fits every address", argument))?;
            Ok(by(&|entry| entry.address.prefix == size))
        }
        "type" => {
            let types = alternatives(&argument.to_lowercase(), "ip, ipv4, ipv6 or unix", families)?;
            let pairs = entries.iter().flat_map(|entry| types.iter().map(move |ty| (entry, ty)));
            let kept = pairs.filter(|(entry, ty)| is_kept(ty.contains(&entry.address.family)));
            Ok(kept.map(|(entry, _)| entry.clone()).collect())
        }
        _ => Err(expected("address, flags, name, network, port, rfc, size or type", selector)),
    }
}

fn alternatives<T>(argument: &str, what: &str, parse: fn(&str) -> Option<T>) -> Result<Vec<T>> {
    argument.split('|').map(|text| parse(text).ok_or_else(|| expected(what, text))).collect()
}

fn families(type_name: &str) -> Option<&'static [Family]> {
    match type_name {
        "ip" => Some(&[Family::V4, Family::V6]),
        "ipv4" => Some(&[Family::V4]),
        "ipv6" => Some(&[Family::V6]),
        "unix" => Some(&[]),
        _ => None,
    }
}

/// An entry passes if its interface has all of the flags, or its address any of the properties.
#[derive(Default)]
struct FlagTest {
    flags: Option<InterfaceFlags>,
    properties: Vec<Property>,
}

type Property = fn(Address) -> bool;

impl FlagTest {
    fn parse(names: &str) -> Result<Self> {
        let mut test = Self::default();
        for name in names.split('|') {
            let (flag, property) = Self::meaning(name).ok_or_else(|| expected("a flag", name))?;
            if let Some(flag) = flag {
                let flags = test.flags.get_or_insert(InterfaceFlags::empty());
                // `down` only takes back an `up`, so alone it matches all, as in go-sockaddr.
                flags.set(flag, name != "down");
            }
            test.properties.extend(property);
        }
        Ok(test)
    }

    fn meaning(name: &str) -> Option<(Option<InterfaceFlags>, Option<Property>)> {
        Some(match name {
            "up" | "down" => (Some(InterfaceFlags::IFF_UP), None),
            "broadcast" => (Some(InterfaceFlags::IFF_BROADCAST), None),
            "point-to-point" => (Some(InterfaceFlags::IFF_POINTOPOINT), None),
            "loopback" => (Some(InterfaceFlags::IFF_LOOPBACK), Some(|it| it.ip().is_loopback())),
            "multicast" => (Some(InterfaceFlags::IFF_MULTICAST), Some(|it| it.ip().is_multicast())),
            "forwardable" => (None, Some(is_forwardable)),
            "global unicast" => (None, Some(Address::is_global_unicast)),
            "interface-local multicast" => (None, Some(Address::is_interface_local_multicast)),
            "link-local multicast" => (None, Some(Address::is_link_local_multicast)),
            "link-local unicast" => (None, Some(Address::is_link_local_unicast)),
            "unspecified" => (None, Some(|it| it.ip().is_unspecified())),
            _ => return None,
        })
    }

    fn passes(&self, entry: &Entry) -> bool {
        self.flags.is_some_and(|flags| entry.interface.flags.contains(flags))
            || self.properties.iter().any(|holds| holds(entry.address))
    }
}
