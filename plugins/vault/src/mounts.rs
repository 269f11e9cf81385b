//! Finds the mount of a path, once for each mount, and asks it in the form that it takes.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use liveconf_core::FaultCode;
use liveconf_core::json::{as_text, at_path};
use parking_lot::Mutex;
use serde_json::json;

use crate::Context;
use crate::api::{Answer, Call, Failure, Reason};
use crate::clock::Moment;
use crate::query::{Query, Verb};
use crate::token::Token;

/// How many parts a mount's path may have, when it has to be guessed.
const DEEPEST_GUESS: usize = 4;

/// Their replies are the data alone, as those of `.well-known` paths are.
const BARE: [&str; 5] = ["sys/health", "sys/init", "sys/leader", "sys/seal-status", "sys/unseal"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Kv1,
    Kv2,
    Other,
    /// Vault will not say.
    Unknown,
}

impl Engine {
    /// From a mount's details.
    pub fn of(details: &str) -> Self {
        let text = |path| at_path(details, path).and_then(as_text).unwrap_or_default();
        match (&*text("type"), &*text("options.version")) {
            ("kv" | "generic", "2") => Self::Kv2,
            ("kv" | "generic", _) => Self::Kv1,
            _ => Self::Other,
        }
    }
}

/// Tells a KV mount from a later one at the same path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MountId(u64);

impl MountId {
    /// From a mount's details.
    pub fn of(details: &str) -> Option<Self> {
        let accessor =
            at_path(details, "accessor").filter(|_| Engine::of(details) != Engine::Other)?;
        Some(Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(accessor)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mount {
    pub engine: Engine,
    /// The length of its path, with the final slash.
    pub length: usize,
    id: Option<MountId>,
}

impl Mount {
    /// The route, and whether the body goes inside a member named `data`.
    fn form(self, verb: Verb, path: &str) -> (String, bool) {
        let route = self.route(verb, path);
        let is_data = route.get(self.length..).is_some_and(|rest| rest.starts_with("data/"));
        (route, verb == Verb::Write && self.engine == Engine::Kv2 && is_data)
    }

    /// Where Vault serves a path, which ends in a slash if it is listed.
    fn route(self, verb: Verb, path: &str) -> String {
        let (mount, rest) = path.split_at(self.length.min(path.len()));
        let (section, explicit): (_, &[_]) = match verb {
            Verb::List => ("metadata/", &["metadata/"]),
            _ => ("data/", &["data/", "metadata/", "subkeys/"]),
        };
        if self.engine != Engine::Kv2
            || rest.is_empty() && verb != Verb::List
            || explicit.iter().any(|it| rest.starts_with(it))
        {
            return path.into();
        }
        format!("{mount}{section}{rest}")
    }
}

#[derive(Default)]
pub struct Mounts {
    /// By path, with when each was found. An unknown one stands for a single folder.
    known: Mutex<HashMap<String, (Mount, Moment)>>,
    /// Held while asking, since one answer may serve all who wait.
    asking: tokio::sync::Mutex<Option<(Moment, Failure)>>,
}

impl Mounts {
    pub fn learn(&self, path: &str, engine: Engine, id: Option<MountId>) -> Mount {
        let mut known = self.known.lock();
        if engine != Engine::Unknown {
            // Mounts never overlap, so these are gone.
            known.retain(|other, _| !other.starts_with(path) && !path.starts_with(other.as_str()));
        }
        let mount = Mount { engine, length: path.len(), id };
        known.insert(path.into(), (mount, Moment::now()));
        mount
    }

    pub fn id_of(&self, path: &str) -> Option<MountId> {
        self.recall(path, Moment::default())?.id
    }

    fn recall(&self, path: &str, since: Moment) -> Option<Mount> {
        let known = self.known.lock();
        let whole = format!("{path}/");
        whole.match_indices('/').find_map(|(at, _)| {
            let &(mount, found) = known.get(&whole[..=at])?;
            let applies = mount.engine != Engine::Unknown || at + 1 == folder(path).len();
            (applies && found >= since).then_some(mount)
        })
    }
}

/// A path up to its last slash.
pub fn folder(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |at| at + 1)]
}

impl Context {
    /// Makes a read, a write or a listing, as the user wrote it. It was wanted from `since`.
    pub async fn ask(
        &self,
        query: &Query,
        token: &Token,
        since: Moment,
    ) -> Result<(Answer, Engine), Failure> {
        let path = &[&*query.path, if query.verb == Verb::List { "/" } else { "" }].concat();
        // A write to a mount that has changed could succeed, at the wrong place.
        let trusted_since = if query.verb == Verb::Write { since } else { Moment::default() };
        let mount = self.mount(path, token, trusted_since).await?;
        let failure = match self.ask_at(query, path, mount, token).await {
            Err(failure) if may_be_misrouted(&failure) => failure,
            outcome => return outcome,
        };
        let mut other = self.mount(path, token, since).await?;
        if other.engine == Engine::Unknown && failure.reason != Reason::Missing {
            other = self.guess(query.verb, path, token).await?.unwrap_or(other);
        }
        if other.form(query.verb, path) == mount.form(query.verb, path) {
            return Err(failure);
        }
        self.ask_at(query, path, other, token).await
    }

    async fn ask_at(
        &self,
        query: &Query,
        path: &str,
        mount: Mount,
        token: &Token,
    ) -> Result<(Answer, Engine), Failure> {
        let (route, is_wrapped) = mount.form(query.verb, path);
        let body = || if is_wrapped { json!({ "data": query.data }) } else { json!(query.data) };
        let call = Call {
            arguments: &query.arguments,
            body: (query.verb == Verb::Write).then(body),
            wrap_ttl: self.settings.wrap_ttl.as_ref().filter(|_| query.verb != Verb::List),
            ..Call::look(query.verb, &route)
        };
        let mut answer = self.call(&call, token).await?;
        let is_bare = BARE.contains(&path) || path.contains("/.well-known/");
        if is_bare && answer.json != "{}" && answer.field("request_id").is_none() {
            answer.json = format!(r#"{{"data":{}}}"#, answer.json);
        }
        Ok((answer, mount.engine))
    }

    /// The mount of a path, as found no earlier than `since`.
    pub async fn mount(&self, path: &str, token: &Token, since: Moment) -> Result<Mount, Failure> {
        if let Some(mount) = self.mounts.recall(path, since) {
            return Ok(mount);
        }
        let queued = Moment::now();
        let mut last_failure = self.mounts.asking.lock().await;
        if let Some(mount) = self.mounts.recall(path, since) {
            return Ok(mount);
        }
        if let Some((_, failure)) = last_failure.as_ref().filter(|(at, _)| *at > queued) {
            return Err(failure.clone());
        }
        let found =
            match self.call(&Call::get(&format!("sys/internal/ui/mounts/{path}")), token).await {
                Ok(answer) => answer.text("data.path").and_then(|mount| {
                    let (mount, details) = (own_part(&mount, path)?, answer.field("data")?);
                    Some(self.mounts.learn(mount, Engine::of(details), MountId::of(details)))
                }),
                Err(failure) if failure.reason == Reason::Down => {
                    *last_failure = Some((Moment::now(), failure.clone()));
                    return Err(failure);
                }
                Err(failure) if failure.reason == Reason::DeadToken => return Err(failure),
                Err(_) => None,
            };
        Ok(found.unwrap_or_else(|| {
            // What was known may have been unmounted.
            let mut known = self.mounts.known.lock();
            known.retain(|at, (mount, _)| {
                mount.engine == Engine::Unknown || !path.starts_with(at.as_str())
            });
            drop(known);
            self.mounts.learn(folder(path), Engine::Unknown, None)
        }))
    }

    /// Looks for a version 2 mount at each depth, with requests that change nothing.
    async fn guess(&self, verb: Verb, path: &str, token: &Token) -> Result<Option<Mount>, Failure> {
        let mut likely = None;
        for (at, _) in path.match_indices('/').take(DEEPEST_GUESS) {
            let mount = Mount { engine: Engine::Kv2, length: at + 1, id: None };
            let is_proved = match self
                .call(&Call::look(verb, &mount.route(verb, path)), token)
                .await
            {
                Ok(answer) => verb == Verb::List || answer.field("data.metadata.version").is_some(),
                Err(failure) if failure.reason == Reason::Down => return Err(failure),
                Err(failure) if failure.reason == Reason::Missing => {
                    likely = likely.or(Some(mount));
                    false
                }
                Err(failure) => failure.reason == Reason::Removed,
            };
            if is_proved {
                return Ok(Some(self.mounts.learn(&path[..=at], Engine::Kv2, None)));
            }
        }
        Ok(likely)
    }
}

fn may_be_misrouted(failure: &Failure) -> bool {
    matches!(failure.reason, Reason::Forbidden | Reason::Versioned)
        || failure.code() == FaultCode::Absent && failure.reason != Reason::Removed
}

/// A mount's path without the namespaces that may lead it.
fn own_part<'a>(mount: &'a str, path: &str) -> Option<&'a str> {
    let starts = [0].into_iter().chain(mount.match_indices('/').map(|(at, _)| at + 1));
    let whole = format!("{path}/");
    starts.map(|at| &mount[at..]).find(|part| part.ends_with('/') && whole.starts_with(part))
}
