//! From replies to resources. A reply is cut into pieces, and only new pieces are decoded.

mod holdings;
mod key;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::SystemTime;

pub use holdings::{Change, Holdings};
pub use key::KeyHead;
use serde::Deserialize;
use serde::de::{Error, IgnoredAny};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Result, Value, from_str, json};

use crate::query::{SERVERS, What};

/// A resource, ready to be put.
#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub body: String,
    pub revision: String,
    pub expires: Option<SystemTime>,
    pub sensitive: bool,
}

impl Entry {
    fn new(name: String, spec: &str) -> Self {
        Self { name, body: [r#"{"spec":"#, spec, "}"].concat(), ..Self::default() }
    }
}

/// Whether a well-formed reply holds no items.
pub fn has_none(what: &What, body: &str) -> bool {
    let is_wrapped = matches!(what, What::CaRoots | What::ImportedServices | What::NodeServices(_));
    let is_blank = || body.chars().filter(|c| !c.is_whitespace()).nth("null".len()).is_none();
    (is_wrapped || is_blank()) && pieces(what, body).is_ok_and(|pieces| pieces.is_empty())
}

/// Whether a reply shows a node that has no services, other than by being a server.
pub fn has_no_services(what: &What, body: &str) -> bool {
    #[derive(Deserialize)]
    struct Reply {
        #[serde(rename = "Services")]
        services: Option<BTreeMap<String, IgnoredAny>>,
    }

    matches!(what, What::NodeServices(_))
        && from_str(body).is_ok_and(|Reply { services }| {
            services.unwrap_or_default().keys().all(|id| id == SERVERS)
        })
}

/// The elements of a JSON array, as they are written.
pub fn elements(array: &str) -> Result<Vec<&str>> {
    let all: Option<Vec<&RawValue>> = from_str(array)?;
    Ok(all.unwrap_or_default().into_iter().map(RawValue::get).collect())
}

/// The JSON of one item.
struct Piece<'a> {
    json: Cow<'a, str>,
    /// If cutting it out has told what it is.
    instance: Option<Instance<'a>>,
}

impl<'a, T: Into<Cow<'a, str>>> From<T> for Piece<'a> {
    fn from(json: T) -> Self {
        Self { json: json.into(), instance: None }
    }
}

/// Cuts up an array of instances and names them in one pass. Nearly all of a large catalog's
/// bytes go through here.
fn instances(array: &str) -> Result<Vec<Piece<'_>>> {
    let inside = array.trim_ascii().strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    let Some(mut rest) = inside.filter(|it| !it.trim_ascii_start().is_empty()) else {
        return Ok(elements(array)?.into_iter().map(Piece::from).collect());
    };
    let mut pieces = Vec::new();
    loop {
        let mut values = Deserializer::from_str(rest).into_iter();
        let instance = values.next().ok_or_else(|| Error::custom("an instance is missing"))??;
        let (json, after) = rest.split_at(values.byte_offset());
        pieces.push(Piece { json: json.trim_ascii_start().into(), instance: Some(instance) });
        match after.trim_ascii_start() {
            "" => return Ok(pieces),
            after => rest = after.strip_prefix(',').ok_or_else(|| Error::custom("no comma"))?,
        }
    }
}

fn pieces<'a>(what: &What, body: &'a str) -> Result<Vec<Piece<'a>>> {
    let field = |name| -> Result<&str> {
        let fields: BTreeMap<&str, &RawValue> = from_str(body)?;
        fields.get(name).map(|raw| raw.get()).ok_or_else(|| Error::missing_field(name))
    };
    let array = match what {
        What::Instances(_) | What::ConnectInstances(_) => return instances(body),
        What::Services => {
            let services: BTreeMap<String, Option<Vec<String>>> = from_str(body)?;
            let spec = |(name, tags): (String, Option<Vec<String>>)| {
                let mut tags = tags.unwrap_or_default();
                tags.sort_unstable();
                json!({ "Name": name, "Tags": tags }).to_string().into()
            };
            return Ok(services.into_iter().map(spec).collect());
        }
        What::Datacenters { .. } => {
            let spec = |name: String| json!({ "Name": name }).to_string().into();
            return Ok(from_str::<Vec<String>>(body)?.into_iter().map(spec).collect());
        }
        What::NodeServices(asked) if !shows_node(body, asked)? => return Ok(Vec::new()),
        What::NodeServices(_) | What::CaLeaf(_) => return Ok(vec![body.into()]),
        What::CaRoots => field("Roots")?,
        What::ImportedServices if body.trim_start().starts_with('{') => {
            // Enterprise wraps the list, and its own client takes a missing one as empty.
            field("ImportedServices").or_else(|_| field("Partition").map(|_| "[]"))?
        }
        _ => body,
    };
    Ok(elements(array)?.into_iter().map(Piece::from).collect())
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Instance<'a> {
    #[serde(borrow)]
    node: Node<'a>,
    #[serde(borrow)]
    service: Service<'a>,
}

#[derive(Deserialize)]
struct Node<'a> {
    #[serde(borrow, rename = "Node")]
    name: Cow<'a, str>,
}

/// For a name that no node has, Consul gives the node whose id starts like it, even by two
/// characters: `db1` gets the id `db…`. Only a start too long for chance is taken as meant.
fn shows_node(body: &str, asked: &str) -> Result<bool> {
    const SHORTEST_ID: usize = 8;

    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Reply {
        node: Found,
    }

    #[derive(Deserialize)]
    struct Found {
        #[serde(rename = "Node")]
        name: String,
        #[serde(default, rename = "ID")]
        id: String,
    }

    let asked = asked.to_lowercase();
    Ok(from_str::<Option<Reply>>(body)?.is_some_and(|Reply { node }| {
        asked.is_empty()
            || node.name.to_lowercase() == asked
            || (asked.len() >= SHORTEST_ID && node.id.to_lowercase().starts_with(&asked))
    }))
}

#[derive(Deserialize)]
struct Service<'a> {
    #[serde(borrow, rename = "ID")]
    id: Cow<'a, str>,
}

fn entry(what: &What, Piece { json: piece, instance }: &Piece) -> Result<Entry> {
    let name = match what {
        What::Key(_) | What::Tree(_) | What::KeyNames(_) => return key::entry(piece),
        What::Instances(asked) | What::ConnectInstances(asked) => {
            let Instance { node, service } =
                instance.as_ref().ok_or_else(|| Error::missing_field("Node"))?;
            [asked, "/", &node.name, "/", &service.id].concat()
        }
        What::Nodes => from_str::<Node>(piece)?.name.into(),
        What::NodeServices(asked) => {
            let found = name_from(piece, &["/Node/Node"])?;
            if asked.is_empty() { found } else { asked.clone() }
        }
        What::CaLeaf(service) => return leaf(service, piece),
        What::CaRoots => name_from(piece, &["/ID"])?,
        What::ExportedServices | What::ImportedServices => {
            name_from(piece, &["/Service", "/Namespace", "/SourcePeer", "/SourcePartition"])?
        }
        _ => name_from(piece, &["/Name"])?,
    };
    Ok(Entry::new(name, piece))
}

/// Joins the fields that are set. The first must be.
fn name_from(piece: &str, fields: &[&'static str]) -> Result<String> {
    let item: Value = from_str(piece)?;
    let text = |field: &&str| item.pointer(field)?.as_str().filter(|text| !text.is_empty());
    text(&fields[0]).ok_or_else(|| Error::missing_field(fields[0]))?;
    Ok(fields.iter().filter_map(text).collect::<Vec<_>>().join("/"))
}

fn leaf(service: &str, piece: &str) -> Result<Entry> {
    let end = name_from(piece, &["/ValidBefore"])?;
    let expires = end.parse::<jiff::Timestamp>().ok().map(SystemTime::from);
    Ok(Entry { expires, sensitive: true, ..Entry::new(service.into(), piece) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instances_are_cut_as_any_array_is_and_named() {
        let one = r#"{"Node":{"Node":"n\u0031"},"Checks":[{"ID":"],"}],"Service":{"ID":"a"}}"#;
        for array in [format!("[{one},{one}]"), format!(" [\n {one} ,\r\n\t{one}\n]\n")] {
            let what = What::Instances("web".into());
            let pieces = pieces(&what, &array).unwrap();
            assert_eq!(Vec::from_iter(pieces.iter().map(|it| &it.json)), [one, one]);
            assert_eq!(entry(&what, &pieces[1]).unwrap().name, "web/n1/a");
        }
        for empty in ["[]", "[ \n]\n", "null"] {
            assert!(instances(empty).unwrap().is_empty());
        }
        for broken in ["[ONE,]", "[,ONE]", "[ONE ONE]", "[ONE", "[ONE]]", "[ONE,7]", "ONE", "[{}]"]
        {
            assert!(instances(&broken.replace("ONE", one)).is_err(), "{broken}");
        }
    }
}
