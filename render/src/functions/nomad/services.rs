//! `nomadService` and `nomadServices`.

use liveconf_core::{Resource, Selector};
use liveconf_template::call::Rest;
use liveconf_template::types::{INT, STRING};
use liveconf_template::{Context, Error, Functions, List, Result, Value};

use super::SOURCE;
use crate::data::{Answer, Guess, Lookup, Query};
use crate::functions::decode::{TAGS, field, recast, record, record_of, sorted};
use crate::functions::grammar::{Scanner, query_name, utf8, with};
use crate::host::Host;

record!("dependency.NomadServicesSnippet" as SNIPPET in SNIPPETS { Name: STRING, Tags: TAGS });
record!("dependency.NomadService" as SERVICE in SERVICES {
    ID: STRING, Name: STRING, Node: STRING, Address: STRING, Port: INT, Datacenter: STRING,
    Tags: TAGS, JobID: STRING, AllocID: STRING,
});
// Both of those, under the names that Nomad sends.
record!("api.ServiceRegistration" as REGISTRATION {
    ID: STRING, Name: STRING [json("ServiceName")], Node: STRING [json("NodeID")],
    Address: STRING, Port: INT, Datacenter: STRING, Tags: TAGS, JobID: STRING, AllocID: STRING,
});

pub(super) static CATALOG: Lookup = Lookup {
    query: |arguments| {
        let scanner = Scanner::new(arguments[0], "[@REGION]")?;
        in_region(scanner, Selector::kind("service"), query_name("nomad.services", arguments[0]))
    },
    decode: |answer, _| {
        let snippet = |it: &Resource| Ok(recast(&SNIPPET, &record_of(&REGISTRATION, it)?, &[]));
        Ok(Some(sorted(&SNIPPETS, answer.decode_each(snippet)?, &["Name"])))
    },
    keeps_last: false,
};

/// The arguments are the query, and `COUNT|KEY` or nothing.
pub(super) static INSTANCES: Lookup = Lookup {
    query: |arguments| {
        let (scanner, _, name) = parse(arguments[0])?;
        let selector = Selector::kind("instance").name_prefix(format!("{name}/"));
        let selector = with(selector, "choose", utf8(arguments[1])?);
        let shown = if arguments[1].is_empty() { &arguments[..1] } else { arguments };
        in_region(scanner, selector, query_name("nomad.service", &shown.join(&b':')))
    },
    decode: |answer, arguments| instances(answer, parse(arguments[0])?.1).map(Some),
    keeps_last: false,
};

pub(super) fn register(functions: &mut Functions) {
    functions.add("nomadServices", |run: &mut Context, pieces: Rest<&[u8]>| -> Result<Value> {
        let found = run.host::<Host>()?.look_up(&CATALOG, &[&pieces.concat()])?;
        Ok(found.unwrap_or_else(|| SNIPPETS.zero()))
    });
    functions.add("nomadService", |run: &mut Context, arguments: Rest<&Value>| {
        let (query, choice) = match *arguments {
            [Value::Str(query)] => (query, Vec::new()),
            [Value::Int(count, ty), Value::Str(key), Value::Str(query)] if **ty == INT => {
                (query, [format!("{count}|").as_bytes(), key].concat())
            }
            _ => return Err(Error::new("expected a query, or an int, a key and a query")),
        };
        let found = run.host::<Host>()?.look_up(&INSTANCES, &[query, &choice])?;
        Ok(found.unwrap_or_else(|| SERVICES.zero()))
    });
}

/// Reads up to the region, and gives the tag and the name.
fn parse(query: &[u8]) -> Result<(Scanner<'_>, &str, &str)> {
    let mut scanner = Scanner::new(query, "[TAG.]NAME[@REGION]")?;
    let (tag, name) = scanner.tag_and_name()?;
    Ok((scanner, tag, name))
}

fn in_region(mut scanner: Scanner, selector: Selector, name: String) -> Result<Query> {
    let selector = with(selector, "region", scanner.marked('@', ".-")?);
    scanner.end().map(|()| Query {
        source: SOURCE.into(),
        selector,
        name,
        shareable: true,
        guess: Guess::No,
    })
}

fn instances(answer: &mut Answer, tag: &str) -> Result<Value> {
    let mut all =
        answer.decode_each(|it| Ok(recast(&SERVICE, &record_of(&REGISTRATION, it)?, &[])))?;
    let is_wanted = |it: &Value| it.as_str().is_some_and(|it| it.as_bytes() == tag.as_bytes());
    if !tag.is_empty() {
        all.retain(
            |it| matches!(field(it, "Tags"), Value::List(tags) if tags.iter().any(is_wanted)),
        );
    }
    Ok(List::new(&SERVICES, all).into())
}
