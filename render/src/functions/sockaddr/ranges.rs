//! The address blocks that RFCs set aside, as go-sockaddr counts them.

use super::address::Address;

/// Special-purpose addresses, which is what go-sockaddr means by private.
const SPECIAL_PURPOSE: &str = "\
    0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
    192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 \
    240.0.0.0/4 ::/128 ::1/128 ::ffff:0:0/96 64:ff9b::/96 100::/64 2001::/16 2002::/16 fc00::/7 \
    fe80::/10";

const NOT_FORWARDED: &str = "\
    0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 192.0.0.0/24 192.0.2.0/24 198.51.100.0/24 \
    203.0.113.0/24 240.0.0.0/4 ::/128 ::1/128 ::ffff:0:0/96 2001:10::/28 2001:db8::/32 fe80::/10";

/// Networks, separated by spaces.
#[derive(Clone, Copy)]
pub struct Blocks(&'static str);

impl Blocks {
    pub fn of_rfc(number: u64) -> Option<Self> {
        Some(Self(match number {
            919 => "255.255.255.255/32",
            1112 | 3171 => "224.0.0.0/4",
            1122 => "0.0.0.0/8 127.0.0.0/8",
            1918 => "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16",
            2544 => "198.18.0.0/15",
            2765 | 4038 => "::ffff:0:0/96",
            2928 => "2001::/16",
            3056 => "2002::/16",
            3068 => "192.88.99.0/24 2002:c058:6301::/120",
            3330 => {
                "0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.2.0/24 \
                 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/4 240.0.0.0/4"
            }
            3849 => "2001:db8::/32",
            3927 => "169.254.0.0/16",
            4193 => "fc00::/7",
            4291 => "::/96 ::ffff:0:0/96 fe80::/10 fec0::/10 ff00::/8",
            4380 => "2001::/32",
            4773 => "2001::/23",
            4843 => "2001:10::/28",
            5180 => "2001:200::/48",
            5735 => "192.0.2.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24",
            5737 => "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24",
            6052 => "64:ff9b::/96",
            6333 | 7335 => "192.0.0.0/29",
            6598 => "100.64.0.0/10",
            6666 => "100::/64",
            6890 => SPECIAL_PURPOSE,
            // No RFC, but the number under which go-sockaddr offers this list.
            4_294_967_295 => NOT_FORWARDED,
            _ => return None,
        }))
    }

    pub fn contain(self, address: Address) -> bool {
        self.0.split(' ').filter_map(Address::parse).any(|block| block.contains(address))
    }
}

pub fn is_private(address: Address) -> bool {
    Blocks(SPECIAL_PURPOSE).contain(address)
}

pub fn is_forwardable(address: Address) -> bool {
    !Blocks(NOT_FORWARDED).contain(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_is_a_network() {
        for blocks in (0..10_000).chain([u32::MAX.into()]).filter_map(Blocks::of_rfc) {
            for block in blocks.0.split(' ') {
                assert!(Address::parse(block).is_some_and(|it| it == it.network()), "{block}");
            }
        }
    }
}
