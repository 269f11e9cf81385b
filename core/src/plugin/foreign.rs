//! The host's view of a plugin: its function table as a [`Backend`].

use std::ffi::c_void;

use liveconf_abi as abi;

use super::convert::{lend, lend_credential, lend_pairs, lend_subscription, read_bytes};
use crate::SubscriptionId;
use crate::backend::{Backend, BoxError, Config, Host, NO_ACTIONS, Subscription};

pub(crate) struct Foreign {
    table: abi::Plugin,
    backend: *mut c_void,
}

// SAFETY: the ABI lets any thread call a backend.
unsafe impl Send for Foreign {}
// SAFETY: the store calls one function at a time, apart from `call`, as the ABI promises.
unsafe impl Sync for Foreign {}

impl Foreign {
    /// `table` comes from the loader or from the export macro, so its functions keep to the ABI.
    pub(crate) fn open(table: abi::Plugin, config: &Config, host: Host) -> Result<Self, String> {
        let open = table.v1.open.ok_or("the plugin has no open function")?;
        let options = lend_pairs(&config.options);
        let credentials: Vec<_> = config.credentials.iter().map(lend_credential).collect();
        let (host, store) = host.parts();
        let config = abi::Config {
            host,
            store,
            url: lend(&config.url),
            options: options.as_ptr(),
            option_count: options.len(),
            credentials: credentials.as_ptr(),
            credential_count: credentials.len(),
            flags: if config.once { abi::CONFIG_ONCE } else { 0 },
        };
        let mut backend = std::ptr::null_mut();
        // SAFETY: everything that the configuration points to outlives the call.
        with_reply(|error| unsafe { open(&config, &mut backend, error) })?;
        Ok(Self { table, backend })
    }
}

impl Backend for Foreign {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        let Some(subscribe) = self.table.v1.subscribe else { return };
        let parts: Vec<_> = subscriptions
            .iter()
            .map(|s| (s, s.selector.labels.to_string(), lend_pairs(&s.selector.params)))
            .collect();
        let lent: Vec<_> =
            parts.iter().map(|(s, labels, params)| lend_subscription(s, labels, params)).collect();
        // SAFETY: the backend is open, and the subscriptions outlive the call.
        unsafe { subscribe(self.backend, lent.as_ptr(), lent.len()) }
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        if let Some(unsubscribe) = self.table.v1.unsubscribe {
            // SAFETY: the backend is open.
            unsafe { unsubscribe(self.backend, id.0) }
        }
    }

    fn call(&self, action: &str, input: &[u8]) -> Result<Vec<u8>, BoxError> {
        let call = self.table.v2.call.ok_or(NO_ACTIONS)?;
        // SAFETY: the backend is open, and the arguments outlive the call.
        Ok(with_reply(|reply| unsafe { call(self.backend, lend(action), lend(input), reply) })?)
    }
}

impl Drop for Foreign {
    fn drop(&mut self) {
        if let Some(close) = self.table.v1.close {
            // SAFETY: the backend is open, and nothing else is using it.
            unsafe { close(self.backend) }
        }
    }
}

/// Collects what a plugin function writes: its output if it succeeds, else its reason.
fn with_reply(call: impl FnOnce(abi::Reply) -> i32) -> Result<Vec<u8>, String> {
    unsafe extern "C" fn write(context: *mut c_void, bytes: abi::Str) {
        // SAFETY: the context is the vector below, and the plugin lends the bytes for the call.
        unsafe { (*context.cast::<Vec<u8>>()).extend_from_slice(read_bytes(bytes)) }
    }

    let mut answer = Vec::<u8>::new();
    match call(abi::Reply { context: (&raw mut answer).cast(), write }) {
        abi::OK => Ok(answer),
        _ if answer.is_empty() => Err("the plugin gave no reason".into()),
        _ => Err(String::from_utf8_lossy(&answer).trim_end().replace('\n', " ")),
    }
}
