//! From an entry of a response to an item for the store.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use liveconf_core::json::Writer;
use liveconf_core::{Item, Key, KeyBuf};
use liveconf_protojson::MessageDescriptor;
use liveconf_wire::extension::{DOCUMENT_MESSAGE, Document};
use liveconf_wire::{Any, Metadata, Resource, bodies, from_timestamp, split_name};
use prost::Message;

use crate::settings::Settings;
use crate::target::Target;

/// An entry that is known to be a certain resource, though its body may yet be unreadable.
pub struct Envelope {
    pub metadata: Metadata,
    body: Body,
}

enum Body {
    Spec(Option<Any>),
    Document(Box<Document>),
}

impl Envelope {
    pub fn key<'a>(&'a self, target: &'a Target) -> Key<'a> {
        match &self.body {
            Body::Document(whole) => Key::new(&whole.kind, &whole.namespace, &whole.name),
            Body::Spec(_) => {
                let (namespace, name) = split_name(&self.metadata.name);
                Key::new(&target.kind, namespace, name)
            }
        }
    }

    pub fn owned_key(&self, target: &Target) -> KeyBuf {
        self.key(target).into()
    }
}

/// Its buffers are reused from one resource to the next.
pub struct Decoder {
    settings: Arc<Settings>,
    last_message: Option<MessageDescriptor>,
    metadata: Writer,
    body: Writer,
}

impl Decoder {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self { settings, last_message: None, metadata: Writer::default(), body: Writer::default() }
    }

    /// Fails if there is no telling which resource the entry is.
    pub fn open(&self, entry: Bytes, target: &Target) -> Result<Envelope, String> {
        let Resource { metadata, body } = Resource::from_entry(self.settings.protocol, entry)?;
        let metadata = metadata.ok_or("it has no metadata")?;
        let body = match body {
            Some(any) if any.message_name() == DOCUMENT_MESSAGE => {
                Body::Document(Document::decode(any.value).map_err(|e| e.to_string())?.into())
            }
            spec => Body::Spec(spec),
        };
        let envelope = Envelope { metadata, body };
        let key = envelope.key(target);
        if envelope.metadata.name.is_empty() || key.name.is_empty() || key.kind.is_empty() {
            return Err("it has no name".into());
        }
        Ok(envelope)
    }

    pub fn item<'a>(
        &'a mut self,
        envelope: &'a Envelope,
        target: &'a Target,
    ) -> Result<Item<'a>, String> {
        let spec = match &envelope.body {
            Body::Document(whole) => return whole.as_item().map_err(|error| error.to_string()),
            Body::Spec(spec) => spec.as_ref().ok_or("it has no body")?,
        };
        let Metadata { create_time, version, labels, annotations, .. } = &envelope.metadata;
        self.write_body(spec)?;
        self.write_metadata([("annotations", annotations), ("labels", labels)])?;
        let Key { kind, namespace, name } = envelope.key(target);
        Ok(Item {
            api_version: &target.api_version,
            kind,
            namespace,
            name,
            metadata: self.metadata.as_str(),
            body: self.body.as_str(),
            revision: version,
            created: from_timestamp(*create_time),
            ..Item::default()
        })
    }

    fn write_body(&mut self, spec: &Any) -> Result<(), String> {
        const REMEDY: &str = "name its descriptors in the URL parameter descriptors";
        let name = spec.message_name();
        let message =
            self.message(name).ok_or_else(|| format!("the type {name:?} is unknown; {REMEDY}"))?;
        self.body.clear();
        self.body.begin_object().map_err(|error| error.to_string())?;
        self.body.key("spec");
        let unknown = liveconf_protojson::decode_into(&spec.value, &message, &mut self.body)
            .map_err(|error| format!("not a valid {name}: {error}"))?;
        self.body.end_object();
        // What is left could mean something else: a route without its condition matches everything.
        match unknown.first() {
            Some(field) => Err(format!("{field} is unknown in {name}; {REMEDY}")),
            None => Ok(()),
        }
    }

    fn write_metadata(
        &mut self,
        maps: [(&str, &BTreeMap<String, String>); 2],
    ) -> Result<(), String> {
        let out = &mut self.metadata;
        out.clear();
        out.begin_object().map_err(|error| error.to_string())?;
        for (field, pairs) in maps.into_iter().filter(|(_, pairs)| !pairs.is_empty()) {
            out.key(field);
            out.begin_object().map_err(|error| error.to_string())?;
            for (name, value) in pairs {
                out.key(name);
                out.string(value);
            }
            out.end_object();
        }
        out.end_object();
        Ok(())
    }

    fn message(&mut self, name: &str) -> Option<MessageDescriptor> {
        if self.last_message.as_ref().is_none_or(|last| last.full_name() != name) {
            let mut own = self.settings.descriptors.iter().rev();
            self.last_message = own
                .find_map(|pool| pool.get_message_by_name(name))
                .or_else(|| bodies::pool(self.settings.protocol).get_message_by_name(name));
        }
        self.last_message.clone()
    }
}
