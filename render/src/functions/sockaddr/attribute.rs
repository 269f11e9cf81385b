//! The attributes that `attr` and `join` print.

use liveconf_template::{Error, Result};

use super::address::Family;
use super::machine::{Entry, flag_names};

pub fn attribute(name: &str, entry: &Entry) -> Result<String> {
    let Entry { address, interface } = entry;
    Ok(match (name, address.family) {
        ("address", _) => address.ip().to_string(),
        ("binary", _) => address.binary(),
        ("broadcast", Family::V4) => address.broadcast().to_string(),
        ("first_usable", _) => address.first_usable().to_string(),
        ("flags", _) => flag_names(interface.go_flags()),
        ("hex", _) => address.hex(),
        ("host", _) => address.host().to_string(),
        ("last_usable", _) => address.last_usable().to_string(),
        ("mask_bits", _) => address.prefix.to_string(),
        ("name", _) => interface.name.clone(),
        ("netmask", _) => address.netmask().to_string(),
        ("network", _) => address.network().ip().to_string(),
        ("octets", _) => address.octets().iter().map(u8::to_string).collect::<Vec<_>>().join(" "),
        ("port", _) => "0".into(),
        ("size", _) => address.size(),
        ("string", _) => address.to_string(),
        ("type", family) => family.name().into(),
        ("uint32", Family::V4) | ("uint128", Family::V6) => address.number.to_string(),
        (_, family) => {
            let message = format!("an {} address has no such attribute", family.name());
            return Err(Error::new(message).with_detail(name));
        }
    })
}

/// The attribute of every entry. Its name may have any case.
pub fn of_each(name: &str, entries: &[Entry]) -> Result<Vec<String>> {
    let name = name.to_lowercase();
    entries.iter().map(|entry| attribute(&name, entry)).collect()
}
