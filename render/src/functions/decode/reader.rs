//! Reads JSON straight into values of a Go type, as `json.Unmarshal` does.

use std::fmt;

use liveconf_template::time::{Duration, RFC3339, TIME, Time, Zone};
use liveconf_template::{Kind, List, Map, Str, Struct, Type, Value};
use serde::Deserialize;
use serde::de::{
    DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Unexpected, Visitor,
};

use super::{TAGS, TIME_POINTER, shared};

/// A string field of a Rust type. Null is empty.
#[derive(Default)]
pub struct Text(pub Str);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        match (Reader { ty: &liveconf_template::types::STRING, shares: false }).deserialize(json)? {
            Value::Str(text) => Ok(Self(text)),
            _ => Ok(Self::default()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Reader {
    pub ty: &'static Type,
    /// Whether the containers inside are shared with equal ones.
    pub shares: bool,
}

impl Reader {
    fn member(self, ty: &'static Type) -> Member {
        Member(Self { ty, ..self })
    }

    fn is_time(self) -> bool {
        *self.ty == TIME || *self.ty == TIME_POINTER
    }

    /// What stands for null, or for a field that is missing.
    fn absent(self) -> Value {
        match self.ty.kind() {
            Kind::List(_) if *self.ty == TAGS => super::empty(&TAGS),
            Kind::Struct(_) if *self.ty == TIME => Time::ZERO.into(),
            Kind::Struct(fields) => {
                let values = fields.iter().map(|field| Self { ty: field.ty, ..self }.absent());
                Struct::new(self.ty, values.collect()).into()
            }
            _ => self.ty.zero(),
        }
    }
}

/// Reads what is inside a container.
struct Member(Reader);

impl<'de> DeserializeSeed<'de> for Member {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        let Reader { ty, shares } = self.0;
        if shares && matches!(ty.kind(), Kind::List(_) | Kind::Map(..) | Kind::Struct(_)) {
            let failed = |error: liveconf_template::Error| {
                D::Error::custom(error.detail().unwrap_or_default())
            };
            return shared(ty, Deserialize::deserialize(json)?).map_err(failed);
        }
        self.0.deserialize(json)
    }
}

impl<'de> DeserializeSeed<'de> for Reader {
    type Value = Value;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.ty.name())
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(self.absent())
    }

    fn visit_bool<E: Error>(self, truth: bool) -> Result<Value, E> {
        match self.ty.kind() {
            Kind::Bool => Ok(truth.into()),
            _ => Err(E::invalid_type(Unexpected::Other("a boolean"), &self)),
        }
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Value, E> {
        match (self.ty.kind(), i64::try_from(number)) {
            (Kind::Uint(_), _) => Ok(Value::Uint(number, self.ty)),
            (_, Ok(number)) => self.visit_i64(number),
            _ => Err(E::invalid_type(Unexpected::Other("a huge number"), &self)),
        }
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Value, E> {
        match self.ty.kind() {
            Kind::Int(_) => Ok(Value::Int(number, self.ty)),
            _ => Err(E::invalid_type(Unexpected::Other("a number"), &self)),
        }
    }

    #[inline]
    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        let value = match self.ty.kind() {
            Kind::String => Some(text.into()),
            Kind::Int(_) if self.ty.name().ends_with("Duration") => {
                let duration =
                    Duration::parse(if text.is_empty() { b"0" } else { text.as_bytes() });
                duration.ok().map(|duration| Value::Int(duration.0, self.ty))
            }
            _ if self.is_time() => {
                Time::parse(RFC3339, text.as_bytes(), &Zone::Local).ok().map(Value::from)
            }
            _ => None,
        };
        value.ok_or_else(|| E::invalid_type(Unexpected::Other("a string"), &self))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut json: A) -> Result<Value, A::Error> {
        let Kind::List(item) = self.ty.kind() else {
            return Err(Error::invalid_type(Unexpected::Seq, &self));
        };
        let mut items = Vec::new();
        while let Some(item) = json.next_element_seed(self.member(item))? {
            items.push(item);
        }
        if *self.ty == TAGS {
            items.sort_by(|left, right| left.as_str().cmp(&right.as_str()));
        }
        Ok(List::new(self.ty, items).into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut json: A) -> Result<Value, A::Error> {
        if let Kind::Map(_, element) = self.ty.kind() {
            let mut entries = Vec::new();
            while let Some(Text(key)) = json.next_key()? {
                entries.push((key, json.next_value_seed(self.member(element))?));
            }
            return Ok(Map::from_entries(self.ty, entries).into());
        }
        let fields = self.ty.fields();
        if fields.is_empty() {
            return Err(Error::invalid_type(Unexpected::Map, &self));
        }
        let mut values = vec![Value::Nil; fields.len()];
        while let Some(Text(key)) = json.next_key()? {
            match fields.iter().position(|field| field.json.map(str::as_bytes) == Some(&key)) {
                Some(at) => values[at] = json.next_value_seed(self.member(fields[at].ty))?,
                None => _ = json.next_value::<IgnoredAny>()?,
            }
        }
        for (value, field) in values.iter_mut().zip(fields).filter(|(value, _)| value.is_nil()) {
            *value = Self { ty: field.ty, ..self }.absent();
        }
        Ok(Struct::new(self.ty, values).into())
    }
}
