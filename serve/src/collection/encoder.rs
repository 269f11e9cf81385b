//! Turns a resource into an entry of a response.

use std::time::SystemTime;

use bytes::Bytes;
use liveconf_core::{Resource, json};
use liveconf_protojson::{DescriptorPool, MessageDescriptor};
use liveconf_wire::extension::Document;
use liveconf_wire::{self as wire, Any, Metadata, Protocol, bodies};
use prost::Message;
use sha2::{Digest, Sha256};

use super::pages::{Entry, Name, Version};
use crate::topic::{Form, Topic, Typed};

pub struct Encoder {
    protocol: Protocol,
    body: Body,
}

enum Body {
    Document,
    Typed { message: Result<MessageDescriptor, String>, for_istio: bool },
}

impl Encoder {
    pub fn new(topic: &Topic, descriptors: &[DescriptorPool]) -> Self {
        let find = |name: &String| {
            let mut pools = descriptors.iter().rev().chain([bodies::pool(topic.protocol)]);
            let found = pools.find_map(|pool| pool.get_message_by_name(name));
            found.ok_or_else(|| format!("there is no descriptor of {name}"))
        };
        let body = match &topic.form {
            Form::Document => Body::Document,
            Form::Typed(Typed { message, listed, .. }) => {
                let unlisted = || Err("the table of collections has no message for it".into());
                let message = message.as_ref().map_or_else(unlisted, find);
                Body::Typed { message, for_istio: *listed }
            }
        };
        Self { protocol: topic.protocol, body }
    }

    /// The resource's name in the envelope.
    pub fn name(&self, resource: &Resource) -> Name {
        let (namespace, name) = (resource.namespace(), resource.name());
        // No key holds a NUL, so two keys never get one name.
        let unslashed = |part: &str| part.replace('/', "\0");
        let name = match self.body {
            Body::Document => {
                format!("{}/{}/{name}", unslashed(resource.kind()), unslashed(namespace))
            }
            // Galley leaves the slash out where there is no namespace, but istiod needs it.
            _ if self.protocol == Protocol::Mcp && !name.contains('/') => {
                wire::join_name(&unslashed(namespace), name)
            }
            _ => format!("{}/{name}", unslashed(namespace)),
        };
        name.into()
    }

    /// The error names fields, but quotes no value.
    pub fn encode(&self, name: &str, resource: &Resource) -> Result<Entry, String> {
        let mut metadata = Metadata { name: name.into(), ..Metadata::default() };
        let (body, version) = match &self.body {
            Body::Document => {
                (Document::from(resource).to_any(), Version::of_digest(resource.digest()))
            }
            Body::Typed { message, for_istio } => {
                if *for_istio
                    && (resource.namespace().contains('/') || resource.name().contains('/'))
                {
                    return Err("Istio cannot take a slash in a name".into());
                }
                let body = typed_body(resource, message.as_ref()?)?;
                let owned = |(name, value): (&str, &str)| (name.into(), value.into());
                metadata.create_time = created(resource).map(Into::into);
                metadata.labels = resource.labels().map(owned).collect();
                metadata.annotations = resource.annotations().map(owned).collect();
                // Of what is sent: new descriptors are then a change, and a new `status` is none.
                let digest = Sha256::new()
                    .chain_update(metadata.encode_length_delimited_to_vec())
                    .chain_update(&body.type_url)
                    .chain_update(&body.value);
                (body, Version::of_digest(&digest.finalize().into()))
            }
        };
        metadata.version = version.to_string();
        let envelope = wire::Resource { metadata: Some(metadata), body: Some(body) };
        Ok(Entry { version, bytes: self.as_response(envelope.to_entry(self.protocol)) })
    }

    /// Encoded messages that are joined read as one, so this is a ready-made part of any response.
    fn as_response(&self, entry: Bytes) -> Bytes {
        let resources = vec![entry];
        let encoded = match self.protocol {
            Protocol::Mcp => {
                wire::mcp::Resources { resources, ..Default::default() }.encode_to_vec()
            }
            Protocol::Xds => {
                wire::xds::DiscoveryResponse { resources, ..Default::default() }.encode_to_vec()
            }
        };
        encoded.into()
    }
}

/// Istio settles conflicts in favour of the oldest resource. A file can only state its time.
fn created(resource: &Resource) -> Option<SystemTime> {
    resource.created().or_else(|| {
        let stated = json::at_path(resource.other_metadata(), "creationTimestamp")?;
        Some(json::as_text(stated)?.parse::<jiff::Timestamp>().ok()?.into())
    })
}

fn typed_body(resource: &Resource, message: &MessageDescriptor) -> Result<Any, String> {
    let has_null_spec = || json::at_path(resource.body(), "spec").is_some();
    let encoded = match resource.spec_json() {
        Some(spec) => liveconf_protojson::encode(spec, message),
        None => {
            let others = without_status(resource.body());
            // Fields that slipped out of the spec may fit the message, so encoding cannot tell.
            if has_null_spec() && others != "{}" {
                return Err("spec is empty, but has fields beside it; check the indentation".into());
            }
            liveconf_protojson::encode(&others, message)
        }
    };
    let encoded = encoded.map_err(|error| error.to_string())?;
    match encoded.unknown_fields.first() {
        Some(field) => Err(format!("{field}: {} has no such field", message.full_name())),
        None => Ok(Any::new(message.full_name(), encoded.bytes)),
    }
}

/// Stands in for a missing or null `spec`, so that a ConfigMap's `data` is sent and a misspelt
/// `spec` is a fault, where either would otherwise be an empty body.
fn without_status(body: &str) -> String {
    let mut members = Vec::new();
    json::for_each_member(body, |key, value| {
        if key != "status" && key != "spec" {
            members.push(format!("{}:{value}", serde_json::Value::from(key)));
        }
    });
    format!("{{{}}}", members.join(","))
}
