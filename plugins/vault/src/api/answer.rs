//! Vault's reply to a request that succeeded.

use std::time::Duration;

use liveconf_core::json::{as_text, at_path};
use serde::de::IgnoredAny;

use super::{Failure, Reason};
use crate::clock::Moment;
use crate::schedule::seconds;

pub struct Answer {
    /// A JSON object.
    pub json: String,
    /// Lives count from here.
    pub asked: Moment,
}

impl Answer {
    pub fn new(body: Vec<u8>, asked: Moment) -> Result<Self, Failure> {
        let is_object = |json: &String| {
            json.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(json).is_ok()
        };
        match String::from_utf8(body).ok().filter(is_object) {
            Some(json) => Ok(Self { json, asked }),
            None => Err(Failure::new(Reason::Garbled, "the reply is not a JSON object")),
        }
    }

    /// Refuses a reply that lacks a field which Vault always gives.
    pub fn with(self, path: &str) -> Result<Self, Failure> {
        match self.field(path) {
            Some(_) => Ok(self),
            None => Err(Failure::new(Reason::Down, format!("the reply has no {path}"))),
        }
    }

    /// The JSON text of a field that is not null.
    pub fn field(&self, path: &str) -> Option<&str> {
        at_path(&self.json, path).filter(|json| *json != "null")
    }

    /// A string that is not empty.
    pub fn text(&self, path: &str) -> Option<String> {
        as_text(self.field(path)?).filter(|text| !text.is_empty()).map(Into::into)
    }

    /// A positive number of seconds.
    pub fn time(&self, path: &str) -> Option<Duration> {
        seconds(self.field(path)?.parse().ok()?)
    }

    pub fn is_true(&self, path: &str) -> bool {
        self.field(path) == Some("true")
    }
}
