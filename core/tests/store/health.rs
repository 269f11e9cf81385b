//! Not synced, incomplete, stale and empty are different states.

use std::time::Duration;

use liveconf_core::{Error, Fault, FaultCode, Selector, Status, SubscriptionId};

use crate::script::{Script, rule};

const NOW: Duration = Duration::ZERO;
const FOR_EVER: Duration = Duration::MAX;

#[test]
fn a_timeout_names_what_is_missing_and_why() {
    let script = Script::of(["rule", "handler"].map(Selector::kind));
    script.load(&[]);
    let refused = Fault::new(FaultCode::Denied, "handlers", "may not list");
    script.send(|batch, _| batch.raise(script.ids()[1], &refused));
    assert_eq!(
        script.store.wait_for_sync(NOW).unwrap_err().to_string(),
        "script:// did not sync within 0ns: still waiting for handler; handlers: may not list"
    );
}

#[test]
fn sync_wakes_the_waiter_and_an_empty_source_is_live() {
    let script = Script::new();
    assert_eq!(script.store.health().status, Status::Syncing);
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| script.store.wait_for_sync(FOR_EVER));
        script.load(&[]);
        assert!(waiter.join().unwrap().unwrap().is_empty());
    });
    assert_eq!(script.store.health().status, Status::Live);
}

#[test]
fn only_a_critical_kind_holds_back_sync_by_its_absence() {
    let absent = Fault::new(FaultCode::Absent, "rule", "no such kind");
    let optional = Script::new();
    optional.send(|batch, id| batch.raise(id, &absent));
    let snapshot = optional.store.wait_for_sync(FOR_EVER).unwrap();
    assert_eq!(snapshot.subscription(optional.id).unwrap().status(), Status::Absent);

    let critical = Script::of([Selector::kind("rule").critical()]);
    critical.send(|batch, id| batch.raise(id, &absent));
    assert!(matches!(critical.store.wait_for_sync(NOW), Err(Error::Timeout { .. })));
    critical.send(|batch, id| {
        batch.clear(id, "rule");
        batch.synced(id);
    });
    assert!(critical.store.wait_for_sync(NOW).is_ok());
}

#[test]
fn a_first_load_with_faults_is_incomplete_until_those_are_mended() {
    let script = Script::new();
    let typo = |file| Fault::new(FaultCode::Invalid, file, "a typo").at_line(3);
    script.send(|batch, id| {
        batch.put(id, &rule("good", ""));
        batch.raise(SubscriptionId::EVERY, &typo("a.yaml"));
        batch.synced(id);
    });
    let error = script.store.wait_for_sync(FOR_EVER).unwrap_err();
    assert_eq!(error.to_string(), "the first load of script:// is incomplete: a.yaml:3: a typo");
    assert_eq!(script.store.snapshot().len(), 1);

    script.send(|batch, _| {
        batch.clear(SubscriptionId::EVERY, "a.yaml");
        batch.raise(SubscriptionId::EVERY, &typo("b.yaml"));
    });
    assert_eq!(script.store.wait_for_sync(NOW).unwrap().health().status, Status::Stale);
}

#[test]
fn a_refused_subscription_fails_the_wait_at_once() {
    let script = Script::of([Selector::all()]);
    script.send(|batch, id| batch.raise(id, &Fault::new(FaultCode::Invalid, "", "name a kind")));
    assert!(matches!(script.store.wait_for_sync(FOR_EVER), Err(Error::Incomplete { .. })));
}

#[test]
fn a_health_watcher_hears_of_each_fault_once_and_of_nothing_else() {
    let script = Script::new();
    script.load(&[("a", "{}")]);
    let (health, watcher) = script.store.watch_health();
    assert_eq!(health.status, Status::Live);

    let down = Fault::new(FaultCode::Unavailable, "host:1", "refused");
    script.put("b", "{}");
    script.send(|batch, id| batch.raise(id, &down));
    script.send(|batch, id| batch.raise(id, &down));
    script.send(|batch, id| batch.clear(id, "host:1"));

    let raised = watcher.try_recv().unwrap();
    assert_eq!((raised.raised(), raised.snapshot().len()), (vec![down.clone()], 2));
    assert_eq!(raised.snapshot().health().status, Status::Stale);
    assert_eq!(watcher.try_recv().unwrap().cleared(), [down]);
    assert!(watcher.try_recv().is_err());
}

#[test]
fn a_fault_of_two_subscriptions_is_raised_once_and_cleared_with_the_last() {
    let script = Script::of(["rule", "handler"].map(Selector::kind));
    let (_, watcher) = script.store.watch_health();
    let down = Fault::new(FaultCode::Unavailable, "host", "refused");
    script.ids().into_iter().for_each(|id| script.send(|batch, _| batch.raise(id, &down)));
    script.ids().into_iter().for_each(|id| script.send(|batch, _| batch.clear(id, "host")));
    let updates = std::iter::from_fn(|| watcher.try_recv().ok());
    let counts: Vec<_> = updates.map(|u| (u.raised().len(), u.cleared().len())).collect();
    assert_eq!(counts, [(1, 0), (0, 0), (0, 0), (0, 1)]);
}

#[test]
fn a_first_load_from_a_source_that_is_itself_stale_is_whole_and_never_looks_live() {
    let script = Script::new();
    script.send(|batch, id| {
        batch.raise(id, &Fault::new(FaultCode::Stale, "upstream", "it is down"));
        batch.synced(id);
    });
    assert_eq!(script.store.wait_for_sync(NOW).unwrap().health().status, Status::Stale);
}

#[test]
fn the_cost_of_a_fault_does_not_grow_with_those_that_stand() {
    let script = Script::new();
    let fault = |place: usize| Fault::new(FaultCode::Unavailable, place.to_string(), "refused");
    // Work for each standing fault would keep this from ending.
    for place in 0..20_000 {
        script.send(|batch, id| batch.raise(id, &fault(place)));
    }
    let (health, watcher) = script.store.watch_health();
    assert!(health.faults.len() == 20_000 && health.faults.is_sorted());
    script.send(|batch, id| {
        batch.clear(id, "7");
        batch.raise(id, &fault(20_000));
    });
    let update = watcher.try_recv().unwrap();
    assert_eq!([update.cleared(), update.raised()], [[fault(7)], [fault(20_000)]]);
}
