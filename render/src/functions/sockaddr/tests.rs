use std::rc::Rc;

use nix::net::if_::InterfaceFlags as Flags;

use super::address::Address;
use super::machine::{Entry, Interface};
use super::*;

/// The interfaces of the network namespace in which `answers.tsv` was recorded.
fn machine() -> Machine {
    let up = Flags::IFF_UP | Flags::IFF_RUNNING;
    let ethernet = Flags::IFF_BROADCAST | Flags::IFF_MULTICAST;
    let interfaces = [
        (1, "lo", 65536, up | Flags::IFF_LOOPBACK, "127.0.0.1/8 ::1"),
        (10, "eth0", 1500, up | ethernet, "10.1.2.3/16 10.9.9.9 fd00::5/64 fe80::1/64"),
        (11, "eth1", 9000, up | ethernet, "8.8.4.7/24 192.168.1.20/24 2600:1::9/48"),
        (12, "spare", 1500, ethernet, "172.16.0.4/12 9.9.9.8/31 203.0.113.5/28"),
    ];
    let entries = interfaces.into_iter().flat_map(|(index, name, mtu, flags, addresses)| {
        let hardware_address = if index == 1 { vec![] } else { vec![2, 0, 0, 0, 0, index as u8] };
        let interface =
            Rc::new(Interface { index, mtu, name: name.into(), hardware_address, flags });
        let addresses = addresses.split(' ').map(|text| Address::parse(text).unwrap());
        addresses.map(move |address| Entry { address, interface: interface.clone() })
    });
    Machine { entries: entries.collect(), default_interface: Some("eth1".into()) }
}

fn answer(expression: &str, machine: &mut Machine) -> String {
    let outcome = evaluate(expression.as_bytes(), machine, Limits::default());
    outcome.map_or("ERROR".into(), |text| String::from_utf8(text).unwrap())
}

/// Each line is an expression and, in brackets, what consul-template 0.41.1 gave for it.
#[test]
fn answers_are_consul_templates() {
    for line in include_str!("answers.tsv").lines() {
        let (expression, expected) = line.split_once('\t').unwrap();
        assert_eq!(format!("[{}]", answer(expression, &mut machine())), expected, "{expression}");
    }
}

#[test]
fn only_the_default_interfaces_need_a_default_route() {
    let mut machine = Machine { default_interface: None, ..machine() };
    assert_eq!(answer("GetPrivateIP", &mut machine), "10.1.2.3");
    assert_eq!(answer("GetDefaultInterfaces", &mut machine), "ERROR");
}

#[test]
fn repeated_alternatives_meet_a_limit() {
    let expression = format!(".{}| len", r#" | include "type" "ip|ip|ip|ip" "#.repeat(30));
    assert_eq!(answer(&expression, &mut machine()), "ERROR");
}
