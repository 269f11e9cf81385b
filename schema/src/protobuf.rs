//! Reads a spec as a protobuf message.

use std::borrow::Cow;
use std::sync::OnceLock;

use liveconf_core::Inspection;
use liveconf_core::json::{Writer, for_each_member, join_paths};
use liveconf_protojson::prost_reflect::{DynamicMessage, FieldDescriptor};
use liveconf_protojson::{MessageDescriptor, decode, encode, field_named};
use prost::{DecodeError, Message};

use crate::Error;
use crate::report::Report;

type AttachGenerated = fn(&[u8], &mut Inspection) -> Result<(), DecodeError>;

/// How to read the specs of one kind as protobuf.
#[derive(Clone)]
#[must_use]
pub struct Protobuf {
    descriptor: MessageDescriptor,
    /// Each preset field, with its value as JSON.
    defaults: Vec<(FieldDescriptor, String)>,
    attach_generated: Option<AttachGenerated>,
}

impl Protobuf {
    /// Gives each resource a [`ProtobufSpec`].
    pub fn new(descriptor: MessageDescriptor) -> Self {
        Self { descriptor, defaults: Vec::new(), attach_generated: None }
    }

    /// Gives each resource a `T` too, which must have been generated from the same message.
    pub fn generated<T: Message + Default + 'static>(self) -> Self {
        let attach: AttachGenerated =
            |bytes, inspection| T::decode(bytes).map(|message| inspection.attach(message));
        Self { attach_generated: Some(attach), ..self }
    }

    /// Fills the fields that a spec leaves out from `preset`. A field that it gives replaces the
    /// preset one whole: lists are not appended to, nor messages merged.
    pub fn defaults(self, preset: &impl Message) -> Result<Self, Error> {
        let fail =
            |cause| Error::of(self.descriptor.full_name(), format_args!("defaults: {cause}"));
        let preset = decode(&preset.encode_to_vec(), &self.descriptor);
        let preset = preset.map_err(|error| fail(error.to_string()))?;
        if let Some(unknown) = preset.unknown_fields.first() {
            return Err(fail(format!("{unknown} is unknown")));
        }
        let mut members = Vec::new();
        let defaults = for_each_member(&preset.json, |key, value| {
            members.push(field_named(&self.descriptor, &key).map(|field| (field, value.into())));
        })
        .and_then(|()| members.into_iter().collect())
        .ok_or_else(|| fail("a well-known type has no fields to preset".into()))?;
        Ok(Self { defaults, ..self })
    }

    pub(crate) fn check(&self, report: &mut Report) {
        let resource = report.inspection.resource();
        let given = resource.spec_json();
        if given.is_none() {
            // A misspelt or unindented spec would otherwise pass as an empty one.
            for_each_member(resource.body(), |key, _| {
                if key != "spec" && key != "status" {
                    report.unknown(key);
                }
            });
        }
        let spec = self.with_defaults(given);
        let encoded = match encode(&spec, &self.descriptor) {
            Ok(encoded) => encoded,
            Err(error) => return report.invalid(join_paths("spec", &error.path), error.cause),
        };
        encoded.unknown_fields.iter().for_each(|path| report.unknown(join_paths("spec", path)));
        if let Some(attach) = self.attach_generated
            && let Err(error) = attach(&encoded.bytes, report.inspection)
        {
            return report.invalid("spec", error);
        }
        report.inspection.attach(ProtobufSpec {
            terminated: [&encoded.bytes[..], &[0]].concat().into(),
            descriptor: self.descriptor.clone(),
            message: OnceLock::new(),
        });
    }

    fn with_defaults<'a>(&self, spec: Option<&'a str>) -> Cow<'a, str> {
        if self.defaults.is_empty() {
            return spec.unwrap_or("null").into();
        }
        let spec = spec.unwrap_or("{}");
        self.merge(spec).map_or(spec.into(), Cow::Owned)
    }

    /// `None` if `spec` is not an object, which encoding will report.
    fn merge(&self, spec: &str) -> Option<String> {
        let mut merged = Writer::default();
        merged.begin_object().ok()?;
        let mut defaults: Vec<_> = self.defaults.iter().collect();
        for_each_member(spec, |key, value| {
            merged.key(&key);
            merged.raw(value);
            if let Some(given) = field_named(&self.descriptor, &key) {
                let oneof = given.containing_oneof().filter(|_| value != "null");
                let is_rival =
                    |field: &FieldDescriptor| oneof.is_some() && field.containing_oneof() == oneof;
                defaults.retain(|(field, _)| *field != given && !is_rival(field));
            }
        })?;
        for (field, value) in defaults {
            merged.key(field.json_name());
            merged.raw(value);
        }
        merged.end_object();
        Some(merged.as_str().into())
    }
}

/// A spec as protobuf, from [`Resource::spec`](liveconf_core::Resource::spec).
pub struct ProtobufSpec {
    terminated: Box<[u8]>,
    descriptor: MessageDescriptor,
    message: OnceLock<Result<Box<DynamicMessage>, DecodeError>>,
}

impl ProtobufSpec {
    /// The wire format. Like all that a resource lends, it is followed in memory by a NUL.
    pub fn bytes(&self) -> &[u8] {
        &self.terminated[..self.terminated.len() - 1]
    }

    /// The message's type.
    pub fn descriptor(&self) -> &MessageDescriptor {
        &self.descriptor
    }

    /// The message, for reading by field name. It is built at the first call, and fails only if it
    /// nests more deeply than prost allows.
    pub fn message(&self) -> Result<&DynamicMessage, &DecodeError> {
        let decode = || DynamicMessage::decode(self.descriptor.clone(), self.bytes()).map(Box::new);
        self.message.get_or_init(decode).as_deref()
    }
}
