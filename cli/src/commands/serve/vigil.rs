//! The main thread of `serve`, which answers for it to the status server and to systemd.

use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::Select;
use itertools::Itertools;
use liveconf_core::{Resource, Store};
use liveconf_serve::{Activity, Server};
use liveconf_status::{Depth, Report, Serving, Source, Systemd, Time};
use signal_hook::iterator::Signals;

use crate::output::messages;

/// A publisher that has not answered by then counts as stuck.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_CAUSES: usize = 3;

/// Returns at the first of the signals.
pub fn keep(
    store: &Store,
    server: &Server,
    status: Option<liveconf_status::Server>,
    mut signals: Signals,
) -> io::Result<()> {
    let (tell, signalled) = crossbeam_channel::bounded(1);
    thread::Builder::new()
        .name("signals".into())
        .spawn(move || tell.send(signals.forever().next()))?;
    let mut systemd = Systemd::from_environment(|problem| messages::warning(problem));
    let (_, health) = store.watch_health();
    while signalled.is_empty() {
        drop(health.try_recv_all());
        if store.health().status.is_synced() {
            systemd.ready();
        }
        if let Some(status) = &status {
            status.answer(|depth| Some(report(store, server.activity(PATIENCE)?, depth)));
        }
        let due = systemd.tend(|| {
            server.activity(PATIENCE)?;
            Some(format!("serving on {}; {}", server.address(), condition(store)))
        });
        let mut select = Select::new();
        select.recv(&signalled);
        select.recv(health.ready());
        if let Some(status) = &status {
            select.recv(status.questions());
        }
        match due {
            Some(deadline) => drop(select.ready_deadline(deadline)),
            None => drop(select.ready()),
        }
    }
    systemd.stopping();
    Ok(())
}

/// The source's health, and the first causes of it.
fn condition(store: &Store) -> String {
    let health = store.health();
    let faults =
        health.faults.iter().filter(|it| it.code.affects_status()).map(|it| it.to_string());
    let waits = health.waiting.iter().map(|selector| format!("waiting for {selector}"));
    match faults.chain(waits).take(MOST_CAUSES).join("; ").as_str() {
        "" => format!("{} is {}", store.url(), health.status),
        causes => format!("{} is {}: {causes}", store.url(), health.status),
    }
}

fn report(store: &Store, activity: Activity, depth: Depth) -> Report {
    let mut report = Report::new("serve", (!activity.is_synced).then(|| condition(store)));
    if depth == Depth::Full {
        let snapshot = store.snapshot();
        let health = snapshot.health();
        let age = activity.failing_since.map(|since| since.elapsed()).unwrap_or_default();
        let source = Source {
            name: store.url().to_string(),
            health: health.status.to_string(),
            age_seconds: activity.is_synced.then_some(age.as_secs_f64()),
            last_change: activity.changed_at.map(Time::from),
            watches: snapshot.subscriptions().count(),
            next_expiry: snapshot.iter().filter_map(Resource::expires).min().map(Time::from),
            ..Source::default()
        };
        report.sources.push(source.with_faults(health.faults.iter().map(ToString::to_string)));
        let Activity { clients, responses, largest_response_bytes, .. } = activity;
        report.serving =
            Some(Serving { clients, resources: snapshot.len(), responses, largest_response_bytes });
    }
    report
}
