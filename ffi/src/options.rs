//! The settings of a store that is not open yet, and the host's callbacks.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use liveconf_core::{Resource, SourceUrl, Store, StoreBuilder};
use liveconf_schema::Schemas;
use log::Level;
use parking_lot::ReentrantMutex;

use crate::pointers::{CText, Context, create, free, given, slice};
use crate::resource::liveconf_resource;
use crate::selector::liveconf_selector;
use crate::status::{Outcome, fallible, liveconf_status};
use crate::text::{liveconf_str, terminated};

const REASON_CAPACITY: usize = 1024;

/// What to open, and how. With no kind and no selector, a store asks for every kind, which some
/// sources refuse.
pub struct liveconf_options {
    pub builder: StoreBuilder,
    pub schemas: Schemas,
}

/// How much a log line matters.
#[repr(C)]
pub enum liveconf_log_level {
    /// Something failed.
    LiveconfLogError = 1,
    /// A fault was raised, or something is probably wrong.
    LiveconfLogWarn = 2,
    /// A fault was cleared, or something else worth knowing happened.
    LiveconfLogInfo = 3,
    /// Detail for debugging.
    LiveconfLogDebug = 4,
}

/// Receives a log line, which holds no secret.
pub type liveconf_log_fn =
    Option<extern "C" fn(context: Context, level: liveconf_log_level, message: liveconf_str)>;

/// Returns true to accept a resource. To refuse it, write why to `reason` as snprintf would, and
/// return false.
pub type liveconf_validator_fn = Option<
    extern "C" fn(
        context: Context,
        resource: &liveconf_resource,
        reason: *mut c_char,
        capacity: usize,
    ) -> bool,
>;

fn edit(
    options: Option<&mut liveconf_options>,
    change: impl FnOnce(StoreBuilder) -> Outcome<StoreBuilder>,
) -> liveconf_status {
    fallible(|| {
        let builder = &mut given(options, "options")?.builder;
        *builder = change(builder.clone())?;
        Ok(())
    })
}

/// Starts to describe a store. A bare path means "fs://".
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_new(
    url: CText,
    out: Option<&mut MaybeUninit<*mut liveconf_options>>,
) -> liveconf_status {
    create(out, || {
        let builder = Store::builder(SourceUrl::from(url.text("url")?));
        Ok(liveconf_options { builder, schemas: Schemas::new() })
    })
}

/// Mirrors a kind. Resources of kinds that nobody asked for are ignored.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_add_kind(
    options: Option<&mut liveconf_options>,
    kind: CText,
) -> liveconf_status {
    edit(options, |builder| Ok(builder.kind(kind.text("kind")?)))
}

/// Mirrors a kind, and stays unsynced while the source does not define it.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_add_critical_kind(
    options: Option<&mut liveconf_options>,
    kind: CText,
) -> liveconf_status {
    edit(options, |builder| Ok(builder.critical_kind(kind.text("kind")?)))
}

/// Mirrors what each of `count` selectors covers. Give none to open a store that subscribes later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn liveconf_options_select(
    options: Option<&mut liveconf_options>,
    selectors: *const liveconf_selector,
    count: usize,
) -> liveconf_status {
    edit(options, |builder| {
        // SAFETY: the caller lends that many selectors for the call.
        let selectors = unsafe { slice(selectors, count, "selectors") }?;
        Ok(builder
            .select(selectors.iter().map(liveconf_selector::read).collect::<Outcome<Vec<_>>>()?))
    })
}

/// Narrows every subscription that names no API group to this one.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_set_group(
    options: Option<&mut liveconf_options>,
    group: CText,
) -> liveconf_status {
    edit(options, |builder| Ok(builder.group(group.text("group")?)))
}

/// Narrows every subscription that names no API version to "version" or "group/version".
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_set_api_version(
    options: Option<&mut liveconf_options>,
    api_version: CText,
) -> liveconf_status {
    edit(options, |builder| Ok(builder.api_version(api_version.text("api_version")?)))
}

/// Says that only the first load will be read, which spares the backend setting up watches.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_set_once(
    options: Option<&mut liveconf_options>,
) -> liveconf_status {
    edit(options, |builder| Ok(builder.once()))
}

/// Gives the backend a setting, as a URL parameter would.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_add_option(
    options: Option<&mut liveconf_options>,
    name: CText,
    value: CText,
) -> liveconf_status {
    edit(options, |builder| Ok(builder.option(name.text("name")?, value.text("value")?)))
}

/// Gives the backend a secret, which may be any bytes.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_add_credential(
    options: Option<&mut liveconf_options>,
    name: CText,
    value: liveconf_str,
) -> liveconf_status {
    edit(options, |builder| Ok(builder.credential(name.text("name")?, value.bytes("value")?)))
}

/// Gives the backend the secret in a file, and the file's path so that it can follow rotation.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_add_credential_file(
    options: Option<&mut liveconf_options>,
    name: CText,
    path: CText,
) -> liveconf_status {
    edit(options, |builder| Ok(builder.credential_file(name.text("name")?, path.path("path")?)))
}

/// Checks every new version of every resource. One that is refused is a fault, and the last valid
/// version stays.
///
/// `validate` may run on any thread, but on one at a time, from liveconf_store_open() until the
/// store has stopped. It may read snapshots, but must not subscribe, unsubscribe or stop.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_add_validator(
    options: Option<&mut liveconf_options>,
    validate: liveconf_validator_fn,
    context: Context,
) -> liveconf_status {
    edit(options, |builder| {
        let (validate, context) = (given(validate, "validate")?, ReentrantMutex::new(context));
        Ok(builder.validator(move |resource: &Resource| {
            // One byte more than is offered, so that the reason ends in a NUL whatever is written.
            let mut reason = [0u8; REASON_CAPACITY + 1];
            let resource = liveconf_resource::of(resource);
            if validate(*context.lock(), resource, reason.as_mut_ptr().cast(), REASON_CAPACITY) {
                return Ok(());
            }
            let reason =
                CStr::from_bytes_until_nul(&reason).ok().filter(|reason| !reason.is_empty());
            Err(reason.unwrap_or(c"refused by the validator").to_string_lossy().into_owned())
        }))
    })
}

/// Receives the store's log, faults included. Without one, nothing is logged.
///
/// `log` runs under the same rules as a validator.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_set_logger(
    options: Option<&mut liveconf_options>,
    log: liveconf_log_fn,
    context: Context,
) -> liveconf_status {
    edit(options, |builder| {
        let (log, context) = (given(log, "log")?, ReentrantMutex::new(context));
        Ok(builder.logger(move |record| {
            let level = match record.level() {
                Level::Error => liveconf_log_level::LiveconfLogError,
                Level::Warn => liveconf_log_level::LiveconfLogWarn,
                Level::Info => liveconf_log_level::LiveconfLogInfo,
                Level::Debug | Level::Trace => liveconf_log_level::LiveconfLogDebug,
            };
            log(*context.lock(), level, liveconf_str::of_terminated(&terminated(record.args())));
        }))
    })
}

/// Frees options. Stores that were opened with them are not affected.
#[unsafe(no_mangle)]
pub extern "C" fn liveconf_options_free(options: Option<Box<liveconf_options>>) {
    free(options);
}
