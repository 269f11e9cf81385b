//! The plugin's side: a Rust backend behind the plugin function table.

use std::ffi::c_void;

use abi_stable::StableAbi;
use abi_stable::type_layout::TypeLayout;
use liveconf_abi as abi;

use super::convert::{lend, read_bytes, read_config, read_lossy, read_slice, read_subscription};
use crate::SubscriptionId;
use crate::backend::{Backend, BoxError, Config, Guarded, Host};

/// Makes the crate a plugin: `export_backend!(NAME, OPEN)`.
///
/// `OPEN` is a function from a [`Config`](crate::backend::Config) and a
/// [`Host`](crate::backend::Host) to a `Result` of a [`Backend`](crate::backend::Backend). The
/// macro exports the entry symbol `liveconf_plugin_NAME`, and defines `PLUGIN` for
/// [`Registry::link`](crate::Registry::link). The [`backend`](crate::backend) module has an
/// example.
#[macro_export]
macro_rules! export_backend {
    ($name:ident, $open:expr) => {
        /// This backend, for a host that links it in.
        pub static PLUGIN: $crate::Plugin = {
            struct Exported;

            impl $crate::__Open for Exported {
                fn open(
                    config: $crate::backend::Config,
                    host: $crate::backend::Host,
                ) -> Result<impl $crate::backend::Backend, $crate::backend::BoxError> {
                    $open(config, host)
                }
            }

            #[unsafe(export_name = concat!("liveconf_plugin_", stringify!($name)))]
            extern "C" fn entry() -> *const ::std::ffi::c_void {
                PLUGIN.table_pointer()
            }

            $crate::Plugin::new::<Exported>(stringify!($name))
        };
    };
}

/// Carries the open function from the macro to the table.
#[doc(hidden)]
pub trait Open {
    fn open(config: Config, host: Host) -> Result<impl Backend, BoxError>;
}

/// A plugin that is part of this program. [`export_backend!`] defines one.
pub struct Plugin {
    pub(crate) name: &'static str,
    pub(crate) table: abi::Plugin,
}

impl Plugin {
    #[doc(hidden)]
    pub const fn new<O: Open>(name: &'static str) -> Self {
        let table = abi::Plugin {
            header: abi::Header { version: abi::VERSION, size: size_of::<abi::Plugin>() as u32 },
            v1: abi::PluginV1 {
                layout: Some(layout),
                open: Some(open::<O>),
                subscribe: Some(subscribe),
                unsubscribe: Some(unsubscribe),
                close: Some(close),
            },
            v2: abi::PluginV2 { call: Some(call) },
        };
        Self { name, table }
    }

    #[doc(hidden)]
    pub fn table_pointer(&'static self) -> *const c_void {
        (&raw const self.table).cast()
    }
}

/// Every block of the ABI, by the name that `layout` is asked for.
pub(super) const BLOCKS: [(&str, &TypeLayout); 3] = [
    ("HostV1", abi::HostV1::LAYOUT),
    ("PluginV1", abi::PluginV1::LAYOUT),
    ("PluginV2", abi::PluginV2::LAYOUT),
];

unsafe extern "C" fn layout(block: abi::Str) -> *const c_void {
    // SAFETY: the host lends the name for the call.
    let block = unsafe { read_bytes(block) };
    let known = BLOCKS.iter().find(|(name, _)| name.as_bytes() == block);
    known.map_or(std::ptr::null(), |&(_, layout)| std::ptr::from_ref(layout).cast())
}

unsafe extern "C" fn open<O: Open>(
    config: *const abi::Config,
    backend: *mut *mut c_void,
    error: abi::Reply,
) -> i32 {
    // SAFETY: the host lends the configuration and the reply for the call, its table lives as long
    // as the process, and `backend` is writable.
    unsafe {
        let host = Host::new(&*(*config).host, (*config).store);
        match Guarded::open(O::open, read_config(&*config), host) {
            Ok(opened) => {
                backend.write(Box::into_raw(Box::new(opened)).cast());
                abi::OK
            }
            Err(cause) => answer(error, cause.as_bytes(), abi::FAILED),
        }
    }
}

unsafe extern "C" fn subscribe(backend: *mut c_void, list: *const abi::Subscription, count: usize) {
    // SAFETY: `backend` came from `open`, and the host lends the subscriptions for the call.
    unsafe {
        let subscriptions = read_slice(list, count).iter().map(|raw| read_subscription(raw));
        (*backend.cast::<Guarded>()).subscribe(subscriptions.collect());
    }
}

unsafe extern "C" fn unsubscribe(backend: *mut c_void, id: u64) {
    // SAFETY: `backend` came from `open`.
    unsafe { &*backend.cast::<Guarded>() }.unsubscribe(SubscriptionId(id));
}

unsafe extern "C" fn close(backend: *mut c_void) {
    // SAFETY: `backend` came from `open`, and the host closes it once.
    drop(unsafe { Box::from_raw(backend.cast::<Guarded>()) });
}

unsafe extern "C" fn call(
    backend: *mut c_void,
    action: abi::Str,
    input: abi::Str,
    reply: abi::Reply,
) -> i32 {
    // SAFETY: `backend` came from `open`, and the host lends the rest for the call.
    unsafe {
        match (*backend.cast::<Guarded>()).call(&read_lossy(action), read_bytes(input)) {
            Ok(output) => answer(reply, &output, abi::OK),
            Err(cause) => answer(reply, cause.to_string().as_bytes(), abi::FAILED),
        }
    }
}

unsafe fn answer(reply: abi::Reply, bytes: &[u8], status: i32) -> i32 {
    // SAFETY: the caller vouches for the reply, and the bytes outlive the call.
    unsafe { (reply.write)(reply.context, lend(bytes)) };
    status
}
