//! The batch that is being filled.

use liveconf_core::backend::{Batch, Host};

pub struct Outbox {
    host: Host,
    batch: Option<Batch>,
}

impl Outbox {
    pub fn new(host: Host) -> Self {
        Self { host, batch: None }
    }

    pub fn batch(&mut self) -> &Batch {
        self.batch.get_or_insert_with(|| self.host.batch())
    }

    /// Commits, if there is anything to.
    pub fn commit(&mut self) {
        if let Some(batch) = self.batch.take() {
            batch.commit();
        }
    }
}
