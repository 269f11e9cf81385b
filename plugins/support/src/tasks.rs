//! One thread that runs a backend's async tasks.

use std::collections::HashMap;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::thread::JoinHandle;
use std::time::Duration;

use liveconf_core::SubscriptionId;
use liveconf_core::backend::Host;
use parking_lot::Mutex;
use tokio::runtime::{self, Handle};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;

/// How long closing waits for a call that cannot be interrupted, such as a name lookup.
const BLOCKED_CALL_GRACE: Duration = Duration::from_secs(1);

/// A backend's own runtime, so that its host needs none. Dropping it ends every task.
pub struct Tasks {
    host: Host,
    runtime: Handle,
    running: Mutex<HashMap<SubscriptionId, AbortHandle>>,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Tasks {
    /// Starts the thread.
    pub fn start(host: Host, name: &str) -> std::io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_io().enable_time().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = host.spawn(name, move || {
            let _ = runtime.block_on(stopped);
            runtime.shutdown_timeout(BLOCKED_CALL_GRACE);
        })?;
        Ok(Self { host, runtime: handle, running: Mutex::default(), thread: Some((stop, thread)) })
    }

    /// Runs a task until it ends or `id` is cancelled. Its panic becomes a fault.
    pub fn spawn(&self, id: SubscriptionId, task: impl Future<Output = ()> + Send + 'static) {
        let host = self.host;
        let guarded = self.runtime.spawn(async move {
            let mut task = pin!(task);
            poll_fn(|context| {
                let mut state = Poll::Ready(());
                host.guard(|| state = task.as_mut().poll(context));
                state
            })
            .await;
        });
        self.running.lock().insert(id, guarded.abort_handle());
    }

    /// Runs a task and blocks until it ends. The caller may be within a runtime of its own.
    pub fn wait_for<T: Send + 'static>(
        &self,
        task: impl Future<Output = T> + Send + 'static,
    ) -> Result<T, &'static str> {
        let (sender, outcome) = std::sync::mpsc::channel();
        self.runtime.spawn(async move { drop(sender.send(task.await)) });
        outcome.recv().map_err(|_| "the backend's task ended with no result")
    }

    /// Ends the task that was spawned for `id`.
    pub fn cancel(&self, id: SubscriptionId) {
        if let Some(task) = self.running.lock().remove(&id) {
            task.abort();
        }
    }
}

impl Drop for Tasks {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            // A panic in the thread has been reported already.
            let _ = thread.join();
        }
    }
}
