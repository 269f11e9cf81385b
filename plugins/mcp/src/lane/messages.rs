//! Requests and responses, in a form that is the same for both protocols.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use liveconf_wire::extension::{ANNOUNCEMENT, Report};
use liveconf_wire::{Protocol, Status, mcp, xds};
use tokio::time::timeout;

use crate::grpc::{Call, Failure};
use crate::settings::Settings;

#[derive(Default)]
pub struct Request {
    pub collection: String,
    pub pattern: String,
    pub known_versions: BTreeMap<String, String>,
    pub incremental: bool,
    pub nonce: String,
    pub accepted_version: String,
    pub error: Option<Status>,
}

pub struct Response {
    pub collection: String,
    pub version: String,
    pub nonce: String,
    pub entries: Vec<Bytes>,
    pub removed: Vec<String>,
    pub incremental: bool,
    /// Only a liveconf server sends one.
    pub report: Option<Report>,
}

/// A stream, and who this end says it is.
pub struct Stream {
    call: Call,
    node: Node,
}

enum Node {
    Mcp(mcp::SinkNode),
    Xds(xds::Node),
}

impl Stream {
    pub fn new(call: Call, settings: &Settings, as_router: bool) -> Self {
        let id = settings.node_id.clone();
        let node = match settings.protocol {
            Protocol::Mcp => Node::Mcp(mcp::SinkNode {
                id: id.unwrap_or_else(|| "liveconf".into()),
                annotations: [(ANNOUNCEMENT.0.into(), ANNOUNCEMENT.1.into())].into(),
            }),
            Protocol::Xds => {
                let role = if as_router { "router" } else { "sidecar" };
                let (ip, ns) = (call.local_ip(), &*settings.node_namespace);
                let metadata = [ANNOUNCEMENT, ("GENERATOR", "api"), ("NAMESPACE", ns)];
                let fields = metadata.map(|(name, value)| (name.into(), value.into())).into();
                Node::Xds(xds::Node {
                    id: id.unwrap_or(format!("{role}~{ip}~liveconf.{ns}~{ns}.svc.cluster.local")),
                    metadata: Some(prost_types::Struct { fields }),
                    user_agent_name: "liveconf".into(),
                    ..xds::Node::default()
                })
            }
        };
        Self { call, node }
    }

    pub fn send(&mut self, request: Request) {
        match &self.node {
            Node::Mcp(node) => self.call.send(&mcp::RequestResources {
                sink_node: Some(node.clone()),
                collection: request.collection,
                initial_resource_versions: request.known_versions,
                response_nonce: request.nonce,
                error_detail: request.error,
                incremental: request.incremental,
                kinds: request.pattern,
            }),
            Node::Xds(node) => self.call.send(&xds::DiscoveryRequest {
                version_info: request.accepted_version,
                node: Some(node.clone()),
                resource_names: Vec::new(),
                type_url: request.collection,
                response_nonce: request.nonce,
                error_detail: request.error,
                kinds: request.pattern,
                initial_resource_versions: request.known_versions,
                incremental: request.incremental,
            }),
        }
    }

    /// Whether `time` passes with no response.
    pub async fn stays_quiet(&mut self, time: Duration) -> Result<bool, Failure> {
        timeout(time, self.call.readable())
            .await
            .map_or(Ok(true), |outcome| outcome.map(|()| false))
    }

    pub async fn receive(&mut self) -> Result<Response, Failure> {
        match self.node {
            Node::Mcp(_) => self.call.receive().await.map(|all: mcp::Resources| Response {
                collection: all.collection,
                version: all.system_version_info,
                nonce: all.nonce,
                entries: all.resources,
                removed: all.removed_resources,
                incremental: all.incremental,
                report: all.report,
            }),
            Node::Xds(_) => self.call.receive().await.map(|all: xds::DiscoveryResponse| Response {
                collection: all.type_url,
                version: all.version_info,
                nonce: all.nonce,
                entries: all.resources,
                removed: all.removed_resources,
                incremental: all.incremental,
                report: all.report,
            }),
        }
    }
}
