//! The `fs://` backend: a folder of YAML and JSON files, or one file, followed as it changes.
//!
//! One thread, the worker, runs this pipeline on whatever the kernel says has changed:
//!
//! ```text
//! tree (which files there are) → read (what they hold) → catalog (who owns each key) → batch
//! ```

mod catalog;
mod parallel;
mod place;
mod read;
mod reports;
mod settings;
mod timers;
mod tree;
mod wanted;
mod worker;

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use crossbeam_channel::Sender;
use liveconf_core::SubscriptionId;
use liveconf_core::backend::{Backend, BoxError, Config, Host, Subscription};
use rustix::event::{EventfdFlags, eventfd};

use crate::settings::Settings;
use crate::worker::Worker;

liveconf_core::export_backend!(fs, Files::open);

enum Command {
    Subscribe(Vec<Subscription>),
    Unsubscribe(SubscriptionId),
}

/// How the backend gets the attention of its worker, which sleeps in `poll`.
struct Control {
    wake: OwnedFd,
    stopping: AtomicBool,
}

struct Files {
    commands: Sender<Command>,
    control: Arc<Control>,
    worker: Option<JoinHandle<()>>,
}

impl Files {
    fn open(config: Config, host: Host) -> Result<Self, BoxError> {
        let settings = Settings::new(&config)?;
        let (commands, inbox) = crossbeam_channel::unbounded();
        let wake = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        let control = Arc::new(Control { wake, stopping: false.into() });
        let shared = control.clone();
        let worker =
            host.spawn("liveconf-fs", move || Worker::new(settings, host, shared).run(&inbox))?;
        Ok(Self { commands, control, worker: Some(worker) })
    }

    fn send(&self, command: Command) {
        // This fails only after a panic in the worker, which is a fault already.
        let _ = self.commands.send(command);
        self.wake();
    }

    fn wake(&self) {
        // This fails only if the counter is full, and then the worker is awake.
        let _ = rustix::io::write(&self.control.wake, &1u64.to_ne_bytes());
    }
}

impl Backend for Files {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        self.send(Command::Subscribe(subscriptions));
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        self.send(Command::Unsubscribe(id));
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        self.control.stopping.store(true, Ordering::Relaxed);
        self.wake();
        let _ = self.worker.take().map(JoinHandle::join);
    }
}
