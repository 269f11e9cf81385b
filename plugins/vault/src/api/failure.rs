//! Why a request gave nothing, in words that hold no secret.

use std::time::Duration;

use liveconf_core::FaultCode;
use liveconf_core::json::{as_text, at_path};
use liveconf_plugin_support::http::Reply;
use serde::Deserialize;

/// How much of Vault's message is quoted, in characters.
const MAX_QUOTE: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Missing,
    /// A KV version that was deleted or destroyed.
    Removed,
    NoMount,
    /// A KV version 2 mount was asked as if it were version 1.
    Versioned,
    Forbidden,
    DeadToken,
    /// Vault understood, and will not do it.
    Refused,
    Down,
    /// Vault did it, but its reply is of no use.
    Garbled,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub reason: Reason,
    pub cause: String,
    pub retry_after: Option<Duration>,
}

#[derive(Default, Deserialize)]
struct Complaint {
    errors: Option<Vec<String>>,
    warnings: Option<Vec<String>>,
}

impl Failure {
    pub fn new(reason: Reason, cause: impl Into<String>) -> Self {
        Self { reason, cause: cause.into(), retry_after: None }
    }

    /// From a reply that is no success. Vault may echo what was `sent`, which is left out.
    pub fn of(reply: &Reply, sent: &[&str]) -> Self {
        let text = std::str::from_utf8(&reply.body).unwrap_or_default();
        let Complaint { errors, warnings } = serde_json::from_str(text).unwrap_or_default();
        let said = errors.as_deref().unwrap_or_default().join("; ");
        let warned = warnings.unwrap_or_default().join("; ");
        let metadata = |field: &str| at_path(text, &format!("data.metadata.{field}"));
        let status = reply.status.to_string();
        let (reason, lead) = match reply.status.as_u16() {
            404 if metadata("destroyed") == Some("true") => {
                (Reason::Removed, "this version of the secret was destroyed")
            }
            404 if metadata("deletion_time").and_then(as_text).is_some_and(|it| !it.is_empty()) => {
                (Reason::Removed, "this version of the secret was deleted, and can be undeleted")
            }
            404 if warned.contains("versioned K/V") => {
                (Reason::Versioned, "the path does not fit a KV version 2 mount")
            }
            404 if !said.is_empty() => (Reason::NoMount, "nothing is mounted at this path"),
            404 if errors.is_some() || !warned.is_empty() => {
                (Reason::Missing, "no secret exists at this path")
            }
            // Only Vault's own 404 says that something is absent; this one is a proxy's.
            404 => (Reason::Down, "the reply is a 404 that is not Vault's"),
            403 if said.contains("invalid token") => {
                (Reason::DeadToken, "the token is expired, revoked or unknown")
            }
            401 | 403 => (Reason::Forbidden, "access is forbidden"),
            400 if said == "no data provided" => (Reason::Versioned, &*status),
            // A KV mount that is changing its version.
            400 if said.contains("pgrad") => (Reason::Down, &*status),
            // A node that serves nothing until it is promoted.
            400 if said.contains("DR secondary") => (Reason::Down, &*status),
            // Only `sys/health` gives 472 to 474, but a gateway may pass them on.
            408 | 412 | 429 | 472..=474 => (Reason::Down, &*status),
            400..500 => (Reason::Refused, &*status),
            _ => (Reason::Down, &*status),
        };
        let cause = match quote(&said, sent).as_str() {
            "" => lead.into(),
            _ if reason == Reason::DeadToken => lead.into(),
            quote => format!("{lead}: {quote}"),
        };
        Self { reason, cause, retry_after: reply.retry_after() }
    }

    pub fn code(&self) -> FaultCode {
        match self.reason {
            Reason::Missing | Reason::Removed | Reason::NoMount => FaultCode::Absent,
            Reason::Forbidden | Reason::DeadToken => FaultCode::Denied,
            Reason::Refused | Reason::Versioned => FaultCode::Invalid,
            Reason::Down | Reason::Garbled => FaultCode::Unavailable,
        }
    }

    #[must_use]
    pub fn while_trying(self, to: &str) -> Self {
        Self { cause: format!("cannot {to}: {}", self.cause), ..self }
    }
}

/// The message on one line. It goes word by word, as Vault splits, escapes and recases its echoes.
fn quote(message: &str, sent: &[&str]) -> String {
    let is_gap = |c: char| !c.is_alphanumeric();
    let sent = sent.join(" ").to_lowercase();
    let hidden: Vec<_> = sent.split(is_gap).filter(|word| !word.is_empty()).collect();
    let is_hidden = |word: &str| {
        let word = word.to_lowercase();
        let within = |part: &str, whole: &str| part.len() >= 4 && whole.contains(part);
        hidden.iter().any(|it| *it == word || within(it, &word) || within(&word, it))
    };
    let words = message.split_whitespace().filter(|word| *word != "*");
    let mut words: Vec<_> = words
        .take(MAX_QUOTE)
        .map(|word| {
            if word.split(is_gap).any(is_hidden) || is_echo(word, &sent) {
                "[redacted]"
            } else {
                word
            }
        })
        .collect();
    words.dedup_by(|a, b| a == b && *a == "[redacted]");
    let line = words.join(" ");
    let line = line.strip_prefix("1 error occurred: ").unwrap_or(&line);
    line.chars().filter(|c| !c.is_control()).take(MAX_QUOTE).collect()
}

/// Whether a word holds a value that has no letter or digit to tell it by.
fn is_echo(word: &str, sent: &str) -> bool {
    sent.split_whitespace().any(|it| !it.contains(char::is_alphanumeric) && word.contains(it))
}
