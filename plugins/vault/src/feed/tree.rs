//! Listings, and the walk that reads every KV secret under a prefix.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use liveconf_core::FaultCode;
use liveconf_core::json::for_each_member;

use super::held::body;
use crate::Context;
use crate::api::{Call, Failure, Reason};
use crate::board::Entry;
use crate::clock::Moment;
use crate::mounts::{Engine, MountId, folder};
use crate::query::{Query, Verb, is_plain};
use crate::token::Token;

const MAX_DEPTH: usize = 64;

impl Context {
    /// The names in a folder, sorted. Those of folders end in a slash.
    pub(super) async fn keys(
        &self,
        query: &Query,
        token: &Token,
        since: Moment,
    ) -> Result<Vec<String>, Failure> {
        let answer = match self.ask(query, token, since).await {
            Err(failure) if failure.reason == Reason::Missing => return Ok(Vec::new()),
            outcome => outcome?.0,
        };
        let keys = answer.field("data").map(|_| answer.field("data.keys").unwrap_or("[]"));
        let keys = keys.and_then(|keys| serde_json::from_str::<Vec<String>>(keys).ok());
        let mut keys =
            keys.ok_or_else(|| Failure::new(Reason::Garbled, "the reply is not a listing"))?;
        keys.sort();
        Ok(keys)
    }

    /// Every secret whose name starts with `prefix`, and the first part that was forbidden or whose
    /// mount is out of sight. Those keep their `old` values.
    pub(super) async fn walk(
        &self,
        prefix: &str,
        token: &Token,
        old: &[Entry],
    ) -> Result<(Vec<Entry>, Option<Failure>), Failure> {
        let since = Moment::now();
        let old: &BTreeMap<_, _> = &old.iter().map(|entry| (&*entry.name, entry)).collect();
        let mut level = self.roots(prefix, token, since).await?;
        // The list of mounts leaves out, in silence, those to which the token has lost its rights.
        let is_hidden = |it: &&Entry| !level.iter().any(|(root, _)| it.name.starts_with(root));
        let mut entries: Vec<_> = old.values().copied().filter(is_hidden).cloned().collect();
        let mut trouble = entries.first().map(|it| {
            Failure::new(
                Reason::NoMount,
                format!("the token no longer sees the mount of {}", it.name),
            )
        });
        for depth in 0..=MAX_DEPTH {
            let visits = stream::iter(std::mem::take(&mut level)).map(|(name, root)| async move {
                let body = old.get(&*name).map(|it| &it.body);
                let outcome = self.visit(&name, root, token, since, body).await;
                (name, root, outcome)
            });
            let mut visits = visits.buffered(self.settings.max_connections);
            while let Some((name, root, outcome)) = visits.next().await {
                match outcome {
                    Ok(Found::Secret(body)) => {
                        entries.push(Entry { name, body, expires: None, owner: None })
                    }
                    Ok(Found::Folder(keys)) => {
                        let inside = keys.into_iter().map(|key| format!("{name}{key}"));
                        let wanted = |it: &String| {
                            it.starts_with(prefix) && is_plain(it.strip_suffix('/').unwrap_or(it))
                        };
                        level.extend(inside.filter(wanted).map(|name| (name, root)));
                    }
                    // A deleted secret stays in listings.
                    Err(failure) if matches!(failure.reason, Reason::Missing | Reason::Removed) => {
                    }
                    Err(failure) if failure.code() == FaultCode::Denied && depth > 0 => {
                        let is_within = |it: &&Entry| {
                            it.name == name || name.ends_with('/') && it.name.starts_with(&name)
                        };
                        let from_here = old.range(&*name..).map(|(_, it)| *it);
                        entries.extend(from_here.take_while(is_within).cloned());
                        trouble = trouble.or(Some(failure.while_trying(&format!("read {name}"))));
                    }
                    Err(failure) => return Err(failure.while_trying(&format!("read {name}"))),
                }
            }
        }
        if !level.is_empty() {
            return Err(Failure::new(
                Reason::Refused,
                format!("folders nest more than {MAX_DEPTH} deep"),
            ));
        }
        Ok((entries, trouble))
    }

    async fn visit(
        &self,
        name: &str,
        root: Root,
        token: &Token,
        since: Moment,
        old: Option<&Arc<str>>,
    ) -> Result<Found, Failure> {
        // The section is spelled out, or a folder named `data` would be taken for it.
        let spelled = |section: &str| match root {
            Some(length) => format!("{}{section}/{}", &name[..length], &name[length..]),
            None => name.to_owned(),
        };
        if name.ends_with('/') {
            let query = Query::new(Verb::List, spelled("metadata").trim_end_matches('/'));
            return self.keys(&query, token, since).await.map(Found::Folder);
        }
        let (answer, _) = self.ask(&Query::new(Verb::Read, spelled("data")), token, since).await?;
        body(&answer, Verb::Read, old).map(Found::Secret)
    }

    /// The folders to start from. Only KV mounts are walked: elsewhere a read may issue something.
    async fn roots(
        &self,
        prefix: &str,
        token: &Token,
        since: Moment,
    ) -> Result<Vec<(String, Root)>, Failure> {
        let mut roots = Vec::new();
        let start = folder(prefix);
        if !start.is_empty() {
            let mount = self.mount(start, token, since).await?;
            match mount.engine {
                Engine::Kv1 => return Ok(vec![(start.into(), None)]),
                Engine::Kv2 => return Ok(vec![(start.into(), Some(mount.length))]),
                Engine::Other | Engine::Unknown => {}
            }
        }
        let answer = self.call(&Call::get("sys/internal/ui/mounts"), token).await?;
        for_each_member(answer.field("data.secret").unwrap_or_default(), |path, details| {
            let engine = Engine::of(details);
            if engine != Engine::Other && path.starts_with(prefix) && path.ends_with('/') {
                let mount = self.mounts.learn(&path, engine, MountId::of(details));
                roots.push((path.into(), (engine == Engine::Kv2).then_some(mount.length)));
            }
        });
        if roots.is_empty() {
            return Err(Failure::new(Reason::NoMount, "the token sees no KV mount at this path"));
        }
        Ok(roots)
    }
}

/// The length of the mount's path, if it is KV version 2.
type Root = Option<usize>;

enum Found {
    Folder(Vec<String>),
    Secret(Arc<str>),
}
