//! liveconf at both ends.

use liveconf_core::{FaultCode, Key, Resource, Status};
use liveconf_serve::Options;
use liveconf_testkit::{Port, Proxy, Scratch, wait_for};

use crate::support::{
    SCHEMES, Served, any_port, next_changes, rule, source_of, store_of, synced, wait_for_status,
};

const AWKWARD: &str = "\
kind: rule
metadata: {name: a, namespace: shop, uid: u, labels: {app: é}, creationTimestamp: '2019-11-22T10:00:00Z'}
spec: {notARealField: 18446744073709551615}
status: {ok: true}
---
{kind: a/b, metadata: {name: c}}
---
{kind: a, metadata: {name: c, namespace: b/}}
---
{kind: a, metadata: {name: /c, namespace: b}}
";

#[test]
fn nothing_is_lost_even_through_two_servers() {
    let scratch = Scratch::default();
    let file = scratch.write("all.yaml", AWKWARD).display().to_string();
    let all = |of: &Resource| (of.to_json(), of.origin().to_owned(), of.line(), of.created());
    let expected: Vec<_> = synced(&store_of(&file, &[])).iter().map(all).collect();
    assert_eq!(expected.len(), 4);

    let first = Served::of_store(store_of(&file, &[]), any_port());
    let second = Served::of_store(first.client("xds", &[]), any_port());
    for scheme in SCHEMES {
        let found: Vec<_> = synced(&second.client(scheme, &[])).iter().map(all).collect();
        assert_eq!(found, expected, "{scheme}");
    }
}

#[test]
fn adds_updates_and_the_last_delete_arrive() {
    for scheme in SCHEMES {
        let served = Served::new("");
        let client = served.client(scheme, &["rule"]);
        assert!(synced(&client).is_empty());
        let (_, watcher) = client.watch();
        served.apply(&(rule("a", "1") + "---\n{kind: other, metadata: {name: a}}"));
        assert_eq!(next_changes(&watcher), ["+a.rule.shop"]);
        served.apply(&rule("a", "2"));
        assert_eq!(next_changes(&watcher), ["~a.rule.shop"]);
        served.source.remove(Key::new("rule", "shop", "a"));
        assert_eq!(next_changes(&watcher), ["-a.rule.shop"]);
    }
}

#[test]
fn clients_hear_of_staleness_and_recovery() {
    for scheme in SCHEMES {
        let served = Served::new(&rule("a", "1"));
        let client = served.client(scheme, &["rule"]);
        synced(&client);
        served.source.fail("the disk is on fire");
        wait_for_status(&client, Status::Stale);
        let fault = client.health().faults.remove(0);
        assert_eq!(fault.code, FaultCode::Stale);
        assert!(fault.cause.contains("the disk is on fire"), "{fault}");
        assert_eq!(client.snapshot().len(), 1);

        let latecomer = served.client(scheme, &[]);
        assert_eq!(synced(&latecomer).len(), 1);
        wait_for_status(&latecomer, Status::Stale);

        served.source.recover();
        for store in [client, latecomer] {
            wait_for_status(&store, Status::Live);
            assert_eq!(store.health().faults, []);
        }
    }
}

#[test]
fn a_restart_of_the_server_gives_only_the_real_differences() {
    for scheme in SCHEMES {
        let port = Port::reserve();
        let serve = |rules: [String; 3]| {
            Served::with(source_of(&rules.concat()), &[], Options::new(port.address()))
        };
        let served = serve([rule("same", "1"), rule("edited", "1"), rule("gone", "1")]);
        let client = served.client(scheme, &[]);
        synced(&client);
        let (_, watcher) = client.watch();
        served.stop();
        wait_for_status(&client, Status::Stale);
        assert_eq!(client.snapshot().len(), 3);

        let _served = serve([rule("same", "1"), rule("edited", "2"), rule("new", "1")]);
        let expected = ["~edited.rule.shop", "-gone.rule.shop", "+new.rule.shop"];
        assert_eq!(next_changes(&watcher), expected);
        wait_for_status(&client, Status::Live);
    }
}

#[test]
fn cuts_and_restarts_of_the_client_amid_edits_give_no_false_event() {
    for scheme in SCHEMES {
        let served =
            Served::new(&(0..500).map(|n| rule(&format!("r{n}"), "0")).collect::<String>());
        let proxy = Proxy::to(served.address());
        let url = format!("{scheme}://{}", proxy.address());
        let client = store_of(&url, &["rule"]);
        synced(&client);
        let (_, watcher) = client.watch();
        for round in 1..=3 {
            let short_lived = store_of(&url, &[]);
            served.apply(&rule("r7", &round.to_string()));
            proxy.cut();
            drop(short_lived);
            assert_eq!(next_changes(&watcher), ["~r7.rule.shop"]);
        }
        let fresh = synced(&store_of(&url, &[]));
        assert!(fresh.iter().eq(client.snapshot().iter()));
        wait_for("the fault to clear", || client.health().faults.is_empty());
    }
}

#[test]
fn a_kind_may_be_named_by_its_plural_or_in_any_case() {
    for kinds in [&[][..], &["rule"]] {
        let served = Served::with(source_of(&rule("a", "1")), kinds, any_port());
        for scheme in SCHEMES {
            for name in ["rules", "Rule"] {
                assert_eq!(synced(&served.client(scheme, &[name])).kinds(), ["rule"], "{name}");
            }
        }
    }
    let served = Served::new(&(rule("a", "1") + "---\n{kind: Rule, metadata: {name: a}}"));
    assert_eq!(synced(&served.client("mcp", &["Rule"])).kinds(), ["Rule"]);
}
