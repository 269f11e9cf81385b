//! `math`: arithmetic on addresses.

use liveconf_template::Result;

use super::address::{Address, Family};
use super::expected;

pub fn apply(operation: &str, operand: &str, address: Address) -> Result<Address> {
    match operation.to_lowercase().as_str() {
        "address" => {
            let offset = parse_offset(operand, address.family)?;
            Ok(address.with_number(address.number.wrapping_add_signed(offset)))
        }
        "network" => {
            // Within the host's bits, a negative number counts back from the network's end.
            let host = parse_offset(operand, address.family)?.cast_unsigned() & address.host_mask();
            Ok(address.with_number(address.network().number | host))
        }
        "mask" => {
            let prefix = operand.parse().ok().filter(|prefix| *prefix <= address.family.width());
            let prefix = prefix.ok_or_else(|| expected("a prefix length", operand))?;
            let masked = Address { prefix, ..address }.network();
            Ok(Address { prefix: prefix.min(address.prefix), ..masked })
        }
        _ => Err(expected("address, network or mask", operation)),
    }
}

fn parse_offset(operand: &str, family: Family) -> Result<i128> {
    let bound = 1 << family.width().min(63);
    let offset = operand.parse().ok().filter(|offset| (-bound..bound).contains(offset));
    let signed = offset.filter(|_| operand.starts_with(['+', '-']));
    signed.ok_or_else(|| expected("a number with a sign, of an address's size", operand))
}
