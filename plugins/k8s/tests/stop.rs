//! Stopping a store that is stuck. It counts threads, so it has a process to itself.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::path::Path;
use std::time::{Duration, Instant};

use liveconf_core::{Registry, Store};
use liveconf_testkit::{PATIENCE, Scratch, wait_for};
use serde_json::{Value, json};

fn threads() -> usize {
    fs::read_dir("/proc/self/task").unwrap().count()
}

#[test]
fn stopping_ends_every_thread_a_request_in_flight_and_a_hanging_plugin() {
    let (files, silent) = (Scratch::default(), TcpListener::bind("127.0.0.1:0").unwrap());
    let open = |user: Value| {
        let server = format!("http://{}", silent.local_addr().unwrap());
        let config = json!({"current-context": "c", "users": [{"name": "c", "user": user}],
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": server}}]});
        let url = format!("k8s://{}", files.write("config", config.to_string()).display());
        let registry = Registry::new().link(&liveconf_plugin_k8s::PLUGIN);
        Store::builder(url).kind("cm").open(&registry).unwrap()
    };
    let before = threads();

    let asking = open(json!({}));
    silent.set_nonblocking(true).unwrap();
    let mut accepted = None;
    wait_for("a request", || {
        accepted = silent.accept().ok();
        accepted.is_some()
    });
    let (mut request, _) = accepted.unwrap();
    request.set_read_timeout(Some(PATIENCE)).unwrap();
    request.read_exact(&mut [0]).unwrap();
    let pid_file = files.path("pid");
    let script = r#"echo $$ >"$0"; exec sleep 200"#;
    let logging_in = open(json!({"exec": {"command": "sh", "args": ["-c", script, pid_file]}}));
    let pid = || fs::read_to_string(&pid_file).unwrap_or_default();
    wait_for("the plugin", || pid().ends_with('\n'));
    assert!(threads() > before);

    let started = Instant::now();
    asking.stop();
    logging_in.stop();
    request.read_to_end(&mut Vec::new()).unwrap();
    wait_for("the threads to end", || threads() == before);
    // Well under the ten seconds after which the request would have failed by itself.
    assert!(started.elapsed() < Duration::from_secs(5));
    assert!(!Path::new("/proc").join(pid().trim()).exists());
}
