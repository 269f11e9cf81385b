//! The `mcp://` and `xds://` backend: a sink of Istio's Mesh Configuration Protocol.
//!
//! Each subscription has a `target`, the collection to ask for. The `mirror` keeps one feed for
//! each target, and tells the store what changed. A `lane` is a stream that carries some feeds and
//! is reopened for as long as they are wanted. All lanes share one `grpc` connection.

mod decode;
mod grpc;
mod lane;
mod mirror;
mod security;
mod settings;
mod target;

use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use liveconf_core::SubscriptionId;
use liveconf_core::backend::{Backend, BoxError, Config, Host, Subscription};
use liveconf_plugin_support::Tasks;
use parking_lot::Mutex;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::grpc::Link;
use crate::lane::{Lane, Route};
use crate::mirror::Mirror;
use crate::security::Security;
use crate::settings::Settings;

liveconf_core::export_backend!(mcp, Sink::open);

/// What every lane shares.
struct Client {
    settings: Arc<Settings>,
    link: Link,
    mirror: Mutex<Mirror>,
}

/// Work for the backend's thread, which alone touches the mirror.
enum Order {
    Subscribe(Vec<Subscription>),
    Unsubscribe(SubscriptionId),
    Open(Route),
}

struct Sink {
    orders: UnboundedSender<Order>,
    _tasks: Tasks,
}

impl Sink {
    fn open(config: Config, host: Host) -> Result<Self, BoxError> {
        let settings = Arc::new(Settings::new(&config)?);
        let link = Link::new(host, settings.clone(), Security::new(&config, &settings)?);
        let (orders, inbox) = mpsc::unbounded_channel();
        let mirror = Mutex::new(Mirror::new(host, settings.clone(), orders.clone()));
        let tasks = Tasks::start(host, "liveconf-mcp")?;
        tasks.spawn(SubscriptionId::EVERY, run(Arc::new(Client { settings, link, mirror }), inbox));
        Ok(Self { orders, _tasks: tasks })
    }
}

async fn run(client: Arc<Client>, mut inbox: UnboundedReceiver<Order>) {
    let mut lanes = FuturesUnordered::new();
    loop {
        tokio::select! {
            Some(order) = inbox.recv() => match order {
                Order::Subscribe(subscriptions) => client.mirror.lock().subscribe(subscriptions),
                Order::Unsubscribe(id) => client.mirror.lock().unsubscribe(id),
                Order::Open(route) => lanes.push(Lane::run(client.clone(), route)),
            },
            Some(()) = lanes.next() => {}
            else => return,
        }
    }
}

// A send fails only after a panic, which is a fault already.
impl Backend for Sink {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        let _ = self.orders.send(Order::Subscribe(subscriptions));
    }

    fn unsubscribe(&self, id: SubscriptionId) {
        let _ = self.orders.send(Order::Unsubscribe(id));
    }
}
