//! The `consul://` backend: keys, services and Connect from a Consul agent.
//!
//! A selector is `resolve`d to `query`s. One `mirror` task keeps every query current within a
//! budget of connections. It reads through the `api`, and `items` turns replies into changes.

mod actions;
mod api;
mod items;
mod mirror;
mod query;
mod resolve;
mod settings;

use std::sync::Arc;

use liveconf_core::SubscriptionId;
use liveconf_core::backend::{Backend, BoxError, Config, Host, Subscription};
use liveconf_plugin_support::Tasks;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::actions::Action;
use crate::api::Api;
use crate::mirror::{Command, Mirror};
use crate::settings::Settings;

liveconf_core::export_backend!(consul, Consul::open);

struct Consul {
    api: Arc<Api>,
    commands: UnboundedSender<Command>,
    tasks: Tasks,
}

impl Consul {
    fn open(config: Config, host: Host) -> Result<Self, BoxError> {
        let settings = Settings::new(&config, |name| std::env::var(name).ok())?;
        let api = Arc::new(Api::new(host, settings)?);
        let tasks = Tasks::start(host, "liveconf-consul")?;
        let (commands, inbox) = unbounded_channel();
        tasks.spawn(SubscriptionId::EVERY, Mirror::new(host, api.clone()).run(inbox));
        Ok(Self { api, commands, tasks })
    }

    fn tell(&self, command: Command) {
        // The mirror ends only by a panic, which is a fault of the whole source already.
        let _ = self.commands.send(command);
    }
}

impl Backend for Consul {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        self.tell(Command::Subscribe(subscriptions));
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        self.tell(Command::Unsubscribe(id));
    }

    fn call(&self, action: &str, input: &[u8]) -> Result<Vec<u8>, BoxError> {
        let (action, api) = (Action::parse(action, input)?, self.api.clone());
        let output = self.tasks.wait_for(async move { action.run(&api).await })??;
        Ok(output.to_string().into_bytes())
    }
}
