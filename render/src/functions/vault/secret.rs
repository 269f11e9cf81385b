//! `secret`, its optional forms, and `secrets`.

use liveconf_template::call::Rest;
use liveconf_template::time::{RFC3339, TIME, Time, Zone};
use liveconf_template::types::{BOOL, DICT, INT, STRING, STRING_LIST, STRING_MAP};
use liveconf_template::{Context, Error, Functions, List, Map, Result, Struct, Value};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::request::{self, Write};
use crate::data::{Answer, Lookup, Query};
use crate::functions::decode::{Text, field, record, spec};
use crate::host::Host;

record!("dependency.Secret" as SECRET {
    RequestID: STRING, LeaseID: STRING, LeaseDuration: INT, Renewable: BOOL,
    Data: DICT, Warnings: STRING_LIST, Auth: AUTH, WrapInfo: WRAP_INFO,
});
record!("dependency.SecretAuth" as AUTH {
    ClientToken: STRING, Accessor: STRING, Policies: STRING_LIST, Metadata: STRING_MAP,
    LeaseDuration: INT, Renewable: BOOL,
});
record!("dependency.SecretWrapInfo" as WRAP_INFO {
    Token: STRING, TTL: INT, CreationTime: TIME, WrappedAccessor: STRING,
});

static READ: Lookup = Lookup {
    query: |arguments| request::read(arguments[0]),
    decode: |answer, _| secret(answer),
    keeps_last: true,
};

/// Nil for a secret that is absent. One that is denied, or cannot be had, holds the template.
static OPTIONAL: Lookup = Lookup {
    query: |arguments| {
        let query = request::read(arguments[0])?;
        Ok(Query { selector: query.selector.param("optional", "true"), ..query })
    },
    decode: |answer, _| Ok(Some(secret(answer)?.unwrap_or_default())),
    keeps_last: false,
};

static WRITE: Lookup = Lookup {
    query: |arguments| request::write("vault.write", arguments),
    decode: |answer, _| secret(answer),
    keeps_last: true,
};

static LIST: Lookup = Lookup {
    query: |arguments| request::list(arguments[0]),
    decode: |answer, _| names(answer),
    keeps_last: true,
};

pub(super) fn register(functions: &mut Functions) {
    functions.add("secret", |run: &mut Context, arguments: Rest<&[u8]>| {
        let host = run.host::<Host>()?;
        match &*arguments {
            [] => Ok(None),
            [path] => host.look_up(&READ, &[path]),
            [path, pairs @ ..] => {
                host.run.note_secret_arguments();
                let written = host.try_write(&WRITE, &Write::parse(path, pairs)?.arguments())?;
                Ok(host.run.await_unless(written))
            }
        }
    });
    functions.add("secretExists", |run: &mut Context, path: &[u8]| {
        optional(run, path).map(|secret| secret.is_some())
    });
    functions.add("secretOrDefault", or_default);
    functions.add("secrets", |run: &mut Context, path: &[u8]| {
        let names = match path {
            [] => None,
            _ => run.host::<Host>()?.look_up(&LIST, &[path])?,
        };
        Ok::<_, Error>(names.unwrap_or_else(|| STRING_LIST.zero()))
    });
}

fn optional(run: &mut Context, path: &[u8]) -> Result<Option<Value>> {
    let host = run.host::<Host>()?;
    host.run.expects_secrets = true;
    Ok(host.look_up(&OPTIONAL, &[path])?.filter(|secret| !secret.is_nil()))
}

/// The secret, or one field of it in either version of KV.
fn or_default(run: &mut Context, path: &[u8], rest: &[Value]) -> Result<Value> {
    let (name, default) = match rest {
        [default] => (None, default),
        [name @ Value::Str(_), default] => (Some(name), default),
        _ => return Err(Error::new("takes a path, an optional field's name, and a default")),
    };
    // The default stands in for a secret, and may be one.
    run.host::<Host>()?.run.note_secret_arguments();
    let found = optional(run, path)?.and_then(|secret| {
        let Some(name) = name else { return Some(secret) };
        let Value::Map(data) = field(&secret, "Data") else { return None };
        match (data.get_str("data"), data.get_str("metadata")) {
            (Some(Value::Map(versioned)), Some(Value::Map(_))) => versioned.get(name),
            _ => data.get(name),
        }
    });
    Ok(found.filter(|found| !found.is_nil()).unwrap_or_else(|| default.clone()))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Reply {
    request_id: Text,
    lease_id: Text,
    lease_duration: i64,
    renewable: bool,
    data: Option<Box<RawValue>>,
    /// In place of `data`, so that its numbers keep their digits.
    data_json: Option<String>,
    warnings: Option<Vec<Text>>,
    auth: Option<Auth>,
    wrap_info: Option<WrapInfo>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Auth {
    client_token: Text,
    accessor: Text,
    policies: Option<Vec<Text>>,
    metadata: Option<foldhash::HashMap<String, Text>>,
    lease_duration: i64,
    renewable: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WrapInfo {
    token: Text,
    ttl: i64,
    creation_time: Text,
    wrapped_accessor: Text,
}

impl Reply {
    pub fn data(&self) -> Result<Value> {
        let json = self.data_json.as_deref().or(self.data.as_deref().map(RawValue::get));
        match Value::from_json_keeping_digits(json.unwrap_or("null").as_bytes())? {
            data @ Value::Map(_) => Ok(data),
            _ => Ok(DICT.zero()),
        }
    }
}

pub(super) fn only<T: DeserializeOwned>(answer: &Answer) -> Result<Option<T>> {
    answer.resources().first().map(spec).transpose()
}

fn secret(answer: &Answer) -> Result<Option<Value>> {
    if answer.resources().first().is_some_and(|it| it.spec_json() == Some("{}")) {
        return Ok(Some(SECRET.zero()));
    }
    let Some(reply) = only::<Reply>(answer)? else { return Ok(None) };
    let data = reply.data()?;
    let values = vec![
        reply.request_id.0.into(),
        reply.lease_id.0.into(),
        Value::int(reply.lease_duration),
        reply.renewable.into(),
        data,
        strings(reply.warnings),
        reply.auth.map_or_else(|| AUTH.zero(), auth),
        reply.wrap_info.map_or_else(|| WRAP_INFO.zero(), wrap_info),
    ];
    Ok(Some(Struct::new(&SECRET, values).into()))
}

fn auth(auth: Auth) -> Value {
    let metadata = auth.metadata.map_or(Map::nil(&STRING_MAP), |all| {
        Map::from_entries(&STRING_MAP, all.into_iter().map(|(name, value)| (name, value.0)))
    });
    let values = vec![
        auth.client_token.0.into(),
        auth.accessor.0.into(),
        strings(auth.policies),
        metadata.into(),
        Value::int(auth.lease_duration),
        auth.renewable.into(),
    ];
    Struct::new(&AUTH, values).into()
}

fn wrap_info(info: WrapInfo) -> Value {
    let created = Time::parse(RFC3339, &info.creation_time.0, &Zone::Local).unwrap_or(Time::ZERO);
    let (token, accessor) = (info.token.0.into(), info.wrapped_accessor.0.into());
    Struct::new(&WRAP_INFO, vec![token, Value::int(info.ttl), created.into(), accessor]).into()
}

fn names(answer: &Answer) -> Result<Option<Value>> {
    #[derive(Deserialize)]
    struct Listing {
        keys: Option<Vec<Text>>,
    }
    Ok(only::<Listing>(answer)?.map(|Listing { mut keys }| {
        keys.iter_mut().for_each(|keys| keys.sort_by(|left, right| left.0.cmp(&right.0)));
        strings(keys.filter(|keys| !keys.is_empty()))
    }))
}

fn strings(texts: Option<Vec<Text>>) -> Value {
    let list = |texts: Vec<Text>| List::strings(texts.into_iter().map(|text| text.0));
    texts.map_or(List::nil(&STRING_LIST), list).into()
}
