//! What a `k8s://` URL says.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::time::Duration;

use liveconf_core::backend::{BoxError, Config};
use liveconf_core::duration;

use crate::api::Access;

const PARAMETERS: [&str; 7] = [
    "context",
    "ns",
    "namespace",
    "labelSelector",
    "fieldSelector",
    "watch-timeout",
    "retry-timeout",
];

pub struct Settings {
    pub access: Access,
    /// Empty for the whole cluster.
    pub namespaces: BTreeSet<String>,
    pub label_selectors: Vec<String>,
    pub field_selectors: Vec<String>,
    /// The server is asked to end each watch within this time, which is how a dead one shows.
    pub watch_timeout: Duration,
    pub once: bool,
}

impl Settings {
    pub fn new(config: &Config) -> Result<Self, BoxError> {
        let file = Some(OsString::from_vec(config.location()))
            .filter(|file| !file.is_empty() && file != "/");
        let mut settings = Self {
            access: Access {
                kubeconfig: file.map(std::path::absolute).transpose()?,
                token: config.credential("token").cloned(),
                ..Access::default()
            },
            namespaces: BTreeSet::new(),
            label_selectors: Vec::new(),
            field_selectors: Vec::new(),
            watch_timeout: Duration::from_secs(30),
            once: config.once,
        };
        config.check_credentials(&["token"])?;
        for (name, value) in config.parameters(&PARAMETERS)? {
            match name.as_str() {
                "context" => settings.access.context = Some(value),
                "ns" | "namespace" => settings.namespaces.extend(namespaces(&value)?),
                "labelSelector" => settings.label_selectors.push(value),
                "fieldSelector" => settings.field_selectors.push(value),
                "watch-timeout" => settings.watch_timeout = watch_timeout(&value)?,
                // Mixer's limit on waiting for critical kinds. Here the host sets that.
                _ => {}
            }
        }
        Ok(settings)
    }
}

/// An empty list is refused, since `ns=$UNSET` must not widen to the whole cluster.
fn namespaces(list: &str) -> Result<Vec<String>, String> {
    let names: Vec<_> =
        list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
    match names.iter().find(|name| !is_namespace_name(name)) {
        Some(name) => Err(format!("ns: {name:?} is not a namespace's name")),
        None if names.is_empty() => {
            Err("ns names no namespace; leave it out for the whole cluster".into())
        }
        None => Ok(names),
    }
}

/// Escaping is not enough to put a name in a path, since the server decodes slashes before routing.
pub fn is_namespace_name(name: &str) -> bool {
    name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn watch_timeout(text: &str) -> Result<Duration, String> {
    let sane = Duration::from_secs(2)..=Duration::from_hours(1);
    let timeout = duration::parse(text).ok().filter(|timeout| sane.contains(timeout));
    timeout.ok_or_else(|| format!("watch-timeout={text} is not a duration from 2s to 1h"))
}
