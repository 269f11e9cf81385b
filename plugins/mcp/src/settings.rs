//! What an `mcp://` or `xds://` URL says.

use std::collections::HashMap;
use std::time::Duration;

use liveconf_core::backend::{BoxError, Config};
use liveconf_core::duration;
use liveconf_protojson::DescriptorPool;
use liveconf_wire::Protocol;
use liveconf_wire::kinds::Table;
use url::Url;

const PARAMETERS: [&str; 12] = [
    "descriptors",
    "kinds",
    "max-message-size",
    "keepalive",
    "refresh",
    "node-id",
    "node-namespace",
    "ca-file",
    "cert-file",
    "key-file",
    "cert-dir",
    "server-name",
];

pub struct Settings {
    pub protocol: Protocol,
    pub secure: bool,
    /// `host:port`
    pub address: String,
    pub table: Table,
    /// The user's, which win over the built-in ones.
    pub descriptors: Vec<DescriptorPool>,
    pub max_message_size: usize,
    /// The silence after which the server is pinged.
    pub keepalive: Duration,
    /// On xDS, the time with no response after which a server other than liveconf is asked again.
    pub refresh: Duration,
    pub node_id: Option<String>,
    pub node_namespace: String,
    pub tls_parameters: HashMap<String, String>,
    pub once: bool,
}

impl Settings {
    pub fn new(config: &Config) -> Result<Self, BoxError> {
        let url = Url::parse(&config.url)?;
        let (protocol, secure, port) = match url.scheme() {
            "mcp" => (Protocol::Mcp, false, 9901),
            "mcps" => (Protocol::Mcp, true, 9901),
            "xds" => (Protocol::Xds, false, 15010),
            "xdss" => (Protocol::Xds, true, 15012),
            _ => return Err("the scheme must be mcp, mcps, xds or xdss".into()),
        };
        let host = url.host_str().ok_or("the URL names no host")?;
        let mut settings = Self {
            protocol,
            secure,
            address: format!("{host}:{}", url.port().unwrap_or(port)),
            table: Table::built_in(),
            descriptors: Vec::new(),
            max_message_size: 512 << 20,
            // Galley and istiod ping after 30 s, so one that is alive is never pinged.
            keepalive: Duration::from_secs(45),
            refresh: Duration::from_secs(30),
            node_id: None,
            node_namespace: "istio-system".into(),
            tls_parameters: HashMap::new(),
            once: config.once,
        };
        for (name, value) in config.parameters(&PARAMETERS)? {
            match name.as_str() {
                "descriptors" => settings.descriptors.push(liveconf_protojson::load(value)?),
                "kinds" => extend(&mut settings.table, &value)?,
                "max-message-size" => settings.max_message_size = size(&value)?,
                "keepalive" => settings.keepalive = period(&name, &value)?,
                "refresh" => settings.refresh = period(&name, &value)?,
                "node-id" => settings.node_id = Some(value),
                "node-namespace" => settings.node_namespace = value,
                _ => drop(settings.tls_parameters.insert(name, value)),
            }
        }
        Ok(settings)
    }
}

fn extend(table: &mut Table, file: &str) -> Result<(), String> {
    let text = std::fs::read(file).map_err(|error| error.to_string());
    text.and_then(|text| table.extend_from_file(&text)).map_err(|cause| format!("{file}: {cause}"))
}

fn size(text: &str) -> Result<usize, String> {
    let units = [("KiB", 10), ("MiB", 20), ("GiB", 30), ("", 0)];
    let bytes = units.iter().find_map(|(unit, shift)| {
        text.strip_suffix(unit)?.parse::<usize>().ok()?.checked_mul(1 << shift)
    });
    bytes
        .filter(|bytes| *bytes > 0)
        .ok_or_else(|| format!("max-message-size={text} is not a size such as 4096 or 64MiB"))
}

fn period(name: &str, text: &str) -> Result<Duration, String> {
    let sane = Duration::from_millis(100)..=Duration::from_hours(1);
    let time = duration::parse(text).ok().filter(|time| sane.contains(time));
    time.ok_or_else(|| format!("{name}={text} is not a duration from 100ms to 1h"))
}
