//! The value of a template's key: a line with the version, then JSON compressed with zlib.

use std::borrow::Cow;
use std::collections::BTreeMap;

use liveconf_core::{Item, Resource};
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::data::Answers;

const NAME: &[u8] = b"liveconf-dedup ";
const HEADER: &[u8] = b"liveconf-dedup 1\n";
/// What a leader writes in place of data that does not fit: the header alone.
pub const TOO_LARGE: &[u8] = HEADER;
const MOST_JSON: usize = 64 << 20;
/// A higher level costs several times as much for each change, and saves little.
const LEVEL: u8 = 3;

/// Why a follower cannot use a value.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Unusable {
    #[error("the leader has published nothing yet")]
    Empty,
    #[error("the data is larger than Consul's limit on a value")]
    TooLarge,
    #[error("the leader's data has a version that this release cannot read")]
    UnknownVersion,
    #[error("the leader's data is damaged")]
    Damaged,
    #[error("the leader's data expands past the limit of {} MiB", MOST_JSON >> 20)]
    Expands,
}

#[derive(Serialize, Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    queries: BTreeMap<Cow<'a, str>, Vec<Entry<'a>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(default, skip_serializing_if = "str::is_empty")]
    api_version: Cow<'a, str>,
    kind: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    namespace: Cow<'a, str>,
    name: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    revision: Cow<'a, str>,
    metadata: Box<RawValue>,
    #[serde(borrow)]
    body: &'a RawValue,
}

/// `None` if followers would refuse it for its size.
pub fn encode(answers: &Answers) -> Option<Vec<u8>> {
    let mut queries = BTreeMap::new();
    for (id, resources) in answers {
        let entries = resources.iter().map(Entry::of).collect::<serde_json::Result<_>>();
        // A query that is left out is one that followers make for themselves.
        queries.extend(entries.ok().map(|entries| (id.into(), entries)));
    }
    let json = serde_json::to_vec(&Document { queries }).ok()?;
    (json.len() <= MOST_JSON).then(|| [HEADER, &compress_to_vec_zlib(&json, LEVEL)].concat())
}

pub fn decode(value: &[u8]) -> Result<Answers, Unusable> {
    let compressed = match value.strip_prefix(HEADER) {
        Some([]) => return Err(Unusable::TooLarge),
        Some(compressed) => compressed,
        None if value.is_empty() => return Err(Unusable::Empty),
        None if value.starts_with(NAME) => return Err(Unusable::UnknownVersion),
        None => return Err(Unusable::Damaged),
    };
    let json = decompress_to_vec_zlib_with_limit(compressed, MOST_JSON).map_err(|error| {
        if error.status == TINFLStatus::HasMoreOutput {
            Unusable::Expands
        } else {
            Unusable::Damaged
        }
    })?;
    let document: Document = serde_json::from_slice(&json).or(Err(Unusable::Damaged))?;
    let answer = |(id, entries): (Cow<str>, Vec<Entry>)| {
        Ok((id.into(), entries.iter().map(Entry::resource).collect::<Result<_, _>>()?))
    };
    document.queries.into_iter().map(answer).collect()
}

impl<'a> Entry<'a> {
    fn of(resource: &'a Resource) -> serde_json::Result<Self> {
        let mut metadata: Map<_, _> = serde_json::from_str(resource.other_metadata())?;
        for (field, pairs) in
            [("labels", resource.labels()), ("annotations", resource.annotations())]
        {
            if !pairs.is_empty() {
                metadata.insert(field.into(), Value::from_iter(pairs));
            }
        }
        Ok(Self {
            api_version: resource.api_version().into(),
            kind: resource.kind().into(),
            namespace: resource.namespace().into(),
            name: resource.name().into(),
            revision: resource.revision().into(),
            metadata: serde_json::value::to_raw_value(&metadata)?,
            body: serde_json::from_str(resource.body())?,
        })
    }

    fn resource(&self) -> Result<Resource, Unusable> {
        let item = Item {
            api_version: &self.api_version,
            kind: &self.kind,
            namespace: &self.namespace,
            name: &self.name,
            revision: &self.revision,
            metadata: self.metadata.get(),
            body: self.body.get(),
            ..Item::default()
        };
        Resource::try_from(&item).or(Err(Unusable::Damaged))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers() -> Answers {
        let item = Item {
            api_version: "v1",
            kind: "key",
            namespace: "n",
            name: "a/\"é\n",
            revision: "7",
            metadata: r#"{"labels":{"a":"b"},"annotations":{"c":"d"},"uid":"u"}"#,
            body: r#"{"spec":{"Flags":18446744073709551615,"Weight":0.1,"Value":"\u0000"}}"#,
            ..Item::default()
        };
        let plain = Item { kind: "key", name: "0", metadata: "{}", body: "{}", ..Item::default() };
        let resources = [item, plain].map(|item| Resource::try_from(&item).unwrap());
        [("some".into(), resources.into()), ("none".into(), Vec::new())].into()
    }

    #[test]
    fn resources_keep_their_content_order_and_revision() {
        let decoded = decode(&encode(&answers()).unwrap()).unwrap();
        assert_eq!(decoded, answers());
        assert_eq!(decoded["some"][0].revision(), "7");
    }

    #[test]
    fn each_unusable_value_has_its_reason() {
        let packed = |json: &[u8]| [HEADER, &compress_to_vec_zlib(json, 1)].concat();
        let nameless = br#"{"queries":{"q":[{"kind":"k","name":"","metadata":{},"body":{}}]}}"#;
        let cases = [
            (Vec::new(), Unusable::Empty),
            (TOO_LARGE.into(), Unusable::TooLarge),
            (b"liveconf-dedup 10\nx".into(), Unusable::UnknownVersion),
            (b"__NO_DATA__".into(), Unusable::Damaged),
            (packed(b"[]"), Unusable::Damaged),
            (packed(nameless), Unusable::Damaged),
            (packed(&vec![b' '; MOST_JSON + 1]), Unusable::Expands),
        ];
        for (value, reason) in cases {
            assert_eq!(decode(&value), Err(reason));
        }
    }

    #[test]
    fn both_ends_draw_the_limit_at_64_mib_of_json() {
        let padded = |length| {
            let body = &format!(r#"{{"a":"{}"}}"#, "x".repeat(length));
            let item = Item { kind: "k", name: "n", metadata: "{}", body, ..Item::default() };
            Answers::from([("q".into(), vec![Resource::try_from(&item).unwrap()])])
        };
        let frame = r#"{"queries":{"q":[{"kind":"k","name":"n","metadata":{},"body":{"a":""}}]}}"#;
        let largest = padded(MOST_JSON - frame.len());
        assert!(decode(&encode(&largest).unwrap()) == Ok(largest));
        assert!(encode(&padded(MOST_JSON - frame.len() + 1)).is_none());
    }

    #[test]
    fn damage_never_gives_other_data() {
        let (whole, mut random) = (encode(&answers()).unwrap(), fastrand::Rng::with_seed(1));
        for length in 0..whole.len() {
            assert!(decode(&whole[..length]).is_err(), "cut at {length}");
            let mut damaged = whole.clone();
            damaged[length] ^= random.u8(1..);
            assert!(decode(&damaged).ok().is_none_or(|it| it == answers()), "at {length}");
        }
    }
}
