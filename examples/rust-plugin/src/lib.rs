//! `props://PATH` serves a file of `key=value` lines as the kind `property`, and follows it.
//! It polls, so replace the file by a rename: one that is being written could be read in part.
//!
//! ```sh
//! cargo build
//! liveconf watch --plugin-dir target/debug props://app.properties
//! ```

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use liveconf_core::backend::{Backend, Batch, BoxError, Config, Host, Subscription};
use liveconf_core::{Fault, FaultCode, Item, SubscriptionId, duration};

liveconf_core::export_backend!(props, Props::open);

const KIND: &str = "property";

enum Command {
    Subscribe(Vec<Subscription>),
    Unsubscribe(SubscriptionId),
    Close,
}

/// The host's calls must not wait for the source, so they only pass commands to a thread.
struct Props {
    commands: Sender<Command>,
    poller: Option<JoinHandle<()>>,
}

impl Props {
    fn open(config: Config, host: Host) -> Result<Self, BoxError> {
        let path = std::path::absolute(String::from_utf8(config.location())?)?;
        let interval = match config.parameters(&["poll"])?.last() {
            Some((_, text)) => duration::parse(text)?,
            None => Duration::from_millis(200),
        };
        let (commands, inbox) = mpsc::channel();
        let poller = Poller { host, path, subscriptions: BTreeSet::new(), sent: None };
        let poller = host.spawn("props", move || poller.run(&inbox, interval))?;
        Ok(Self { commands, poller: Some(poller) })
    }

    fn send(&self, command: Command) {
        // This fails only after a panic in the thread, which the host has as a fault.
        let _ = self.commands.send(command);
    }
}

impl Backend for Props {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        self.send(Command::Subscribe(subscriptions));
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        self.send(Command::Unsubscribe(id));
    }
}

impl Drop for Props {
    fn drop(&mut self) {
        self.send(Command::Close);
        let _ = self.poller.take().map(JoinHandle::join);
    }
}

/// The file's keys and values, or why they cannot be had.
type Reading = Result<Vec<(String, String)>, Fault>;

struct Poller {
    host: Host,
    path: PathBuf,
    subscriptions: BTreeSet<SubscriptionId>,
    /// What every subscription has been sent.
    sent: Option<Reading>,
}

impl Poller {
    fn run(mut self, inbox: &Receiver<Command>, interval: Duration) {
        loop {
            match inbox.recv_timeout(interval) {
                Ok(Command::Subscribe(new)) => new.into_iter().for_each(|it| self.subscribe(it)),
                Ok(Command::Unsubscribe(id)) => _ = self.subscriptions.remove(&id),
                Ok(Command::Close) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
            }
            self.poll();
        }
    }

    fn subscribe(&mut self, Subscription { id, selector }: Subscription) {
        // An empty kind means every kind. The host applies the rest of the selector.
        if selector.kind.is_empty() || selector.kind == KIND {
            self.subscriptions.insert(id);
            self.sent = None;
        } else {
            let cause = format!("the only kind is {KIND}");
            let batch = self.host.batch();
            batch.raise(id, &Fault::new(FaultCode::Absent, selector.kind, cause));
            batch.commit();
        }
    }

    fn poll(&mut self) {
        let place = self.path.display().to_string();
        let reading = std::fs::read_to_string(&self.path)
            .map_err(|error| Fault::new(FaultCode::Unavailable, &place, error))
            .and_then(|text| parse(&text, &place));
        if self.sent.as_ref() == Some(&reading) {
            return;
        }
        let batch = self.host.batch();
        for &id in &self.subscriptions {
            match &reading {
                Ok(properties) => send_all(&batch, id, properties, &place),
                // A failure is never a delete: the host keeps the last good data.
                Err(fault) => batch.raise(id, fault),
            }
        }
        batch.commit();
        self.sent = Some(reading);
    }
}

/// Sends the whole set. The host works out what has changed.
fn send_all(batch: &Batch, id: SubscriptionId, properties: &[(String, String)], place: &str) {
    batch.replace(id);
    for (name, value) in properties {
        let body = &serde_json::json!({ "spec": { "value": value } }).to_string();
        batch.put(id, &Item { kind: KIND, name, body, origin: place, ..Item::default() });
    }
    batch.clear(id, place);
    batch.synced(id);
}

fn parse(text: &str, place: &str) -> Reading {
    let lines = text.lines().map(str::trim).zip(1..);
    let entries = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    let properties = entries.map(|(line, number)| match line.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.trim().into(), value.trim().into())),
        // The line is not quoted, since it may hold a secret.
        _ => Err(Fault::new(FaultCode::Invalid, place, "expected key=value").at_line(number)),
    });
    properties.collect()
}
