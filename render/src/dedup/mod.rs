//! De-duplication: for each template, one instance asks Consul and the others read its answers.
//!
//! | Module | Job |
//! |---|---|
//! | `elections` | The thread that keeps the session and serves every seat |
//! | `seat` | One template's key: winning it, publishing in it, or following it |
//! | `consul` | The calls and the view of a key that these need |
//! | `format` | The key's value |
//! | `mailbox` | Roles on their way to the runner, and publications on their way from it |

mod consul;
mod elections;
mod format;
mod mailbox;
mod seat;

use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::{Receiver, Sender, bounded};
use foldhash::HashMap;
use liveconf_core::{Store, SubscriptionId};

use self::elections::Elections;
use self::mailbox::Mailbox;
use crate::config::Deduplication;
use crate::data::{Publication, ReaderId, Role};
use crate::digest::fingerprint;

/// How long a stop waits for Consul to end the session. After that, its TTL does.
const HANDOVER: Duration = Duration::from_secs(2);

/// All that the elections depend on.
#[derive(Clone, PartialEq)]
pub struct Plan {
    ttl: Duration,
    seats: Vec<SeatPlan>,
}

/// Templates with the same text share a seat, and the first speaks for it.
#[derive(Clone, PartialEq)]
struct SeatPlan {
    key: String,
    name: String,
    readers: Vec<ReaderId>,
}

/// Dropping it hands over every template that it leads.
pub struct Dedup {
    plan: Plan,
    store: Arc<Store>,
    /// Those of the keys.
    pub subscriptions: Vec<SubscriptionId>,
    seat_of_speaker: HashMap<ReaderId, usize>,
    post: Arc<Post>,
    stop: Sender<()>,
    /// Disconnects when the thread has ended.
    ended: Receiver<()>,
}

#[derive(Default)]
struct Post {
    roles: Mailbox<Role>,
    publications: Mailbox<Publication>,
}

impl Plan {
    /// `templates` gives the name and text of each reader.
    pub fn new<'a>(
        settings: &Deduplication,
        templates: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) -> Self {
        let (mut seats, mut by_text) = (Vec::new(), HashMap::default());
        for (reader, (name, text)) in templates.enumerate() {
            let seat = *by_text.entry(text).or_insert_with(|| {
                let key = format!(
                    "{}/liveconf/{}",
                    settings.prefix.trim_matches('/'),
                    fingerprint([text])
                );
                let key = key.trim_start_matches('/').into();
                seats.push(SeatPlan { key, name: name.into(), readers: Vec::new() });
                seats.len() - 1
            });
            seats[seat].readers.push(reader);
        }
        Self { ttl: settings.ttl, seats }
    }
}

impl Dedup {
    pub fn start(plan: Plan, store: Arc<Store>) -> io::Result<Self> {
        let post = Arc::<Post>::default();
        let elections =
            Elections::new(&plan, store.clone(), post.clone()).map_err(io::Error::other)?;
        let subscriptions = elections.subscriptions();
        let ((stop, stopped), (alive, ended)) = (bounded(1), bounded(0));
        thread::Builder::new().name("dedup".into()).spawn(move || {
            elections.run(&stopped);
            drop(alive);
        })?;
        let speakers = plan.seats.iter().enumerate().map(|(id, seat)| (seat.readers[0], id));
        Ok(Self {
            seat_of_speaker: speakers.collect(),
            plan,
            store,
            subscriptions,
            post,
            stop,
            ended,
        })
    }

    /// Whether it can go on as it is after a reload.
    pub fn serves(&self, plan: &Plan, store: &Arc<Store>) -> bool {
        self.plan == *plan && Arc::ptr_eq(&self.store, store)
    }

    /// Ready when [`take_roles`](Self::take_roles) must be called. A runner that stops calling it
    /// loses its seats.
    pub fn bell(&self) -> &Receiver<()> {
        self.post.roles.bell()
    }

    pub fn take_roles(&self) -> Vec<(ReaderId, Role)> {
        let for_readers = |(seat, role): (usize, Role)| {
            self.plan.seats[seat].readers.iter().map(move |&reader| (reader, role.clone()))
        };
        self.post.roles.take().into_iter().flat_map(for_readers).collect()
    }

    pub fn publish(&self, reader: ReaderId, publication: Publication) {
        if let Some(&seat) = self.seat_of_speaker.get(&reader) {
            self.post.publications.post(seat, publication);
        }
    }
}

impl Drop for Dedup {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.ended.recv_timeout(HANDOVER);
    }
}
