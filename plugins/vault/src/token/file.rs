//! Waits for a token file to change.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use tokio::time::{sleep, timeout};

use super::Text;
use crate::signal::Signal;

/// How often to look while its folder cannot be watched, as before it exists.
const UNWATCHED: Duration = Duration::from_millis(500);
/// And while it is, since some file systems send no events.
const WATCHED: Duration = Duration::from_secs(15);
/// Lets a writer finish, and bounds the cost of a busy folder.
const SETTLE: Duration = Duration::from_millis(50);

pub struct TokenFile {
    path: PathBuf,
    events: Option<Signal>,
}

impl TokenFile {
    pub fn new(path: &Path) -> Self {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        let events = events.and_then(|it| Signal::new(it).ok());
        Self { path: std::path::absolute(path).unwrap_or_else(|_| path.into()), events }
    }

    /// Waits until it holds something other than `known`. Missing or empty is no change.
    pub async fn changed_from(&self, known: &str) {
        loop {
            let events = self.watch();
            if Text::File(self.path.clone()).read().is_ok_and(|text| text != known) {
                return;
            }
            let Some(events) = events else {
                sleep(UNWATCHED).await;
                continue;
            };
            if timeout(WATCHED, events.wait()).await.is_ok() {
                sleep(SETTLE).await;
            }
        }
    }

    /// Watches its folder and, if it is a link, its target's. Either may have been replaced.
    fn watch(&self) -> Option<&Signal> {
        let events = self.events.as_ref()?;
        let flags = WatchFlags::CLOSE_WRITE
            | WatchFlags::MOVED_TO
            | WatchFlags::CREATE
            | WatchFlags::ATTRIB
            | WatchFlags::MOVE_SELF;
        for file in [Some(self.path.clone()), self.path.canonicalize().ok()].into_iter().flatten() {
            inotify::add_watch(events, file.parent()?, flags).ok()?;
        }
        Some(events)
    }
}
