//! go-sockaddr's types, as an expression sees them.

use std::fmt::Display;

use liveconf_template::call::{Argument, Method, Parameter};
use liveconf_template::value::Field;
use liveconf_template::{Kind, List, Object, Result, Str, Struct, Type, Value, method, types};

use super::address::{Address, Family};
use super::attribute::attribute;
use super::machine::{Entry, Interface, flag_names};
use super::order::{compare_numbers, members_first};
use super::ranges::Blocks;

static ENTRIES: Type = Type::list("sockaddr.IfAddrs", &ENTRY)
    .methods(&[method!("Len", |entries: &List| entries.len())]);

static ENTRY: Type = Type::structure("sockaddr.IfAddr", &[]).string(write_entry).methods(&[
    method!("SockAddr", |entry: &Entry| entry.address),
    method!("Interface", |entry: &Entry| interface(&entry.interface)),
    method!("Index", |entry: &Entry| interface_field(entry, "Index")),
    method!("MTU", |entry: &Entry| interface_field(entry, "MTU")),
    method!("Name", |entry: &Entry| interface_field(entry, "Name")),
    method!("HardwareAddr", |entry: &Entry| interface_field(entry, "HardwareAddr")),
    method!("Flags", |entry: &Entry| interface_field(entry, "Flags")),
    method!("Attr", |entry: &Entry, name: &Str| attribute(&name.to_string_lossy(), entry)),
    TYPE,
    CONTAINS,
    EQUAL,
    COMPARE_BY_RFC,
]);

// An entry has these methods of its address too.
const TYPE: Method = method!("Type", |it: Ip| match it.0.family {
    Family::V4 => Value::Int(2, &FAMILY),
    Family::V6 => Value::Int(4, &FAMILY),
});
const CONTAINS: Method = method!("Contains", |it: Ip, other: &Address| it.0.contains(*other));
const EQUAL: Method = method!("Equal", |it: Ip, other: &Address| it.0 == *other);
const COMPARE_BY_RFC: Method = method!("CmpRFC", |it: Ip, rfc: u64, other: &Address| {
    let is_member = |address| Blocks::of_rfc(rfc).is_some_and(|blocks| blocks.contain(address));
    members_first(it.0, *other, is_member) as isize
});

/// Those of IPv4 alone come last.
static ADDRESS_METHODS: [Method; 25] = [
    TYPE,
    CONTAINS,
    EQUAL,
    COMPARE_BY_RFC,
    method!("CmpAddress", |a: &Address, b: &Address| compare_numbers(*a, *b) as isize),
    method!("CmpPort", |_: &Address, _: &Address| 0_isize),
    method!("ContainsNetwork", |it: &Address, other: &Address| it.contains(*other)),
    method!("AddressBinString", |it: &Address| it.binary()),
    method!("AddressHexString", |it: &Address| it.hex()),
    method!("FirstUsable", |it: &Address| it.first_usable()),
    method!("LastUsable", |it: &Address| it.last_usable()),
    method!("Host", |it: &Address| it.host()),
    method!("Network", |it: &Address| it.network()),
    method!("Maskbits", |it: &Address| it.prefix as usize),
    method!("IPPort", |_: &Address| Value::Uint(0, &PORT)),
    method!("Port", |_: &Address| Value::Uint(0, &PORT)),
    method!("NetIP", |it: &Address| printed(&NET_IP, it.ip())),
    method!("NetIPMask", |it: &Address| printed(&NET_MASK, it.netmask().hex())),
    method!("NetIPNet", |it: &Address| {
        // go-sockaddr clears the host's bits for IPv4 only.
        let shown = if it.family == Family::V4 { it.network() } else { *it };
        printed(&NET_NETWORK, format_args!("{}/{}", shown.ip(), it.prefix))
    }),
    method!("Octets", |it: &Address| {
        let octets = it.octets().into_iter().map(|octet| Value::int(octet.into()));
        List::new(&types::INT_LIST, octets.collect())
    }),
    method!("Broadcast", |it: &Address| it.broadcast()),
    method!("Address", |it: &Address| it.number as u32),
    method!("Mask", |it: &Address| it.netmask().number as u32),
    method!("NetworkAddress", |it: &Address| it.network().number as u32),
    method!("BroadcastAddress", |it: &Address| it.broadcast().number as u32),
];

static IPV4: Type =
    Type::structure("sockaddr.IPv4Addr", &[]).string(write_address).methods(&ADDRESS_METHODS);
static IPV6: Type = Type::structure("sockaddr.IPv6Addr", &[])
    .string(write_address)
    .methods(ADDRESS_METHODS.split_at(20).0);

static FAMILY: Type = Type::new("sockaddr.SockAddrType", Kind::Int("int")).string(|value, out| {
    let family = if matches!(value, Value::Int(2, _)) { Family::V4 } else { Family::V6 };
    out.extend(family.name().bytes());
});
static PORT: Type = Type::new("sockaddr.IPPort", Kind::Uint("uint16"));
static NET_IP: Type = Type::new("*net.IP", Kind::String).string(write_text);
static NET_MASK: Type = Type::new("*net.IPMask", Kind::String).string(write_text);
static NET_NETWORK: Type = Type::new("*net.IPNet", Kind::String).string(write_text);

static INTERFACE: Type = Type::structure(
    "net.Interface",
    &[
        Field::new("Index", &types::INT),
        Field::new("MTU", &types::INT),
        Field::new("Name", &types::STRING),
        Field::new("HardwareAddr", &HARDWARE_ADDRESS),
        Field::new("Flags", &FLAGS),
    ],
);
static HARDWARE_ADDRESS: Type = Type::new("net.HardwareAddr", Kind::String).string(write_text);
static FLAGS: Type = Type::new("net.Flags", Kind::Uint("uint")).string(|value, out| {
    if let Value::Uint(flags, _) = value {
        out.extend(flag_names(*flags).bytes());
    }
});

/// A list of entries, as an argument or a result.
pub struct Entries(pub Vec<Entry>);

impl Parameter for Entries {
    type At<'a> = Self;

    fn take(argument: Argument<'_>) -> Result<Self> {
        Self::of(argument.value()).ok_or_else(|| argument.mismatch(ENTRIES.name()))
    }
}

impl Entries {
    pub fn of(value: &Value) -> Option<Self> {
        let Value::List(list) = value else { return None };
        list.iter().map(|item| item.as_object().cloned()).collect::<Option<_>>().map(Self)
    }
}

impl From<Entries> for Value {
    fn from(entries: Entries) -> Self {
        List::new(&ENTRIES, entries.0.into_iter().map(Self::object).collect()).into()
    }
}

/// The address of a receiver that is an address or an entry.
struct Ip(Address);

impl Parameter for Ip {
    type At<'a> = Self;

    fn take(argument: Argument<'_>) -> Result<Self> {
        let of_entry = argument.value().as_object::<Entry>().map(|entry| &entry.address);
        let address = of_entry.or(argument.value().as_object());
        address.copied().map(Self).ok_or_else(|| argument.mismatch("sockaddr.SockAddr"))
    }
}

impl Object for Entry {
    fn ty(&self) -> &'static Type {
        &ENTRY
    }
}

impl Object for Address {
    fn ty(&self) -> &'static Type {
        match self.family {
            Family::V4 => &IPV4,
            Family::V6 => &IPV6,
        }
    }

    fn equals(&self, other: &Value) -> bool {
        other.as_object() == Some(self)
    }
}

impl From<Address> for Value {
    fn from(address: Address) -> Self {
        Self::object(address)
    }
}

fn interface(interface: &Interface) -> Struct {
    let values = vec![
        Value::int(interface.index.into()),
        Value::int(interface.mtu.into()),
        interface.name.as_str().into(),
        printed(&HARDWARE_ADDRESS, hardware_address(interface)),
        Value::Uint(interface.go_flags(), &FLAGS),
    ];
    Struct::new(&INTERFACE, values)
}

fn interface_field(entry: &Entry, name: &str) -> Option<Value> {
    interface(&entry.interface).get(name).cloned()
}

fn hardware_address(interface: &Interface) -> String {
    let bytes = interface.hardware_address.iter().map(|byte| format!("{byte:02x}"));
    bytes.collect::<Vec<_>>().join(":")
}

/// A value of Go's `net` package, of which only the printed form is kept.
fn printed(ty: &'static Type, text: impl Display) -> Value {
    Value::named_str(ty, text.to_string().as_bytes())
}

fn write_text(value: &Value, out: &mut Vec<u8>) {
    if let Some(text) = value.as_str() {
        text.append_to(out);
    }
}

fn write_address(value: &Value, out: &mut Vec<u8>) {
    if let Some(address) = value.as_object::<Address>() {
        out.extend(address.to_string().bytes());
    }
}

fn write_entry(value: &Value, out: &mut Vec<u8>) {
    let Some(Entry { address, interface }) = value.as_object() else { return };
    let Interface { index, mtu, name, .. } = &**interface;
    let (hardware, flags) = (hardware_address(interface), flag_names(interface.go_flags()));
    out.extend(format!("{address} {{{index} {mtu} {name} {hardware} {flags}}}").bytes());
}
