//! What the two ends of Istio's Mesh Configuration Protocol share.
//!
//! | Module | Job |
//! |---|---|
//! | [`mcp`], [`xds`] | The messages and service of each protocol |
//! | [`extension`] | What liveconf ends add, so that nothing is lost between them |
//! | [`kinds`] | Which collection carries which kind |
//! | [`bodies`] | The descriptors of Istio's own messages |
//! | [`tls`] | Configs that follow rotated certificates |

pub mod bodies;
mod envelope;
pub mod extension;
pub mod kinds;

#[allow(missing_docs, clippy::all, reason = "generated")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/messages.rs"));
}

pub use envelope::{RESOURCE_MESSAGE, from_timestamp, join_name, split_name};
pub use generated::google::rpc::Status;
pub use generated::istio::mcp::v1alpha1::{Any, Metadata, Resource};
pub use liveconf_tls as tls;

/// Classic MCP, as Galley and Mixer speak it.
pub mod mcp {
    pub use crate::generated::istio::mcp::v1alpha1::resource_source_server::{
        ResourceSource, ResourceSourceServer,
    };
    pub use crate::generated::istio::mcp::v1alpha1::{RequestResources, Resources, SinkNode};
}

/// MCP over xDS, as istiod speaks it.
pub mod xds {
    pub use crate::generated::envoy::config::core::v3::Node;
    pub use crate::generated::envoy::service::discovery::v3::aggregated_discovery_service_server::{
        AggregatedDiscoveryService, AggregatedDiscoveryServiceServer,
    };
    pub use crate::generated::envoy::service::discovery::v3::{
        DiscoveryRequest, DiscoveryResponse,
    };
}

/// The largest request that a liveconf server takes. Initial versions are what make one large.
pub const MAX_REQUEST_SIZE: usize = 16 << 20;

/// The two protocols that carry MCP resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Protocol {
    /// Classic MCP.
    Mcp,
    /// MCP over xDS.
    Xds,
}

impl Protocol {
    /// The path of the protocol's one gRPC method.
    pub const fn method(self) -> &'static str {
        match self {
            Self::Mcp => "/istio.mcp.v1alpha1.ResourceSource/EstablishResourceStream",
            Self::Xds => {
                "/envoy.service.discovery.v3.AggregatedDiscoveryService/StreamAggregatedResources"
            }
        }
    }
}
