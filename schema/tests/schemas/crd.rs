//! CRDs.

use liveconf_schema::Schemas;

use crate::{NO_FAULTS, Rig, fixture};

fn rig() -> Rig {
    Rig::new(&Schemas::new().file(fixture("crds.yaml")).unwrap())
}

/// Each fault's code and field.
fn route(spec: &str) -> Vec<String> {
    let faults = rig().put(&format!("apiVersion: acme.io/v1, kind: Route, spec: {spec}"));
    faults.iter().map(|fault| fault.split_once(": ").unwrap().0.into()).collect()
}

#[test]
fn resources_are_matched_by_group_kind_and_version() {
    let rig = rig();
    assert_eq!(rig.put("apiVersion: other.io/v1, kind: Route, spec: 1"), NO_FAULTS);
    assert_eq!(rig.put("apiVersion: acme.io/v2, kind: Route, spec: 1"), NO_FAULTS);
    assert_eq!(
        rig.put("kind: Route, spec: 1"),
        [r#"invalid spec: the value is not of type "object""#]
    );
    let unserved = "invalid apiVersion: the CRD serves only [v1, v2]";
    assert_eq!(rig.put("apiVersion: acme.io/v0, kind: Route"), [unserved]);
}

#[test]
fn a_beta_crd_validates_and_does_not_prune() {
    let rig = rig();
    assert_eq!(rig.put("apiVersion: acme.io/v1, kind: Old, spec: {any: 1}"), NO_FAULTS);
    assert_eq!(rig.put("kind: Old"), [r#"invalid "spec" is a required property"#]);
}

#[test]
fn defaults_and_nulls_are_settled_before_validation() {
    assert_eq!(route("{mode: null, weight: null, notes: [null, A]}"), NO_FAULTS);
    assert_eq!(
        route("{notes: [b], backends: [null]}"),
        ["invalid spec.backends[0]", "invalid spec.notes[0]"]
    );
}

#[test]
fn openapi_keywords_and_extensions_count() {
    assert_eq!(route("{port: 80, weight: 1}"), NO_FAULTS);
    assert_eq!(route("{port: http}"), NO_FAULTS);
    assert_eq!(route("{port: true, weight: 0}"), ["invalid spec.port", "invalid spec.weight"]);
    assert_eq!(
        route("{backends: [{name: a}, {name: b}, {name: a, x: z}]}"),
        ["invalid spec.backends[2]"]
    );
}

#[test]
fn what_would_be_pruned_is_unknown() {
    assert_eq!(route("{wieght: 1}, status: {}"), ["warning spec.wieght", "warning status"]);
    assert_eq!(route("{open: {any: {x: 1}, closed: {x: 1}}}"), ["warning spec.open.closed.x"]);
    assert_eq!(
        route("{template: {kind: Pod, metadata: {name: a}, x: 1}}"),
        ["warning spec.template.x"]
    );
}

#[test]
fn a_near_miss_of_the_kind_or_group_is_reported() {
    for (strict, code) in [(false, "warning"), (true, "invalid")] {
        let rig = Rig::new(&Schemas::new().strict(strict).file(fixture("crds.yaml")).unwrap());
        for (fields, field) in [
            ("apiVersion: acme.oi/v1, kind: Route", "apiVersion"),
            ("apiVersion: acm.io/v1, kind: Route", "apiVersion"),
            ("apiVersion: acme.io/v1, kind: route", "kind"),
            ("apiVersion: acme.io/v1, kind: Rout", "kind"),
            ("apiVersion: v1, kind: Route", "apiVersion"),
            ("apiVersion: acme.io, kind: Route", "apiVersion"),
        ] {
            let fault = format!("{code} {field}: no CRD matches; the nearest is Route in acme.io");
            assert_eq!(rig.put(fields), [fault]);
        }
        assert_eq!(rig.put("apiVersion: acme.dev/v1, kind: Route"), NO_FAULTS);
        assert_eq!(rig.put("apiVersion: acme.io/v1, kind: Router"), NO_FAULTS);
    }
}

#[test]
fn a_core_kind_is_no_near_miss_of_its_namesake() {
    let crd = "{kind: CustomResourceDefinition, \
               spec: {group: acme.io, names: {kind: Service}, versions: [{name: v1}]}}";
    let rig = Rig::new(&crate::schemas_of(crd).unwrap());
    assert_eq!(rig.put("apiVersion: v1, kind: Service"), NO_FAULTS);
    assert_eq!(rig.put("apiVersion: acme.io, kind: Service").len(), 1);
}

#[test]
fn metadata_has_only_the_fields_that_kubernetes_knows() {
    let rig = rig();
    let route = "{kind: Route, metadata: {name: a, uid: u, lables: {a: b}}, spec: {}}";
    rig.source.replace(route).unwrap();
    let causes = rig.store.health().faults.into_iter().map(|fault| fault.cause);
    assert_eq!(Vec::from_iter(causes), ["metadata.lables: unknown field"]);
}

#[test]
fn a_strict_binding_is_unmet_until_a_resource_matches() {
    let unbound = Schemas::new().strict(true).file(fixture("crds.yaml")).unwrap();
    assert!(!unbound.has_unmet_strict_binding());
    let bound = unbound.file_for("Route", fixture("crds.yaml")).unwrap();
    assert!(bound.has_unmet_strict_binding());
    assert!(!bound.clone().strict(false).has_unmet_strict_binding());
    Rig::new(&bound).put("kind: Route, spec: {}");
    assert!(!bound.has_unmet_strict_binding());
}
