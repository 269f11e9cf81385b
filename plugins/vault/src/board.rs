//! Where feeds post their state, and from where it goes to their subscribers in batches.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use liveconf_core::backend::Batch;
use liveconf_core::{Fault, FaultCode, Item, SubscriptionId};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use crate::Context;
use crate::clock::Moment;
use crate::query::{Query, Verb, Wanted};
use crate::token::Token;

/// While more replies are on their way, a batch waits this long for them.
const GATHER_FOR: Duration = Duration::from_millis(100);
const GATHER_STEP: Duration = Duration::from_millis(2);

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub body: Arc<str>,
    pub expires: Option<SystemTime>,
    /// The token whose end takes it along.
    pub owner: Option<Arc<Token>>,
}

#[derive(Clone, Default)]
enum Content {
    #[default]
    Unknown,
    Absent,
    Present(Arc<[Entry]>),
}

#[derive(Clone, Default)]
struct State {
    content: Content,
    fault: Option<(FaultCode, String)>,
    /// Each with whether it is optional.
    subscribers: Vec<(SubscriptionId, bool)>,
}

/// One query's place on the board.
pub struct Post {
    pub query: Arc<Query>,
    /// The first subscription, under whose id the feed runs.
    founder: SubscriptionId,
    state: Mutex<State>,
    /// Rings when a subscriber that cannot do without joins a query that is absent.
    pub needed: Notify,
}

impl Post {
    pub fn is_optional(&self) -> bool {
        self.state.lock().subscribers.iter().all(|(_, optional)| *optional)
    }
}

#[derive(Default)]
pub struct Board {
    posts: Mutex<Posts>,
    changed: Notify,
}

#[derive(Default)]
struct Posts {
    by_query: HashMap<Arc<Query>, Arc<Post>>,
    by_subscriber: HashMap<SubscriptionId, Arc<Post>>,
    unsent: HashSet<Arc<Query>>,
}

impl Board {
    /// Gives the post if it is new, and so needs a feed.
    pub fn join(
        &self,
        id: SubscriptionId,
        Wanted { query, optional }: Wanted,
    ) -> Option<Arc<Post>> {
        let posts = &mut *self.posts.lock();
        let post = posts.by_query.entry(Arc::new(query)).or_insert_with_key(|query| {
            Arc::new(Post {
                query: query.clone(),
                founder: id,
                state: Mutex::default(),
                needed: Notify::new(),
            })
        });
        posts.by_subscriber.insert(id, post.clone());
        let mut state = post.state.lock();
        state.subscribers.push((id, optional));
        if post.founder == id {
            return Some(post.clone());
        }
        if !optional && matches!(state.content, Content::Absent) {
            post.needed.notify_one();
        }
        posts.unsent.insert(post.query.clone());
        self.changed.notify_one();
        None
    }

    /// Gives the id of a feed that nobody needs any more.
    pub fn leave(&self, id: SubscriptionId) -> Option<SubscriptionId> {
        let mut posts = self.posts.lock();
        let post = posts.by_subscriber.remove(&id)?;
        let subscribers = &mut post.state.lock().subscribers;
        subscribers.retain(|(other, _)| *other != id);
        subscribers.is_empty().then(|| posts.by_query.remove(&post.query))?;
        Some(post.founder)
    }

    /// Posts the whole set, and what is wrong with a part of it.
    pub fn show(&self, post: &Post, entries: Vec<Entry>, fault: Option<(FaultCode, String)>) {
        let mut state = post.state.lock();
        (state.content, state.fault) = (Content::Present(entries.into()), fault);
        drop(state);
        self.mark(post);
    }

    /// Posts a fault. Subscribers keep what they have.
    pub fn fail(&self, post: &Post, code: FaultCode, cause: String) {
        let mut state = post.state.lock();
        let fault = Some((code, cause));
        if state.fault == fault {
            return;
        }
        if code == FaultCode::Absent {
            state.content = Content::Absent;
        }
        state.fault = fault;
        drop(state);
        self.mark(post);
    }

    /// Has the expiries sent again that depend on a token's end.
    pub fn note_token_end(&self) {
        let Posts { by_query, unsent, .. } = &mut *self.posts.lock();
        let is_owned = |post: &&Arc<Post>| match &post.state.lock().content {
            Content::Present(entries) => entries.iter().any(|it| it.owner.is_some()),
            _ => false,
        };
        unsent.extend(by_query.values().filter(is_owned).map(|post| post.query.clone()));
        self.changed.notify_one();
    }

    fn mark(&self, post: &Post) {
        self.posts.lock().unsent.insert(post.query.clone());
        self.changed.notify_one();
    }

    /// Tells the store of each change. A wave of replies makes few revisions, and so few renders.
    pub async fn run(&self, context: &Context) {
        loop {
            self.changed.notified().await;
            let deadline = Instant::now() + GATHER_FOR;
            tokio::task::yield_now().await;
            while context.api.is_busy() && Instant::now() < deadline {
                sleep(GATHER_STEP).await;
            }
            self.send(context);
        }
    }

    /// Tells the store of the changes so far.
    pub fn send(&self, context: &Context) {
        let unsent: Vec<_> = {
            let Posts { by_query, unsent, .. } = &mut *self.posts.lock();
            unsent.drain().filter_map(|query| by_query.get(&query).cloned()).collect()
        };
        if unsent.is_empty() {
            return;
        }
        let (batch, origin) = (context.host.batch(), context.settings.endpoint.to_string());
        for post in unsent {
            let state = post.state.lock().clone();
            write(&batch, &post.query, &state, &origin);
        }
        batch.commit();
    }
}

fn write(batch: &Batch, query: &Query, state: &State, origin: &str) {
    let place = if query.path.is_empty() { origin } else { &query.path };
    let (kind, sensitive) = (query.kind(), query.verb != Verb::List);
    for &(id, optional) in &state.subscribers {
        let entries = match &state.content {
            Content::Present(entries) => Some(&entries[..]),
            Content::Absent if optional => Some(&[][..]),
            Content::Absent | Content::Unknown => None,
        };
        if let Some(entries) = entries {
            batch.replace(id);
            for Entry { name, body, expires, owner } in entries {
                let owners = owner.as_ref().and_then(|owner| owner.end()).map(Moment::on_the_wall);
                batch.put(
                    id,
                    &Item {
                        kind,
                        name,
                        body,
                        origin,
                        expires: [*expires, owners].into_iter().flatten().min(),
                        sensitive,
                        ..Item::default()
                    },
                );
            }
            batch.synced(id);
        }
        match &state.fault {
            Some((code, cause)) if !(optional && *code == FaultCode::Absent) => {
                batch.raise(id, &Fault::new(*code, place, cause));
            }
            _ => batch.clear(id, place),
        }
    }
}
