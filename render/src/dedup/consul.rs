//! The calls on the Consul backend, and the view of a key, that elections need.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use liveconf_core::{Resource, Selector, Store, View};
use serde::Deserialize;
use serde_json::{Value, json};

pub struct Session {
    store: Arc<Store>,
    id: String,
}

#[derive(PartialEq)]
pub enum Put {
    Written,
    /// Another session holds the key, or has only just lost it.
    Refused,
    TooLarge,
}

/// What is known of a key.
pub enum Lock {
    Unknown,
    Failing(String),
    Free,
    Held { by: String, value: Vec<u8> },
}

pub fn selector(key: &str) -> Selector {
    Selector::kind("key").name(key)
}

impl Session {
    pub fn create(store: Arc<Store>, ttl: Duration) -> Result<Self, String> {
        let ttl = format!("{}ms", ttl.as_millis());
        let name = "liveconf de-duplication";
        let settings = json!({"name": name, "behavior": "delete", "ttl": ttl, "lock_delay": "1ms"});
        let answer = call(&store, "session.create", &settings)?;
        let id = answer["id"].as_str().ok_or("Consul gave the session no id")?.into();
        Ok(Self { store, id })
    }

    pub fn is(&self, id: &str) -> bool {
        self.id == id
    }

    pub fn renew(&self) -> Result<(), String> {
        let answer = call(&self.store, "session.renew", &json!({"id": self.id}))?;
        if answer["alive"] == true { Ok(()) } else { Err("the session has expired".into()) }
    }

    /// Deletes the keys that it holds.
    pub fn destroy(&self) -> Result<(), String> {
        call(&self.store, "session.destroy", &json!({"id": self.id})).map(drop)
    }

    /// Takes or keeps the key's lock, and sets its value in the same step.
    pub fn put(&self, key: &str, value: &[u8]) -> Result<Put, String> {
        let value = BASE64_STANDARD.encode(value);
        let input = json!({"key": key, "value_base64": value, "acquire": self.id});
        Ok(match call(&self.store, "key.put", &input)? {
            answer if answer["done"] == true => Put::Written,
            answer if answer["too_large"] == true => Put::TooLarge,
            _ => Put::Refused,
        })
    }
}

fn call(store: &Store, action: &str, input: &Value) -> Result<Value, String> {
    let answer = store.call(action, input.to_string().as_bytes()).map_err(|it| it.to_string())?;
    serde_json::from_slice(&answer).map_err(|error| format!("{action}: {error}"))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Spec {
    session: Option<String>,
    value: Option<String>,
    value_base64: Option<String>,
}

impl Lock {
    pub fn of(view: Option<View>) -> Self {
        let Some(view) = view else { return Self::Unknown };
        match view.faults().into_iter().find(|fault| fault.code.affects_status()) {
            Some(fault) => Self::Failing(fault.code.as_str().into()),
            None if !view.status().is_synced() => Self::Unknown,
            None => view.iter().next().and_then(Self::held).unwrap_or(Self::Free),
        }
    }

    fn held(key: &Resource) -> Option<Self> {
        let spec: Spec = serde_json::from_str(key.spec_json()?).ok()?;
        let value = match spec.value_base64 {
            Some(encoded) => BASE64_STANDARD.decode(encoded).ok()?,
            None => spec.value.unwrap_or_default().into(),
        };
        Some(Self::Held { by: spec.session.filter(|id| !id.is_empty())?, value })
    }
}
