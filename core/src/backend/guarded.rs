//! Keeps a Rust backend's panics inside it.

use super::{Backend, BoxError, Config, Host, Level, Subscription};
use crate::{SubscriptionId, catch_panic};

/// A backend whose panics come out as faults and errors.
pub(crate) struct Guarded {
    /// `None` only while dropping.
    backend: Option<Box<dyn Backend>>,
    host: Host,
}

impl Guarded {
    pub(crate) fn open<B: Backend>(
        open: impl FnOnce(Config, Host) -> Result<B, BoxError>,
        config: Config,
        host: Host,
    ) -> Result<Self, String> {
        let backend = flatten(|| open(config, host))?;
        Ok(Self { backend: Some(Box::new(backend)), host })
    }

    fn log_panic(&self, work: impl FnOnce()) {
        if let Err(panic) = catch_panic(work) {
            self.host.log(Level::Error, format_args!("the backend {panic}"));
        }
    }
}

/// Formatting and dropping the error are the backend's code too, so they stay under the guard.
fn flatten<T>(work: impl FnOnce() -> Result<T, BoxError>) -> Result<T, String> {
    catch_panic(|| work().map_err(|error| error.to_string()))
        .unwrap_or_else(|panic| Err(format!("the backend {panic}")))
}

impl Backend for Guarded {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        let Some(backend) = &self.backend else { return };
        let ids: Vec<_> = subscriptions.iter().map(|subscription| subscription.id).collect();
        if let Err(panic) = catch_panic(|| backend.subscribe(subscriptions)) {
            self.host.report_panic(&ids, &panic);
        }
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        let Some(backend) = &self.backend else { return };
        if let Err(panic) = catch_panic(|| backend.unsubscribe(id)) {
            self.host.report_panic(&[SubscriptionId::EVERY], &panic);
        }
    }

    fn call(&self, action: &str, input: &[u8]) -> Result<Vec<u8>, BoxError> {
        let backend = self.backend.as_ref().ok_or("the backend is closed")?;
        Ok(flatten(|| backend.call(action, input))?)
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        let backend = self.backend.take();
        self.log_panic(|| drop(backend));
    }
}
