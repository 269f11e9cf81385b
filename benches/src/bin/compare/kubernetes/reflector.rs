//! The peer: a kube-rs reflector as its documentation sets one up, speaking the protocol.

use std::io::Write;
use std::path::Path;
use std::pin::pin;

use anyhow::Result;
use futures_util::StreamExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher::Event;
use kube::runtime::{WatchStreamExt, reflector, watcher};
use kube::{Api, Client, Config, ResourceExt};
use liveconf_benches::protocol::Line;

use super::population::{GROUP, KIND, PLURAL, VERSION, key};

pub const SUBCOMMAND: &str = "kubernetes-reflector";

pub fn watch(kubeconfig: &Path) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(follow(kubeconfig))
}

async fn follow(kubeconfig: &Path) -> Result<()> {
    let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
    let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    let kind =
        ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(GROUP, VERSION, KIND), PLURAL);
    let api = Api::<DynamicObject>::all_with(Client::try_from(config)?, &kind);

    let writer = Writer::new(kind);
    let store = writer.as_reader();
    let events = watcher(api, watcher::Config::default()).default_backoff();
    let mut events = pin!(reflector(writer, events));
    let key_of =
        |object: &DynamicObject| key(&object.name_any(), &object.namespace().unwrap_or_default());
    let mut out = std::io::stdout().lock();
    while let Some(event) = events.next().await {
        let line = match event {
            Ok(Event::Init | Event::InitApply(_)) => continue,
            Ok(Event::InitDone) => Line::Synced { resources: Some(store.len()) },
            Ok(Event::Apply(object)) => Line::Update { key: key_of(&object) },
            Ok(Event::Delete(object)) => Line::Delete { key: key_of(&object) },
            Err(error) => Line::Error { message: error.to_string() },
        };
        writeln!(out, "{}", serde_json::to_string(&line)?)?;
    }
    Ok(())
}
