//! What a read or a write gave, and how long it lasts.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use liveconf_core::json::at_path;
use liveconf_plugin_support::http::HeaderValue;
use serde_json::json;

use crate::api::{Answer, Failure, Reason};
use crate::clock::Moment;
use crate::mounts::Engine;
use crate::query::{Query, Verb};
use crate::schedule::{self, Term};
use crate::settings::Settings;
use crate::token::{self, Token};

const SECOND: Duration = Duration::from_secs(1);

/// The fields that make one secret differ from another.
const SUBSTANCE: [&str; 4] = ["data", "lease_id", "auth", "wrap_info"];

pub enum Renewal {
    Lease(String),
    /// What a login gave renews itself.
    Token(HeaderValue),
}

pub struct Held {
    pub body: Arc<str>,
    /// When it stops being valid.
    pub end: Option<Moment>,
    /// When to renew or replace it.
    pub due: Option<Moment>,
    pub renewal: Option<(Renewal, Term)>,
    /// The token whose end takes it along.
    pub owner: Option<Arc<Token>>,
    /// Whether Vault made it for this request, and so would make another for the next.
    pub is_issued: bool,
}

impl Held {
    pub fn new(
        answer: &Answer,
        &Query { verb, ref path, .. }: &Query,
        engine: Engine,
        token: &Arc<Token>,
        old: Option<&Self>,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let body = body(answer, verb, old.map(|old| &old.body))?;
        let (lease, login) = (answer.text("lease_id"), answer.text("auth.client_token"));
        let is_owned = lease.is_some() || login.is_some() && !answer.is_true("auth.orphan");
        let stated =
            answer.time(if login.is_some() { "auth.lease_duration" } else { "lease_duration" });
        let is_kv = matches!(engine, Engine::Kv1 | Engine::Kv2);
        // The fields of a KV secret are the user's, and mean nothing whatever their names.
        let own_life = if is_kv { None } else { life_in_data(answer) };
        if own_life == Some(Duration::ZERO) {
            return Err(Failure::new(Reason::Down, "the certificate has already expired"));
        }
        let leased = stated.filter(|_| lease.is_some() || login.is_some());
        let life = [leased, own_life, answer.time("wrap_info.ttl")].into_iter().flatten().min();

        let renewal = match (&login, &lease) {
            (Some(login), _) if answer.is_true("auth.renewable") => {
                token::header(login).ok().map(Renewal::Token)
            }
            (None, Some(lease)) if answer.is_true("renewable") && own_life.is_none() => {
                Some(Renewal::Lease(lease.clone()))
            }
            _ => None,
        };
        let renewal = renewal.zip(leased.map(|granted| Term::new(answer.asked, granted)));
        let luck = fastrand::f64();
        let after = |life| answer.asked + schedule::rest(life, settings.threshold, luck);
        let mut end = life.map(|life| answer.asked + life);
        let is_rotated = ["data.rotation_period", "data.rotation_schedule"]
            .iter()
            .any(|it| answer.field(it).is_some());
        let due = match (&renewal, life) {
            (Some((_, term)), _) => Some(term.due(luck)),
            (None, Some(life)) => Some(after(life)),
            // The new password exists only once the old one's time is up.
            _ if !is_kv && is_rotated && answer.field("data.ttl").is_some() => {
                end = answer.time("data.ttl").map(|ttl| answer.asked + ttl);
                let rotated = end.unwrap_or(answer.asked + SECOND) + SECOND;
                // An operator may rotate it sooner, and a read issues nothing.
                Some(rotated.min(after(settings.default_lease)))
            }
            _ if is_blank(answer) => None,
            // Version 1 suggests 32 days, which would hide every change.
            _ if is_kv || engine == Engine::Unknown && verb == Verb::Read => {
                Some(after(stated.unwrap_or(Duration::MAX).min(settings.default_lease)))
            }
            _ => Some(after(stated.unwrap_or(settings.default_lease))),
        };
        let is_issued = lease.is_some()
            || login.is_some()
            || life.is_some()
            || !is_kv && is_minted(answer, path);
        Ok(Self { body, end, due, renewal, owner: is_owned.then(|| token.clone()), is_issued })
    }

    pub fn can_renew(&self, token: &Arc<Token>) -> bool {
        self.owner.as_ref().is_none_or(|owner| Arc::ptr_eq(owner, token))
            && self
                .renewal
                .as_ref()
                .is_some_and(|(_, term)| !term.is_last() && term.end() > Moment::now())
    }

    /// Notes a renewal, and says whether it leaves any time to rest.
    pub fn extend(&mut self, asked: Moment, granted: Option<Duration>) -> bool {
        let Some((_, term)) = &mut self.renewal else { return false };
        *term = term.renewed(asked, granted.unwrap_or_default());
        (self.end, self.due) = (Some(term.end()), Some(term.due(fastrand::f64())));
        !term.is_last() || self.due > Some(Moment::now())
    }

    pub fn left(&self) -> Option<Duration> {
        let owners = self.owner.as_ref().and_then(|owner| owner.end());
        [self.end, owners].into_iter().flatten().min().map(Moment::left)
    }
}

fn is_blank(answer: &Answer) -> bool {
    !has_substance(&answer.json)
}

fn has_substance(reply: &str) -> bool {
    ["data", "auth", "wrap_info"].iter().any(|it| at_path(reply, it).is_some_and(|it| it != "null"))
}

/// Reads that issue with no lease: a password from a policy, an identity token, an OAuth token.
fn is_minted(answer: &Answer, path: &str) -> bool {
    let has = |field| answer.field(field).is_some();
    path.starts_with("sys/policies/password/") && path.ends_with("/generate")
        || has("data.token") && (has("data.ttl") || has("data.token_ttl"))
}

/// The life of a certificate or of an AppRole's secret ID, which need have no lease.
fn life_in_data(answer: &Answer) -> Option<Duration> {
    if answer.field("data.certificate").is_some() {
        let end = SystemTime::UNIX_EPOCH + answer.time("data.expiration")?;
        return Some(end.duration_since(answer.asked.on_the_wall()).unwrap_or_default());
    }
    answer.field("data.secret_id").and(answer.time("data.secret_id_ttl"))
}

/// A resource's body. It is the `old` one if the secret is the same.
pub fn body(answer: &Answer, verb: Verb, old: Option<&Arc<str>>) -> Result<Arc<str>, Failure> {
    if verb != Verb::Write && is_blank(answer) {
        return Err(Failure::new(Reason::Garbled, "the reply holds no secret"));
    }
    // Vault's own blank reply is a 204 or has an id, and even that cannot stand in for a credential.
    let is_vaults = answer.json == "{}" || answer.field("request_id").is_some();
    let had_substance = || old.and_then(|old| at_path(old, "spec")).is_some_and(has_substance);
    if is_blank(answer) && (!is_vaults || had_substance()) {
        return Err(Failure::new(Reason::Down, "the reply to the write holds nothing"));
    }
    let is_same = |old: &&Arc<str>| {
        let spec = at_path(old, "spec").unwrap_or_default();
        SUBSTANCE.iter().all(|field| at_path(spec, field) == at_path(&answer.json, field))
    };
    if let Some(old) = old.filter(is_same) {
        return Ok(old.clone());
    }
    // The store respells numbers, so `data` goes as text too.
    let reply = answer.json.trim();
    Ok(match answer.field("data") {
        Some(data) => {
            format!(r#"{{"spec":{},"data_json":{}}}}}"#, &reply[..reply.len() - 1], json!(data))
        }
        None => format!(r#"{{"spec":{reply}}}"#),
    }
    .into())
}
