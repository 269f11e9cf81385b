//! `resources` and `resource`: whole documents from any store.

use liveconf_core::{Key, LabelSelector, Resource, Selector, SourceUrl};
use liveconf_template::call::Rest;
use liveconf_template::types::{ANY_LIST, DICT};
use liveconf_template::{Context, Error, Functions, List, Map, Result, Value, nearest};

use super::decode::empty;
use super::grammar::utf8;
use crate::data::{Answer, Guess, Lookup, Query};
use crate::host::Host;

/// The arguments are the source's name, the kind, the namespace and the labels.
static ALL: Lookup = Lookup {
    query: |arguments| {
        let labels = utf8(arguments[3])?.parse::<LabelSelector>();
        let labels = labels.map_err(|cause| Error::new("bad labels").with_detail(cause))?;
        query(arguments, |selector| selector.labels(labels).critical())
    },
    decode: |answer, _| Ok(Some(List::new(&ANY_LIST, answer.decode_each(document)?).into())),
    keeps_last: false,
};

/// The same, with a name for the labels, and then any namespace that a cluster is to look in if
/// the kind has namespaces. Nil for one that does not exist.
static LIKELY: Lookup = Lookup {
    query: |arguments| query_one(arguments, Guess::Likely),
    decode: in_namespace,
    keeps_last: false,
};

static LONG_SHOT: Lookup =
    Lookup { query: |arguments| query_one(arguments, Guess::LongShot), ..LIKELY };

pub(super) fn register(functions: &mut Functions) {
    functions.add("resources", resources);
    functions.add("resource", resource);
}

fn resources(run: &mut Context, store: &[u8], kind: &[u8], rest: Rest<&[u8]>) -> Result<Value> {
    let (namespace, labels): (&[u8], &[u8]) = match *rest {
        [] => (b"", b""),
        [namespace] if namespace.iter().any(|byte| b"=!(".contains(byte)) => (b"", namespace),
        [namespace] => (namespace, b""),
        [namespace, labels] => (namespace, labels),
        _ => return Err(Error::new("takes a store, a kind, a namespace and a label selector")),
    };
    let host = run.host::<Host>()?;
    if kind.is_empty() {
        return Err(Error::new("the kind is empty"));
    }
    if namespace.iter().any(|byte| b",* ".contains(byte)) {
        let why = "expected one namespace, \"\" for all of them, or labels such as app=web";
        return Err(Error::new(why).quoting(namespace));
    }
    note_kind(host, kind);
    let Some(source) = source_name(host, utf8(store)?)? else { return Ok(empty(&ANY_LIST)) };
    let found = host.look_up(&ALL, &[source.as_bytes(), kind, namespace, labels])?;
    Ok(found.unwrap_or_else(|| empty(&ANY_LIST)))
}

/// Names may hold dots, so the readings of the key are tried in turn.
fn resource(run: &mut Context, store: &[u8], key: &[u8]) -> Result<Value> {
    let host = run.host::<Host>()?;
    let readings = Key::all_readings(utf8(key)?);
    if readings.is_empty() {
        return Err(Error::new("expected NAME.KIND.NAMESPACE or NAME.KIND").quoting(key));
    }
    let Some(source) = source_name(host, utf8(store)?)? else { return Ok(Value::Nil) };
    // Looking in every namespace would take a ClusterRole.
    let fallback = if host.data.is_cluster(&source) { "default" } else { "" };
    let calls = readings.iter().map(|&Key { kind, namespace, name }| {
        [&*source, kind, namespace, name, fallback].map(str::as_bytes)
    });
    // A kind with a capital is hardly a piece of a name, even where the source lacks it.
    let is_plain = readings[0].kind.starts_with(char::is_uppercase);
    let mut is_settled = false;
    for call in calls.clone() {
        note_kind(host, call[1]);
        match host.look_up(if is_settled { &LONG_SHOT } else { &LIKELY }, &call)? {
            Some(Value::Nil) => {
                is_settled = is_settled || is_plain || !host.data.is_absent(&LIKELY, &call)
            }
            found => return Ok(found.unwrap_or_default()),
        }
    }
    if (is_plain || !is_settled) && !host.run.may_be_misled() {
        calls.take(1).for_each(|likeliest| host.data.log_absence(&LIKELY, &likeliest));
    }
    Ok(Value::Nil)
}

/// A file keeps its first mode, so it must be private before the first secret exists.
fn note_kind(host: &mut Host, kind: &[u8]) {
    let is_secret = ["secret", "secrets"].iter().any(|it| kind.eq_ignore_ascii_case(it.as_bytes()));
    host.run.expects_secrets |= is_secret;
}

/// `None` for a URL that may have been made from a placeholder.
fn source_name(host: &mut Host, store: &str) -> Result<Option<String>> {
    if host.named_sources.contains(store) {
        return Ok(Some(store.into()));
    }
    let is_url = store.contains("://") || store.starts_with(['/', '.']);
    let url = SourceUrl::from(store);
    if is_url && url.to_string() != url.expose() {
        host.run.note_secret_arguments();
    }
    if host.run.is_confined {
        let why = "with a sandbox or a denylist, only the name of a source block is allowed";
        Err(Error::new(why).quoting(store.as_bytes()))
    } else if is_url {
        let may_open = !host.run.may_be_misled();
        let is_private = host.run.may_be_secret(store.as_bytes());
        let name = host.data.source_for(&url, may_open, is_private)?;
        name.is_none().then(|| host.run.note_placeholder());
        Ok(name)
    } else if host.data.has_source(store) {
        Ok(Some(store.into()))
    } else {
        let near = nearest(store, host.named_sources.iter().map(String::as_str));
        let hint = near.map(|name| format!(" (did you mean {name:?}?)")).unwrap_or_default();
        let why = format!("this is no URL, and no source has this name{hint}");
        Err(Error::new(why).quoting(store.as_bytes()))
    }
}

fn query(arguments: &[&[u8]], narrow: impl FnOnce(Selector) -> Selector) -> Result<Query> {
    let source = utf8(arguments[0])?.to_owned();
    let selector = narrow(Selector::kind(utf8(arguments[1])?).namespace(utf8(arguments[2])?));
    let name = format!("resources({} from {source})", selector.to_string().escape_debug());
    // Another host's files, or its view of a cluster, may differ.
    Ok(Query { source: source.into(), selector, name, shareable: false, guess: Guess::No })
}

fn query_one(arguments: &[&[u8]], guess: Guess) -> Result<Query> {
    let (name, fallback) = (utf8(arguments[3])?, utf8(arguments[4])?);
    let narrow = |selector: Selector| match selector.namespace.is_empty() && !fallback.is_empty() {
        true => selector.name(name).param("ns", fallback),
        false => selector.name(name),
    };
    Ok(Query { guess, ..query(arguments, narrow)? })
}

/// A selector with no namespace covers them all, where a key with none means none. Files and
/// kubectl put a document that names none in `default`.
fn in_namespace(answer: &mut Answer, arguments: &[&[u8]]) -> Result<Option<Value>> {
    let within =
        |name: &[u8]| answer.resources().iter().find(|it| it.namespace().as_bytes() == name);
    let found = within(arguments[2]).or_else(|| within(b"default"));
    found.map_or(Ok(Value::Nil), document).map(Some)
}

fn document(resource: &Resource) -> Result<Value> {
    let document = Value::from_json_with_integers(resource.to_json().as_bytes())?;
    if let Value::Map(document) = &document
        && let Some(Value::Map(metadata)) = document.get_str("metadata")
    {
        // A new revision alone is no change, so it would not be current.
        metadata.remove(&"revision".into());
        // So that one unlabelled resource does not fail a template that looks at labels.
        for field in ["labels", "annotations"] {
            if metadata.get_str(field).is_none_or(|pairs| pairs.is_nil()) {
                metadata.insert(field, Map::new(&DICT))?;
            }
        }
    }
    Ok(document)
}
