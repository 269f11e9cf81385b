//! Reading many scattered keys with one request.

use liveconf_plugin_support::http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Answer, Api, Failure};
use crate::items::KeyHead;
use crate::query::Params;

/// The limit of the oldest Consul.
pub const KEYS_PER_TRANSACTION: usize = 64;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Outcome<'a> {
    #[serde(borrow)]
    results: Option<Vec<Found<'a>>>,
    errors: Option<Vec<Objection>>,
}

#[derive(Deserialize)]
struct Found<'a> {
    #[serde(borrow, rename = "KV")]
    entry: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Objection {
    op_index: usize,
}

impl Api {
    /// An answer for each key that was found. A transaction does not tell a missing key from a
    /// denied one, so the rest need reads of their own.
    pub async fn read_keys(
        &self,
        scope: &Params,
        keys: &[&str],
    ) -> Result<Vec<Option<Answer>>, Failure> {
        let mut answers: Vec<_> = keys.iter().map(|_| None).collect();
        let mut asked = keys.to_vec();
        // One missing key fails all, but the failure names those to leave out.
        for _ in 0..2 {
            let operations = asked.iter().map(|key| json!({ "KV": { "Verb": "get", "Key": key } }));
            let mut request = scope.request(Method::PUT, "/v1/txn");
            request.body = operations.collect::<Value>().to_string().into();
            let Some(reply) = self.send_first(&self.reads, scope, request, None).await? else {
                break;
            };
            if !matches!(reply.status, StatusCode::OK | StatusCode::CONFLICT) {
                return Err(Failure::of(&reply));
            }
            let outcome: Outcome =
                serde_json::from_slice(&reply.body).map_err(Failure::malformed)?;
            for Found { entry } in outcome.results.unwrap_or_default() {
                let head = KeyHead::parse(entry.get()).map_err(Failure::malformed)?;
                if let Some(at) = keys.iter().position(|key| *key == head.key) {
                    answers[at] = Some(Answer::of_key(head.modify_index, entry.get()));
                }
            }
            let objections = outcome.errors.unwrap_or_default();
            let objected = |at| objections.iter().any(|it| it.op_index == at);
            asked = (0..asked.len()).filter(|&at| !objected(at)).map(|at| asked[at]).collect();
            if objections.is_empty() || asked.is_empty() {
                break;
            }
        }
        Ok(answers)
    }
}

impl Answer {
    /// What a read of one key would have given.
    pub fn of_key(modify_index: u64, entry: &str) -> Self {
        Self { index: Some(modify_index), body: format!("[{entry}]"), ..Self::default() }
    }
}
