//! An API server that says what a test tells it to.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use liveconf_core::StoreBuilder;
use liveconf_testkit::Scratch;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::scene::builder;

pub enum Reply {
    /// 200, with a body that ends.
    Whole(String),
    /// 200, with a body that stays open.
    Open(String),
    /// A status, perhaps followed by header lines.
    Status(&'static str),
}

/// What is asked about ConfigMaps, with how often it was asked before.
#[derive(Clone, Copy)]
pub enum Ask {
    List(usize),
    Watch(usize),
}

type Log = Mutex<Vec<(Instant, Ask, String)>>;

/// It has only the older form of discovery, with one group broken, and no streaming lists.
pub struct Mock {
    files: Scratch,
    log: Arc<Log>,
}

pub fn object(name: &str, version: u32) -> Value {
    let version = version.to_string();
    json!({"metadata": {"name": name, "namespace": "n", "resourceVersion": version},
        "data": {"v": version}})
}

pub fn list(version: u32, items: &[Value]) -> Reply {
    let metadata = json!({"resourceVersion": version.to_string()});
    Reply::Whole(json!({"items": items, "metadata": metadata}).to_string())
}

pub fn event(r#type: &str, object: Value) -> String {
    format!("{}\n", json!({"type": r#type, "object": object}))
}

impl Mock {
    pub fn start(script: impl Fn(Ask) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = format!("http://{}", listener.local_addr().unwrap());
        let config = json!({"current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": server}}]});
        let mock = Self { files: Scratch::default(), log: Arc::default() };
        mock.files.write("config", config.to_string());
        let (log, script) = (mock.log.clone(), Arc::new(script));
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (log, script) = (log.clone(), script.clone());
                thread::spawn(move || serve(&client, |url| route(url, &log, &*script)));
            }
        });
        mock
    }

    pub fn builder(&self, kind: &str) -> StoreBuilder {
        builder(&self.files.path("config"), "").kind(kind)
    }

    /// The time and URL of each watch.
    pub fn watches(&self) -> Vec<(Instant, String)> {
        let log = self.log.lock();
        let watches = log.iter().filter(|(_, ask, _)| matches!(ask, Ask::Watch(_)));
        watches.map(|(at, _, url)| (*at, url.clone())).collect()
    }
}

fn route(url: &str, log: &Log, script: &dyn Fn(Ask) -> Reply) -> Reply {
    let whole = |document: Value| Reply::Whole(document.to_string());
    let resource = |name| {
        json!({"name": name, "kind": "ConfigMap", "namespaced": true, "shortNames": ["cm"],
            "verbs": ["list", "watch"]})
    };
    match url {
        "/api" => whole(json!({"kind": "APIVersions", "versions": ["v1"]})),
        "/api/v1" => {
            whole(json!({"resources": [resource("configmaps/status"), resource("configmaps")]}))
        }
        "/apis" => whole(json!({"kind": "APIGroupList",
            "groups": [{"name": "broken.test", "versions": [{"version": "v1"}]}]})),
        "/readyz" => Reply::Status("403 Forbidden"),
        _ if !url.starts_with("/api/v1/configmaps?") => Reply::Status("503 Service Unavailable"),
        _ if url.contains("sendInitialEvents") => Reply::Status("422 Unprocessable Entity"),
        _ if url.ends_with("limit=1") => list(u32::MAX, &[]),
        _ => {
            let mut log = log.lock();
            let is_watch = |url: &str| url.contains("watch=true");
            let before = log.iter().filter(|(.., other)| is_watch(other) == is_watch(url)).count();
            let ask = if is_watch(url) { Ask::Watch(before) } else { Ask::List(before) };
            log.push((Instant::now(), ask, url.into()));
            script(ask)
        }
    }
}

fn serve(mut client: &TcpStream, route: impl Fn(&str) -> Reply) -> io::Result<()> {
    let lines = BufReader::new(client).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(url) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
    let reply = route(url);
    let (status, body) = match &reply {
        Reply::Whole(body) | Reply::Open(body) => ("200 OK", body.as_str()),
        Reply::Status(status) => (*status, ""),
    };
    client.write_all(format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}").as_bytes())?;
    if matches!(reply, Reply::Open(_)) {
        io::copy(&mut client, &mut io::sink())?;
    }
    Ok(())
}
