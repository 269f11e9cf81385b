//! TLS, Unix sockets and the transport's options.

use std::io::Write;
use std::os::fd::AsRawFd;

use liveconf_core::{FaultCode, StoreBuilder};
use liveconf_testkit::consul::{Consul, Options};
use liveconf_testkit::{Authority, Proxy, Scratch};

use crate::scene::*;

fn secure(consul: &Consul) -> StoreBuilder {
    builder(format!("consul+https://{}", consul.tls_address()))
}

#[track_caller]
fn assert_follows(consul: &Consul, builder: StoreBuilder) {
    consul.put_key("a", "old");
    let scene = Scene::open(builder);
    let id = scene.load(key("a"));
    consul.put_key("a", "new");
    scene.await_value(id, "new");
}

#[test]
fn the_server_is_verified_unless_that_is_switched_off() {
    let consul = Consul::start(Options { tls: true, ..Options::default() });
    let (scratch, stranger) = (Scratch::default(), Authority::default());
    scratch.write("roots/a.pem", stranger.certificate());
    scratch.write("roots/b.pem", consul.authority.certificate());
    let trusting = || secure(&consul).credential("ca", consul.authority.certificate());
    let distrusting = || secure(&consul).credential("ca", stranger.certificate());
    assert_follows(&consul, trusting());
    assert_follows(
        &consul,
        secure(&consul).option("ca-path", scratch.path("roots").to_str().unwrap()),
    );
    assert_follows(&consul, distrusting().option("verify", "false"));
    for builder in [distrusting(), trusting().option("server-name", "other.test")] {
        let scene = Scene::open(builder);
        scene.await_fault(
            scene.subscribe(key("a")).unwrap(),
            FaultCode::Unavailable,
            "certificate",
        );
    }
}

#[test]
fn a_replaced_client_certificate_is_used_on_the_next_connection() {
    let hcl = "verify_incoming_https = true".into();
    let consul = Consul::start(Options { tls: true, hcl, ..Options::default() });
    let scratch = Scratch::default();
    let install = |authority: &Authority| {
        let identity = authority.issue("client");
        scratch.write("client.pem", identity.certificate + &identity.key)
    };
    let file = install(&Authority::default());
    let builder = secure(&consul).credential_file("ca", consul.authority_file());
    let scene = Scene::open(builder.option("cert-file", file.to_str().unwrap()));
    let id = scene.subscribe(key("a")).unwrap();
    scene.await_fault(id, FaultCode::Unavailable, "");
    install(&consul.authority);
    consul.put_key("a", "1");
    scene.await_value(id, "1");
}

#[test]
fn a_unix_socket_serves_as_well() {
    let consul = Consul::start(Options { socket: true, ..Options::default() });
    let socket = consul.socket().display().to_string();
    assert_follows(&consul, builder(format!("consul+unix://{socket}")));
    assert_follows(&consul, builder("consul://").option("address", format!("unix://{socket}")));
}

#[test]
fn keep_alives_can_be_switched_off() {
    let consul = plain_consul();
    let proxy = Proxy::to(consul.address());
    let scene = Scene::open(at(proxy.address()).option("disable-keep-alives", "true").once());
    ["a", "b", "c"]
        .into_iter()
        .for_each(|name| assert!(scene.names(scene.load(key(name))).is_empty()));
    assert_eq!(proxy.connections(), proxy.requests().len());
}

#[test]
fn a_reply_past_the_limit_keeps_the_old_value() {
    let consul = plain_consul();
    consul.put_key("a", "small");
    let scene = Scene::open(at(consul.address()).option("max-reply-size", "10000"));
    let id = scene.load(key("a"));
    consul.put_key("a", [b'x'; 20_000]);
    scene.await_fault(id, FaultCode::Invalid, "limit of 10000 bytes");
    assert_eq!(scene.field(id, "/Value"), "small");
    consul.put_key("a", "small again");
    scene.await_value(id, "small again");
    scene.await_live(id);
}

#[test]
fn a_credential_may_come_from_a_pipe() {
    let consul = Consul::start(Options { tls: true, ..Options::default() });
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(consul.authority.certificate().as_bytes()).unwrap();
    drop(writer);
    assert_follows(
        &consul,
        secure(&consul).credential_file("ca", format!("/dev/fd/{}", reader.as_raw_fd())),
    );
}

#[test]
fn the_limit_on_a_reply_is_exact_whether_or_not_its_length_is_announced() {
    let consul = plain_consul();
    for (size, is_announced) in [(10, true), (100_000, false)] {
        consul.put_key("a", vec![b'x'; size]);
        let reply = consul.admin.request("GET", "/v1/kv/a", b"").unwrap();
        assert_eq!(reply.headers.contains_key("content-length"), is_announced);
        let limited = |limit: usize| {
            Scene::open(at(consul.address()).option("max-reply-size", limit.to_string()).once())
        };
        let scene = limited(reply.body.len());
        assert_eq!(scene.field(scene.load(key("a")), "/Value"), "x".repeat(size));
        let scene = limited(reply.body.len() - 1);
        scene.await_fault(scene.subscribe(key("a")).unwrap(), FaultCode::Invalid, "over the limit");
    }
}
