//! A client that a test scripts, message by message.

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use liveconf_protojson::DescriptorPool;
use liveconf_testkit::PATIENCE;
use liveconf_testkit::grpc::Call;
use liveconf_wire::mcp::{RequestResources, Resources};
use liveconf_wire::xds::{DiscoveryRequest, DiscoveryResponse};
use liveconf_wire::{Protocol, Resource, bodies, from_timestamp};
use prost::Message;
use serde_json::{Map, Value, json};
use tokio::runtime::{self, Runtime};

pub const RULES: &str = "istio/policy/v1beta1/rules";

/// Nothing is read from its socket between its calls.
pub struct Sink {
    call: Call,
    runtime: Runtime,
    probes: usize,
}

impl Sink {
    pub fn new(server: SocketAddr, protocol: Protocol) -> Self {
        Self::open(server, protocol.method(), None)
    }

    pub fn open(server: SocketAddr, method: &str, ping_interval: Option<Duration>) -> Self {
        let runtime = runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let call = runtime.block_on(Call::open(server, method, ping_interval));
        Self { call, runtime, probes: 0 }
    }

    pub fn send(&mut self, message: &impl Message) {
        self.send_bytes(&message.encode_to_vec());
    }

    pub fn send_bytes(&mut self, message: &[u8]) {
        self.runtime.block_on(self.call.send_bytes(message));
    }

    /// Lets what was sent go out, but takes no response.
    pub fn flush(&mut self) {
        self.runtime.block_on(async { tokio::time::sleep(Duration::from_millis(1)).await });
    }

    pub fn finish(&mut self) {
        self.call.finish();
    }

    /// `None` if nothing comes in time, or else a message or the code that ended the stream.
    pub fn receive_within<M: Message + Default>(
        &mut self,
        time: Duration,
    ) -> Option<Result<M, i32>> {
        self.runtime.block_on(async { tokio::time::timeout(time, self.call.receive()).await.ok() })
    }

    #[track_caller]
    pub fn receive<M: Message + Default>(&mut self) -> Result<M, i32> {
        self.receive_within(PATIENCE).expect("no response")
    }

    #[track_caller]
    pub fn mcp(&mut self) -> Resources {
        self.receive().unwrap()
    }

    #[track_caller]
    pub fn xds(&mut self) -> DiscoveryResponse {
        self.receive().unwrap()
    }

    pub fn subscribe(&mut self, collection: &str, incremental: bool) {
        self.send(&RequestResources {
            collection: collection.into(),
            incremental,
            ..<_>::default()
        });
    }

    pub fn ack(&mut self, response: &Resources, incremental: bool) {
        let (collection, response_nonce) = (response.collection.clone(), response.nonce.clone());
        self.send(&RequestResources { collection, response_nonce, incremental, ..<_>::default() });
    }

    /// As istiod does, with the time for a nonce.
    pub fn subscribe_xds(&mut self, type_url: &str) {
        let (type_url, response_nonce) = (type_url.into(), "2027-01-02 13:00:00 +0000 UTC".into());
        self.send(&DiscoveryRequest { type_url, response_nonce, ..<_>::default() });
    }

    pub fn ack_xds(&mut self, response: &DiscoveryResponse) {
        self.send(&DiscoveryRequest {
            type_url: response.type_url.clone(),
            version_info: response.version_info.clone(),
            response_nonce: response.nonce.clone(),
            ..<_>::default()
        });
    }

    /// Shows that nothing is on its way, by asking for new types and getting only their answers.
    /// The second comes after all that the first may have overtaken.
    #[track_caller]
    pub fn assert_quiet(&mut self, protocol: Protocol) {
        for _ in 0..2 {
            self.probes += 1;
            let probe = format!("test.example/v1/Probe{}", self.probes);
            let answered = if protocol == Protocol::Mcp {
                self.subscribe(&probe, false);
                self.mcp().collection
            } else {
                self.subscribe_xds(&probe);
                self.xds().type_url
            };
            assert_eq!(answered, probe);
        }
    }
}

/// Each resource by name, with all that a sink reads of it but its version.
pub fn decoded(protocol: Protocol, entries: &[Bytes]) -> Value {
    decoded_with(bodies::pool(protocol), protocol, entries)
}

pub fn decoded_with(pool: &DescriptorPool, protocol: Protocol, entries: &[Bytes]) -> Value {
    let mut all = Map::new();
    for entry in entries {
        let resource = Resource::from_entry(protocol, entry.clone()).unwrap();
        let (metadata, body) = (resource.metadata.unwrap(), resource.body.unwrap());
        let message = pool.get_message_by_name(body.message_name()).unwrap();
        let spec = liveconf_protojson::decode(&body.value, &message).unwrap().json;
        let one = json!({
            "labels": metadata.labels,
            "annotations": metadata.annotations,
            "created": from_timestamp(metadata.create_time),
            "type": body.type_url,
            "spec": serde_json::from_str::<Value>(&spec).unwrap(),
        });
        assert!(all.insert(metadata.name, one).is_none());
    }
    all.into()
}

/// Each resource's name and version, in order.
pub fn versions(protocol: Protocol, entries: &[Bytes]) -> Vec<(String, String)> {
    let metadata = |entry: &Bytes| Resource::from_entry(protocol, entry.clone()).unwrap().metadata;
    entries.iter().filter_map(metadata).map(|found| (found.name, found.version)).collect()
}
