//! A descriptor that the kernel makes readable to say that something happened.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

pub struct Signal(AsyncFd<OwnedFd>);

impl Signal {
    /// The descriptor must not block. Call this within the runtime.
    #[allow(unsafe_code, reason = "a descriptor is handed to the system's poller")]
    pub fn new(descriptor: OwnedFd) -> io::Result<Self> {
        // SAFETY: the descriptor is owned, so it stays open and the same until it is dropped.
        Ok(Self(unsafe { AsyncFd::register_with_interest(descriptor, Interest::READABLE) }?))
    }

    /// Waits for it, and discards what it has to say.
    pub async fn wait(&self) {
        // This fails only when the runtime is ending.
        let Ok(mut ready) = self.0.readable().await else { return std::future::pending().await };
        ready.clear_ready();
        while rustix::io::read(self, &mut [0u8; 1024]).is_ok() {}
    }
}

impl AsFd for Signal {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
