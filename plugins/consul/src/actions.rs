//! Sessions and writes, for hosts that hold locks.

use base64::prelude::{BASE64_STANDARD, Engine};
use liveconf_plugin_support::http::{Error, Method, Reply, Request, StatusCode};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::api::{Api, Failure, Reach};
use crate::query::What;

pub enum Action {
    Create(NewSession),
    Renew(Session),
    Destroy(Session),
    Put(Put),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    name: Option<String>,
    ttl: Option<String>,
    behavior: Option<String>,
    lock_delay: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Session {
    id: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Put {
    key: String,
    #[serde(default)]
    value_base64: String,
    flags: Option<u64>,
    acquire: Option<String>,
    release: Option<String>,
    cas: Option<u64>,
}

impl Action {
    pub fn parse(name: &str, input: &[u8]) -> Result<Self, String> {
        let action = match name {
            "session.create" => serde_json::from_slice(input).map(Self::Create),
            "session.renew" => serde_json::from_slice(input).map(Self::Renew),
            "session.destroy" => serde_json::from_slice(input).map(Self::Destroy),
            "key.put" => serde_json::from_slice(input).map(Self::Put),
            _ => {
                let known = "session.create, session.renew, session.destroy, key.put";
                return Err(format!("unknown action {name:?}; the known ones are: {known}"));
            }
        };
        action.map_err(|error| format!("{name}: {error}"))
    }

    pub async fn run(self, api: &Api) -> Result<Value, String> {
        let mut request = self.request(api)?;
        request.only_once = matches!(self, Self::Create(_) | Self::Put(_));
        let mut outcome = api.send(&api.reads, request.clone()).await;
        // The agent may have closed an idle connection just as it was taken.
        if !request.only_once
            && matches!(outcome, Err(Failure { reach: Reach::Link(Error::Cut(_)), .. }))
        {
            outcome = api.send(&api.reads, request).await;
        }
        let output = outcome.and_then(|reply| self.output(&reply));
        output.map_err(|failure| format!("{}: {}", api.settings.endpoint, failure.cause))
    }

    fn request(&self, api: &Api) -> Result<Request, String> {
        let put = |path: &str| api.settings.scope.request(Method::PUT, path);
        let on_session = |verb: &str, Session { id }: &Session| {
            let valid = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            let request = valid.then(|| put(&format!("/v1/session/{verb}/{id}")));
            request.ok_or_else(|| format!("{id:?} is not a session's id"))
        };
        match self {
            Self::Create(NewSession { name, ttl, behavior, lock_delay }) => {
                let fields = [
                    ("Name", name),
                    ("TTL", ttl),
                    ("Behavior", behavior),
                    ("LockDelay", lock_delay),
                ];
                let given = fields.into_iter().filter_map(|(field, value)| {
                    Some((field.to_owned(), Value::from(value.as_deref()?)))
                });
                let mut request = put("/v1/session/create");
                request.body = Value::from(given.collect::<Map<_, _>>()).to_string().into();
                Ok(request)
            }
            Self::Renew(session) => on_session("renew", session),
            Self::Destroy(session) => on_session("destroy", session),
            Self::Put(Put { key, value_base64, flags, acquire, release, cas }) => {
                What::Key(key.clone()).check_name()?;
                let [flags, cas] = [flags, cas].map(|number| number.map(|it| it.to_string()));
                let mut request = put(&format!("/v1/kv/{key}"));
                for (name, value) in
                    [("flags", &flags), ("cas", &cas), ("acquire", acquire), ("release", release)]
                {
                    if let Some(value) = value {
                        request = request.param(name, value);
                    }
                }
                let value = BASE64_STANDARD.decode(value_base64);
                request.body = value.map_err(|_| "value_base64 is not base64")?.into();
                Ok(request)
            }
        }
    }

    fn output(&self, reply: &Reply) -> Result<Value, Failure> {
        let body = || serde_json::from_slice::<Value>(&reply.body).map_err(Failure::malformed);
        match (self, reply.status) {
            (Self::Create(_), StatusCode::OK) => match body()?["ID"].as_str() {
                Some(id) => Ok(json!({ "id": id })),
                None => Err(Failure::unexpected("the reply has no session ID")),
            },
            (Self::Renew(_), StatusCode::OK) => Ok(json!({ "alive": true })),
            (Self::Renew(_), StatusCode::NOT_FOUND) => Ok(json!({ "alive": false })),
            (Self::Destroy(_), StatusCode::OK) => Ok(json!({})),
            (Self::Put(_), StatusCode::OK) => {
                Ok(json!({ "done": body()? == true, "too_large": false }))
            }
            (Self::Put(_), StatusCode::PAYLOAD_TOO_LARGE) => {
                Ok(json!({ "done": false, "too_large": true }))
            }
            _ => Err(Failure::of(reply)),
        }
    }
}
