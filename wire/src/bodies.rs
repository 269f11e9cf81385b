//! The descriptors of Istio's policy and networking messages.
//!
//! Classic MCP has the API of Istio 1.2, and xDS has today's. Their messages share names but not
//! all numbers, so each protocol has its own set.

use std::sync::OnceLock;

use prost_reflect::DescriptorPool;

use crate::Protocol;

/// The message of a body that has no type of its own.
pub const STRUCT_MESSAGE: &str = "google.protobuf.Struct";

/// An encoded `FileDescriptorSet`, imports included.
pub fn descriptor_set(protocol: Protocol) -> &'static [u8] {
    match protocol {
        Protocol::Mcp => include_bytes!(concat!(env!("OUT_DIR"), "/mcp.pb")),
        Protocol::Xds => include_bytes!(concat!(env!("OUT_DIR"), "/xds.pb")),
    }
}

/// The same set, decoded on first use.
pub fn pool(protocol: Protocol) -> &'static DescriptorPool {
    static POOLS: [OnceLock<DescriptorPool>; 2] = [const { OnceLock::new() }; 2];
    POOLS[protocol as usize].get_or_init(|| {
        DescriptorPool::decode(descriptor_set(protocol)).expect("the build checked the set")
    })
}
