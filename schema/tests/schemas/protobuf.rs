//! Specs as protobuf.

use liveconf_core::Status;
use liveconf_schema::prost_reflect::{MessageDescriptor, ReflectMessage};
use liveconf_schema::{Protobuf, ProtobufSpec, Schemas, protojson};

use crate::{NO_FAULTS, Rig, fixture};

#[derive(Clone, PartialEq, prost::Message)]
struct Rule {
    #[prost(int32, tag = "1")]
    max_rate: i32,
    #[prost(string, repeated, tag = "2")]
    hosts: Vec<String>,
    #[prost(string, optional, tag = "3")]
    exact: Option<String>,
}

impl ReflectMessage for Rule {
    fn descriptor(&self) -> MessageDescriptor {
        protojson::load(fixture("policy.proto")).unwrap().get_message_by_name("acme.Rule").unwrap()
    }
}

fn rate(rig: &Rig) -> i32 {
    rig.only().spec::<Rule>().unwrap().max_rate
}

#[test]
fn watchers_get_typed_values_and_an_invalid_update_changes_nothing() {
    let rig = Rig::new(&Schemas::new().typed::<Rule>("rule"));
    assert_eq!(rig.put("kind: rule"), NO_FAULTS);
    let (_, watcher) = rig.store.watch();

    let faults = rig.put("kind: rule, spec: {hosts: [a, 5]}");
    assert_eq!(faults, ["invalid spec.hosts[1]: expected a string"]);
    assert_eq!((rig.store.health().status, rate(&rig)), (Status::Stale, 0));

    assert_eq!(rig.put("kind: rule, spec: {max_rate: '7'}"), NO_FAULTS);
    let mut updates = std::iter::from_fn(|| watcher.try_recv().ok());
    let update = updates.find(|update| !update.changes().is_empty()).unwrap();
    let change = &update.changes()[0];
    assert_eq!(change.before().unwrap().spec(), Some(&Rule::default()));
    assert_eq!(change.after().unwrap().spec::<Rule>().unwrap().max_rate, 7);
}

#[test]
fn a_message_found_at_run_time_gives_bytes_and_fields() {
    let schemas = Schemas::new().message_in_file("rule", fixture("policy.proto"), "acme.Rule");
    let rig = Rig::new(&schemas.unwrap());
    rig.put("kind: rule, spec: {maxRate: 7}");
    let resource = rig.only();
    let spec = resource.spec::<ProtobufSpec>().unwrap();
    assert_eq!(spec.bytes(), [8, 7]);
    assert_eq!(spec.message().unwrap().get_field_by_name("max_rate").unwrap().as_i32(), Some(7));

    rig.put("kind: rule, spec: {maxRate: 7}");
    assert!(std::ptr::eq(spec, rig.only().spec().unwrap()), "it was converted again");
    rig.put("kind: other");
    assert_eq!(rig.store.snapshot().len(), 0);
}

#[test]
fn an_unknown_field_refuses_only_in_strict_mode() {
    let schemas = Schemas::new().typed::<Rule>("rule");
    for (strict, fault, served) in [(false, "warning", 2), (true, "invalid", 1)] {
        let rig = Rig::new(&schemas.clone().strict(strict));
        rig.put("kind: rule, spec: {maxRate: 1}");
        let faults = rig.put("kind: rule, spec: {maxRate: 2, burst: 1}");
        assert_eq!(
            (faults, rate(&rig)),
            (vec![format!("{fault} spec.burst: unknown field")], served)
        );
    }
}

#[test]
fn preset_values_are_defaults_that_given_fields_replace() {
    let preset = Rule { max_rate: 5, hosts: vec!["x".into()], exact: Some("e".into()) };
    let protobuf = Protobuf::new(preset.descriptor()).generated::<Rule>().defaults(&preset);
    let rig = Rig::new(&Schemas::new().protobuf("rule", protobuf.unwrap()));
    let cases = [
        ("null", preset.clone()),
        ("{hosts: [z]}", Rule { hosts: vec!["z".into()], ..preset.clone() }),
        ("{max_rate: 0}", Rule { max_rate: 0, ..preset.clone() }),
        ("{prefix: p}", Rule { exact: None, ..preset.clone() }),
    ];
    for (spec, expected) in cases {
        assert_eq!(rig.put(&format!("kind: rule, spec: {spec}")), NO_FAULTS);
        assert_eq!(rig.only().spec(), Some(&expected), "{spec}");
    }
}

#[test]
fn kinds_find_their_messages_by_name_unless_that_is_ambiguous() {
    let file = fixture("policy.proto");
    let rig = Rig::new(&Schemas::new().file(&file).unwrap().file(&file).unwrap());
    assert_eq!(rig.put("kind: handler, spec: {x: 1}"), ["warning spec.x: unknown field"]);
    assert_eq!(rig.put("kind: other, spec: {x: 1}"), NO_FAULTS);
    let ambiguity = "the kind rule could be any of acme.Handler.Rule, acme.Rule; name its message";
    assert_eq!(rig.put("kind: rule"), [format!("invalid kind: {ambiguity}")]);
    assert!(Schemas::new().file_for("rule", &file).err().unwrap().to_string().ends_with(ambiguity));
}

#[test]
fn fields_in_place_of_a_spec_are_unknown() {
    let rig = Rig::new(&Schemas::new().typed::<Rule>("rule"));
    assert_eq!(rig.put("kind: rule, spce: {maxRate: 1}"), ["warning spce: unknown field"]);
    assert_eq!(rig.put("kind: rule, spec: null, maxRate: 1"), ["warning maxRate: unknown field"]);
    assert_eq!(rig.put("kind: rule, spec: null, status: {}"), NO_FAULTS);
}
