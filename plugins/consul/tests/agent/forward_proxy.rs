//! `HTTP_PROXY` and `HTTPS_PROXY`. The environment is the process's, so the client is a child.

use std::io::{BufRead, BufReader, Write, copy};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::mpsc::{Receiver, channel};
use std::{env, thread};

use liveconf_testkit::consul::{Consul, Options};
use liveconf_testkit::mock::{Mock, Response};
use liveconf_testkit::output_of;
use serde_json::json;

use crate::scene::*;

const URL_VARIABLE: &str = "PROXIED_CONSUL_URL";
const LOGIN: &str = "Basic bWU6cHc=";

/// Tunnels every connection to `server`, and tells what each asked for.
fn tunnel_to(server: SocketAddr) -> (SocketAddr, Receiver<Vec<String>>) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let (address, (heads, seen)) = (listener.local_addr().unwrap(), channel());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let _ = heads.send(lines.take_while(|line| !line.is_empty()).collect());
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let ends = [client, TcpStream::connect(server).unwrap()];
            for from in 0..2 {
                let [mut source, mut sink] =
                    [from, 1 - from].map(|at| ends[at].try_clone().unwrap());
                thread::spawn(move || copy(&mut source, &mut sink));
            }
        }
    });
    (address, seen)
}

#[test]
fn requests_go_through_the_proxy() {
    if let Ok(url) = env::var(URL_VARIABLE) {
        let scene = Scene::open(builder(url).once());
        return assert_eq!(scene.field(scene.load(key("a")), "/Value"), "1");
    }
    let run_client = |url: &str, variable, proxy: SocketAddr| {
        let mut client = Command::new(env::current_exe().unwrap());
        client.args(["--exact", "forward_proxy::requests_go_through_the_proxy"]).env_clear();
        output_of(client.env(URL_VARIABLE, url).env(variable, format!("http://me:pw@{proxy}")));
    };

    let entry = json!([{"Key": "a", "Value": "MQ=="}]);
    let forwarder = Mock::start(move |_| Response::json(&entry).header("x-consul-index", 1));
    run_client("consul://agent.invalid", "http_proxy", forwarder.address());
    let request = &forwarder.requests()[0];
    assert_eq!(request.path, "http://agent.invalid:8500/v1/kv/a");
    assert_eq!(request.header("proxy-authorization"), Some(LOGIN));

    let consul = Consul::start(Options { tls: true, ..Options::default() });
    consul.put_key("a", "1");
    let (tunnel, seen) = tunnel_to(consul.tls_address());
    let trust = format!("server-name=127.0.0.1&ca-file={}", consul.authority_file().display());
    run_client(&format!("consul+https://agent.invalid?{trust}"), "HTTPS_PROXY", tunnel);
    let head = seen.recv().unwrap();
    assert_eq!(head[0], "CONNECT agent.invalid:8501 HTTP/1.1");
    assert!(head.contains(&format!("Proxy-Authorization: {LOGIN}")));
}
