//! The `vault://` backend: secrets and certificates that stay valid.
//!
//! A selector becomes a `query`. Each distinct query has a `feed`, a task that fetches through the
//! `api` on a `schedule` and posts to the `board`, which tells the store. One more task keeps the
//! `token` alive.

mod api;
mod board;
mod clock;
mod feed;
mod mounts;
mod query;
mod schedule;
mod settings;
mod signal;
mod token;

use std::sync::Arc;
use std::time::Duration;

use liveconf_core::backend::{Backend, BoxError, Config, Host, Level, Subscription};
use liveconf_core::{Fault, SubscriptionId};
use liveconf_plugin_support::Tasks;
use tokio::sync::{broadcast, mpsc};
use tokio::time::timeout;

use crate::api::Api;
use crate::board::Board;
use crate::clock::Clock;
use crate::mounts::Mounts;
use crate::query::Wanted;
use crate::settings::Settings;
use crate::token::Tokens;

liveconf_core::export_backend!(vault, Vault::open);

/// How long the action `reread` waits for answers. Later ones still go to the store.
const REREAD_PATIENCE: Duration = Duration::from_secs(3);

/// What the tasks share.
struct Context {
    host: Host,
    settings: Settings,
    api: Api,
    clock: Clock,
    tokens: Tokens,
    mounts: Mounts,
    board: Board,
    /// Asks each feed to read again. It drops what it is sent once it has posted the outcome.
    rereads: broadcast::Sender<mpsc::Sender<()>>,
}

struct Vault {
    context: Arc<Context>,
    tasks: Tasks,
}

impl Vault {
    fn open(config: Config, host: Host) -> Result<Self, BoxError> {
        let settings = Settings::new(&config, |name| std::env::var(name).ok())?;
        if settings.srv_lookup {
            let message = "SRV records are not looked up, whatever VAULT_SRV_LOOKUP says";
            host.log(Level::Warn, format_args!("{}: {message}", settings.endpoint));
        }
        let tasks = Tasks::start(host, "liveconf-vault")?;
        let context = Arc::new(Context {
            host,
            api: Api::new(host, &settings)?,
            clock: tasks.wait_for(async { Clock::new() })??,
            tokens: Tokens::default(),
            mounts: Mounts::default(),
            board: Board::default(),
            rereads: broadcast::Sender::new(1),
            settings,
        });
        let shared = context.clone();
        tasks.spawn(SubscriptionId::EVERY, async move {
            tokio::join!(shared.clock.run(), token::keep(&shared), shared.board.run(&shared));
        });
        Ok(Self { context, tasks })
    }
}

impl Backend for Vault {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        let Context { host, settings, board, .. } = &*self.context;
        let mut refusals = None;
        for Subscription { id, selector } in subscriptions {
            match Wanted::resolve(&selector, &settings.prefix) {
                Ok(wanted) => {
                    if !selector.kind.is_empty() && selector.kind != wanted.query.kind() {
                        host.name_kind(id, wanted.query.kind());
                    }
                    if let Some(post) = board.join(id, wanted) {
                        self.tasks.spawn(id, feed::run(self.context.clone(), post));
                    }
                }
                Err((code, cause)) => {
                    let batch = refusals.get_or_insert_with(|| host.batch());
                    batch.raise(id, &Fault::new(code, selector.to_string(), cause));
                }
            }
        }
        if let Some(batch) = refusals {
            batch.commit();
        }
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        if let Some(founder) = self.context.board.leave(id) {
            self.tasks.cancel(founder);
        }
    }

    fn call(&self, action: &str, _: &[u8]) -> Result<Vec<u8>, BoxError> {
        if action != "reread" {
            return Err("the only action of vault:// is reread".into());
        }
        let context = self.context.clone();
        self.tasks.wait_for(async move {
            let (receipt, mut receipts) = mpsc::channel(1);
            drop(context.rereads.send(receipt));
            let _ = timeout(REREAD_PATIENCE, receipts.recv()).await;
            context.board.send(&context);
        })?;
        Ok(b"{}".into())
    }
}
