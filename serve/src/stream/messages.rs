//! The two protocols' messages, as one request and one response.

use std::collections::BTreeMap;

use bytes::Bytes;
use liveconf_wire::extension::Report;
use liveconf_wire::mcp::{RequestResources, Resources};
use liveconf_wire::xds::{DiscoveryRequest, DiscoveryResponse};
use liveconf_wire::{Protocol, Status};
use prost::Message;

/// A subscription, an ACK or a NACK.
pub struct Request {
    pub node: Option<Node>,
    /// The collection or type URL.
    pub name: String,
    /// Which kinds a liveconf client wants under that name.
    pub pattern: String,
    pub nonce: String,
    pub error: Option<Status>,
    pub incremental: bool,
    pub initial_versions: BTreeMap<String, String>,
}

pub struct Node {
    pub id: String,
    pub is_liveconf: bool,
}

impl From<RequestResources> for Request {
    fn from(request: RequestResources) -> Self {
        let node = request.sink_node;
        Self {
            node: node.map(|node| Node { is_liveconf: node.is_liveconf(), id: node.id }),
            name: request.collection,
            pattern: request.kinds,
            nonce: request.response_nonce,
            error: request.error_detail,
            incremental: request.incremental,
            initial_versions: request.initial_resource_versions,
        }
    }
}

impl From<DiscoveryRequest> for Request {
    fn from(request: DiscoveryRequest) -> Self {
        Self {
            node: request.node.map(|node| Node { is_liveconf: node.is_liveconf(), id: node.id }),
            name: request.type_url,
            pattern: request.kinds,
            nonce: request.response_nonce,
            error: request.error_detail,
            incremental: request.incremental,
            initial_versions: request.initial_resource_versions,
        }
    }
}

pub struct Response {
    pub name: String,
    pub nonce: String,
    pub version: String,
    pub incremental: bool,
    /// Encoded already, and shared with other clients.
    pub entries: Vec<Bytes>,
    pub removed: Vec<String>,
    pub report: Option<Report>,
}

impl Response {
    /// The message in parts. Only the first, with all but the resources, is encoded here.
    pub fn into_parts(self, protocol: Protocol) -> Vec<Bytes> {
        let Self { name, nonce, version, incremental, mut entries, removed, report } = self;
        let head = match protocol {
            Protocol::Mcp => Resources {
                system_version_info: version,
                collection: name,
                resources: Vec::new(),
                removed_resources: removed,
                nonce,
                incremental,
                report,
            }
            .encode_to_vec(),
            Protocol::Xds => DiscoveryResponse {
                version_info: version,
                resources: Vec::new(),
                type_url: name,
                nonce,
                report,
                removed_resources: removed,
                incremental,
            }
            .encode_to_vec(),
        };
        entries.insert(0, head.into());
        entries
    }
}
