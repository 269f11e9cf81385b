//! Encodes the well-known types.

use liveconf_core::json::Trail;
use prost_reflect::MessageDescriptor;

use super::Encoder;
use super::node::{Member, Node};
use super::scalar::Scalar;
use crate::Error;
use crate::time::Time;
use crate::well_known::{WellKnown, packed_type, value_field};

const INEXACT: &str = "a Struct holds numbers as doubles, which would round this integer; quote it";

impl Encoder {
    pub(super) fn well_known(
        &mut self,
        which: WellKnown,
        node: &Node,
        message: &MessageDescriptor,
        at: &Trail,
    ) -> Result<(), Error> {
        let fail = |cause: &str| Error::at(at, cause);
        match which {
            WellKnown::Any => self.any(node.members().map_err(fail)?, message, at),
            WellKnown::Struct => self.structure(node.members().map_err(fail)?, at),
            WellKnown::ListValue => self.list_value(node.elements().map_err(fail)?, at),
            WellKnown::Value => self.value(node, at),
            WellKnown::Wrapper => message.fields().try_for_each(|f| self.field(node, &f, at)),
            WellKnown::FieldMask => {
                node.text().and_then(|paths| self.field_mask(paths)).map_err(fail)
            }
            WellKnown::Duration => (node.text().ok().and_then(Time::parse_duration))
                .map(|time| self.time(time))
                .ok_or_else(|| fail("expected a duration such as 250ms, 2.5s or 1h30m")),
            WellKnown::Timestamp => (node.text().ok().and_then(Time::parse_timestamp))
                .map(|time| self.time(time))
                .ok_or_else(|| fail("expected a time such as 2024-01-31T12:00:00Z")),
        }
    }

    fn time(&mut self, time: Time) {
        for (number, value) in [(1, time.seconds), (2, time.nanos.into())] {
            if value != 0 {
                self.put(number, &Scalar::Varint(value as u64));
            }
        }
    }

    fn field_mask(&mut self, paths: &str) -> Result<(), &'static str> {
        if paths.contains('_') {
            return Err("expected paths in camel case");
        }
        for path in paths.split_terminator(',') {
            let mut snake_case = String::new();
            for c in path.chars() {
                snake_case.extend(c.is_ascii_uppercase().then_some('_'));
                snake_case.push(c.to_ascii_lowercase());
            }
            self.put_text(1, &snake_case);
        }
        Ok(())
    }

    fn any(
        &mut self,
        members: &[Member],
        any: &MessageDescriptor,
        at: &Trail,
    ) -> Result<(), Error> {
        if members.is_empty() {
            return Ok(());
        }
        let member =
            |name| members.iter().find(|(key, _)| key == name).map_or(&Node::Null, |m| &m.1);
        let bad_type = |cause| Error::at(&at.key("@type"), cause);
        let url = member("@type").text().map_err(bad_type)?;
        let packed = packed_type(any, url).map_err(bad_type)?;
        self.put_text(1, url);
        if WellKnown::of(&packed).is_none() {
            return self.delimited(2, |this| this.fields(members, Some("@type"), &packed, at));
        }
        let strangers = members.iter().filter(|(key, _)| key != "@type" && key != "value");
        self.unknown_fields.extend(strangers.map(|(key, _)| at.key(key).to_string()));
        self.delimited(2, |this| this.message(member("value"), &packed, &at.key("value")))
    }

    fn structure(&mut self, members: &[Member], at: &Trail) -> Result<(), Error> {
        members.iter().try_for_each(|(key, node)| {
            self.delimited(1, |this| {
                this.put_text(1, key);
                this.delimited(2, |this| this.value(node, &at.key(key)))
            })
        })
    }

    fn list_value(&mut self, elements: &[Node], at: &Trail) -> Result<(), Error> {
        let mut numbered = elements.iter().enumerate();
        numbered.try_for_each(|(i, node)| self.delimited(1, |this| this.value(node, &at.index(i))))
    }

    fn value(&mut self, node: &Node, at: &Trail) -> Result<(), Error> {
        use value_field::{BOOL, LIST, NULL, NUMBER, STRING, STRUCT};
        match node {
            Node::Null => self.put(NULL, &Scalar::Varint(0)),
            Node::Bool(value) => self.put(BOOL, &Scalar::Varint((*value).into())),
            Node::Integer(n) if *n as f64 as i128 != *n => return Err(Error::at(at, INEXACT)),
            Node::Integer(n) => self.put(NUMBER, &Scalar::Fixed64((*n as f64).to_bits())),
            Node::Float(n) => self.put(NUMBER, &Scalar::Fixed64(n.to_bits())),
            Node::Text(text) => self.put_text(STRING, text),
            Node::Array(elements) => self.delimited(LIST, |this| this.list_value(elements, at))?,
            Node::Object(members) => self.delimited(STRUCT, |this| this.structure(members, at))?,
        }
        Ok(())
    }
}
