//! From protobuf JSON to the wire format.

mod node;
mod output;
mod scalar;
mod special;

use liveconf_core::json::Trail;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor, OneofDescriptor, Syntax};

use self::node::{Member, Node};
use self::scalar::Scalar;
use crate::Error;
use crate::well_known::{WellKnown, is_null_value};

/// A message in the wire format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Encoded {
    /// The message. Equal JSON texts give equal bytes.
    pub bytes: Vec<u8>,
    /// The paths of the members that no field matches. They are not in `bytes`.
    pub unknown_fields: Vec<String>,
}

/// Converts protobuf JSON to the wire format. A bare `null` is the empty message.
pub fn encode(json: &str, message: &MessageDescriptor) -> Result<Encoded, Error> {
    // The parser's limit on nesting bounds the recursion here too.
    let node: Node = serde_json::from_str(json).map_err(|error| Error::at(&Trail::Root, error))?;
    let mut encoder = Encoder { out: Vec::with_capacity(json.len()), unknown_fields: Vec::new() };
    match (&node, WellKnown::of(message)) {
        (Node::Null, None) => check_required(&[], message, &Trail::Root)?,
        (Node::Null, Some(which)) if which != WellKnown::Value => {}
        _ => encoder.message(&node, message, &Trail::Root)?,
    }
    Ok(Encoded { bytes: encoder.out, unknown_fields: encoder.unknown_fields })
}

/// The field that a JSON key means, in either spelling.
pub fn field_named(message: &MessageDescriptor, key: &str) -> Option<FieldDescriptor> {
    message.get_field_by_json_name(key).or_else(|| message.get_field_by_name(key))
}

struct Encoder {
    out: Vec<u8>,
    unknown_fields: Vec<String>,
}

impl Encoder {
    fn message(
        &mut self,
        node: &Node,
        message: &MessageDescriptor,
        at: &Trail,
    ) -> Result<(), Error> {
        match WellKnown::of(message) {
            Some(which) => self.well_known(which, node, message, at),
            None => {
                let members = node.members().map_err(|cause| Error::at(at, cause))?;
                self.fields(members, None, message, at)
            }
        }
    }

    fn fields(
        &mut self,
        members: &[Member],
        ignored: Option<&str>,
        message: &MessageDescriptor,
        parent: &Trail,
    ) -> Result<(), Error> {
        let mut chosen: Vec<(OneofDescriptor, &str)> = Vec::new();
        for (key, node) in members.iter().filter(|(key, _)| Some(&**key) != ignored) {
            let at = parent.key(key);
            let Some(field) = field_named(message, key) else {
                self.unknown_fields.push(at.to_string());
                continue;
            };
            let json_name = field.json_name();
            let outranked = key != json_name && members.iter().any(|(key, _)| key == json_name);
            if outranked || (matches!(node, Node::Null) && !takes_null(&field)) {
                continue;
            }
            if let Some(oneof) = field.containing_oneof() {
                if let Some((_, rival)) = chosen.iter().find(|(other, _)| *other == oneof) {
                    let cause = format!("`{rival}` is set too; `{}` takes only one", oneof.name());
                    return Err(Error::at(&at, cause));
                }
                chosen.push((oneof, key));
            }
            self.field(node, &field, &at)?;
        }
        check_required(members, message, parent)
    }

    fn field(&mut self, node: &Node, field: &FieldDescriptor, at: &Trail) -> Result<(), Error> {
        let kind = field.kind();
        if field.is_list() {
            return self.list(node, field, &kind, at);
        }
        match &kind {
            Kind::Message(entry) if entry.is_map_entry() => {
                self.map(node, field.number(), entry, at)
            }
            _ => self.single(node, field, &kind, field.supports_presence(), at),
        }
    }

    fn single(
        &mut self,
        node: &Node,
        field: &FieldDescriptor,
        kind: &Kind,
        keep_default: bool,
        at: &Trail,
    ) -> Result<(), Error> {
        if let Kind::Message(message) = kind {
            let content = |this: &mut Self| this.message(node, message, at);
            return match field.is_group() {
                true => self.group(field.number(), content),
                false => self.delimited(field.number(), content),
            };
        }
        let scalar = Scalar::read(node, kind).map_err(|cause| Error::at(at, cause))?;
        if keep_default || !scalar.is_default() {
            self.put(field.number(), &scalar);
        }
        Ok(())
    }

    fn list(
        &mut self,
        node: &Node,
        field: &FieldDescriptor,
        kind: &Kind,
        at: &Trail,
    ) -> Result<(), Error> {
        let elements = node.elements().map_err(|cause| Error::at(at, cause))?;
        let mut numbered = elements.iter().enumerate();
        if !field.is_packed() || elements.is_empty() {
            return numbered
                .try_for_each(|(i, node)| self.single(node, field, kind, true, &at.index(i)));
        }
        self.delimited(field.number(), |this| {
            for (i, node) in numbered {
                let scalar = Scalar::read(node, kind);
                this.put_untagged(&scalar.map_err(|cause| Error::at(&at.index(i), cause))?);
            }
            Ok(())
        })
    }

    fn map(
        &mut self,
        node: &Node,
        number: u32,
        entry: &MessageDescriptor,
        parent: &Trail,
    ) -> Result<(), Error> {
        let value_field = entry.map_entry_value_field();
        let (key_kind, value_kind) = (entry.map_entry_key_field().kind(), value_field.kind());
        for (key, value) in node.members().map_err(|cause| Error::at(parent, cause))? {
            let at = parent.key(key);
            let key = match (&key_kind, &**key) {
                (Kind::Bool, "true" | "false") => Node::Bool(key == "true"),
                (_, key) => Node::Text(key.into()),
            };
            let key = Scalar::read(&key, &key_kind)
                .map_err(|cause| Error::at(&at, format_args!("as a key, {cause}")))?;
            self.delimited(number, |this| {
                this.put(1, &key);
                this.single(value, &value_field, &value_kind, true, &at)
            })?;
        }
        Ok(())
    }
}

/// Whether `null` is a value of the field, rather than its absence.
fn takes_null(field: &FieldDescriptor) -> bool {
    !field.is_list()
        && match field.kind() {
            Kind::Message(message) => WellKnown::of(&message) == Some(WellKnown::Value),
            Kind::Enum(enumeration) => is_null_value(&enumeration),
            _ => false,
        }
}

/// Generated C++ refuses to parse a message that lacks a required field.
fn check_required(
    members: &[Member],
    message: &MessageDescriptor,
    at: &Trail,
) -> Result<(), Error> {
    if message.parent_file().syntax() != Syntax::Proto2 {
        return Ok(());
    }
    let is_given = |field: &FieldDescriptor| {
        members.iter().any(|(key, node)| {
            (key == field.json_name() || key == field.name()) && !matches!(node, Node::Null)
        })
    };
    match message.fields().find(|field| field.is_required() && !is_given(field)) {
        Some(field) => Err(Error::at(&at.key(field.json_name()), "this field is required")),
        None => Ok(()),
    }
}
