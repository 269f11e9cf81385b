//! Conversions between Rust values and their borrowed ABI forms.
//!
//! A `lend` result is valid while its argument is. Each `read` function needs the pointers in its
//! argument to be null, or valid for the lifetime that the caller chooses.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use liveconf_abi as abi;

use crate::backend::{Config, Credential, Subscription};
use crate::resource::{from_unix_nanos, to_unix_nanos};
use crate::{Error, Fault, FaultCode, Item, Key, Selector, SubscriptionId};

pub(crate) fn lend(bytes: &(impl AsRef<[u8]> + ?Sized)) -> abi::Str {
    let bytes = bytes.as_ref();
    abi::Str { data: bytes.as_ptr().cast(), len: bytes.len() }
}

pub(crate) fn lend_key(key: Key) -> abi::Key {
    abi::Key { kind: lend(key.kind), ns: lend(key.namespace), name: lend(key.name) }
}

pub(crate) fn lend_item(item: &Item) -> abi::Item {
    abi::Item {
        key: lend_key(item.key()),
        api_version: lend(item.api_version),
        metadata: lend(item.metadata),
        body: lend(item.body),
        revision: lend(item.revision),
        origin: lend(item.origin),
        line: item.line,
        flags: if item.sensitive { abi::ITEM_SENSITIVE } else { 0 },
        created: to_unix_nanos(item.created),
        expires: to_unix_nanos(item.expires),
    }
}

pub(crate) fn lend_fault(fault: &Fault) -> abi::Fault {
    let Fault { place, line, code, cause } = fault;
    abi::Fault { code: *code as u32, line: *line, place: lend(place), cause: lend(cause) }
}

pub(super) fn lend_pairs(pairs: &[(String, String)]) -> Vec<abi::Pair> {
    pairs.iter().map(|(name, value)| abi::Pair { name: lend(name), value: lend(value) }).collect()
}

pub(super) fn lend_credential(credential: &Credential) -> abi::Credential {
    let file = credential.file.as_deref().unwrap_or(Path::new(""));
    abi::Credential {
        name: lend(&credential.name),
        value: lend(&credential.value),
        file: lend(file.as_os_str().as_bytes()),
    }
}

/// The labels and the parameters are built by the caller, who keeps them alive.
pub(super) fn lend_subscription(
    Subscription { id, selector }: &Subscription,
    labels: &str,
    params: &[abi::Pair],
) -> abi::Subscription {
    abi::Subscription {
        id: id.0,
        kind: lend(&selector.kind),
        group: lend(&selector.group),
        version: lend(&selector.version),
        ns: lend(&selector.namespace),
        name: lend(&selector.name),
        name_prefix: lend(&selector.name_prefix),
        labels: lend(labels),
        params: params.as_ptr(),
        param_count: params.len(),
        flags: if selector.critical { abi::SUBSCRIPTION_CRITICAL } else { 0 },
    }
}

pub(super) unsafe fn read_slice<'a, T>(data: *const T, len: usize) -> &'a [T] {
    if data.is_null() {
        return &[];
    }
    // SAFETY: the caller vouches for the pointer.
    unsafe { std::slice::from_raw_parts(data, len) }
}

pub(super) unsafe fn read_bytes<'a>(text: abi::Str) -> &'a [u8] {
    // SAFETY: the caller vouches for the pointer.
    unsafe { read_slice(text.data.cast(), text.len) }
}

/// For text that is only shown, where a bad byte must not lose the message.
pub(super) unsafe fn read_lossy<'a>(text: abi::Str) -> Cow<'a, str> {
    // SAFETY: the caller vouches for the pointer.
    String::from_utf8_lossy(unsafe { read_bytes(text) })
}

pub(super) unsafe fn read_str<'a>(text: abi::Str, field: &str) -> Result<&'a str, String> {
    if (text.data.is_null() && text.len > 0) || text.len > isize::MAX as usize {
        return Err(format!("its {field} is not a valid string"));
    }
    // SAFETY: the caller vouches for the pointer.
    str::from_utf8(unsafe { read_bytes(text) }).map_err(|_| format!("its {field} is not UTF-8"))
}

pub(super) unsafe fn read_key<'a>(key: *const abi::Key) -> Result<Key<'a>, String> {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        let key = key.as_ref().ok_or("it is a null pointer")?;
        let (kind, name) = (read_str(key.kind, "kind")?, read_str(key.name, "name")?);
        Ok(Key::new(kind, read_str(key.ns, "namespace")?, name))
    }
}

pub(super) unsafe fn read_item<'a>(item: &abi::Item, key: Key<'a>) -> Result<Item<'a>, String> {
    // SAFETY: the caller vouches for the pointers.
    let text = |text, field| unsafe { read_str(text, field) };
    Ok(Item {
        api_version: text(item.api_version, "apiVersion")?,
        kind: key.kind,
        namespace: key.namespace,
        name: key.name,
        metadata: text(item.metadata, "metadata")?,
        body: text(item.body, "body")?,
        revision: text(item.revision, "revision")?,
        origin: text(item.origin, "origin")?,
        line: item.line,
        created: from_unix_nanos(item.created),
        expires: from_unix_nanos(item.expires),
        sensitive: item.flags & abi::ITEM_SENSITIVE != 0,
    })
}

pub(super) unsafe fn read_fault(fault: *const abi::Fault) -> Fault {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        let Some(fault) = fault.as_ref() else {
            return Fault::new(FaultCode::Invalid, "backend", "it reported a null fault");
        };
        let code = FaultCode::from_abi(fault.code);
        Fault::new(code, read_lossy(fault.place), read_lossy(fault.cause)).at_line(fault.line)
    }
}

unsafe fn read_pairs(pairs: *const abi::Pair, count: usize) -> Vec<(String, String)> {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        let read = |pair: &abi::Pair| (read_lossy(pair.name).into(), read_lossy(pair.value).into());
        read_slice(pairs, count).iter().map(read).collect()
    }
}

pub(super) unsafe fn read_config(config: &abi::Config) -> Config {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        let credential = |credential: &abi::Credential| {
            let file = OsStr::from_bytes(read_bytes(credential.file));
            Credential {
                name: read_lossy(credential.name).into(),
                value: read_bytes(credential.value).to_vec(),
                file: (!file.is_empty()).then(|| file.into()),
            }
        };
        let credentials = read_slice(config.credentials, config.credential_count);
        Config {
            url: read_lossy(config.url).into(),
            options: read_pairs(config.options, config.option_count),
            credentials: credentials.iter().map(credential).collect(),
            once: config.flags & abi::CONFIG_ONCE != 0,
        }
    }
}

pub(super) unsafe fn read_subscription(raw: &abi::Subscription) -> Subscription {
    // SAFETY: the caller vouches for the pointers.
    let text = |text| unsafe { read_lossy(text) }.into_owned();
    // The store applies labels itself, so a newer syntax than ours only means less filtering.
    let labels: Result<_, Error> = text(raw.labels).parse();
    let selector = Selector {
        kind: text(raw.kind),
        group: text(raw.group),
        version: text(raw.version),
        namespace: text(raw.ns),
        name: text(raw.name),
        name_prefix: text(raw.name_prefix),
        labels: labels.unwrap_or_default(),
        // SAFETY: the caller vouches for the pointers.
        params: unsafe { read_pairs(raw.params, raw.param_count) },
        critical: raw.flags & abi::SUBSCRIPTION_CRITICAL != 0,
    };
    Subscription { id: SubscriptionId(raw.id), selector }
}
