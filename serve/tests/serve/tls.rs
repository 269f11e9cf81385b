//! TLS, client certificates and their rotation.

use liveconf_core::{Status, Store};
use liveconf_serve::{Error, Options, Server, Tls};
use liveconf_testkit::{Authority, Scratch, wait_for};

use crate::support::{Served, any_port, rule, source_of, store_of, synced};

fn write_identity(files: &Scratch, authority: &Authority, name: &str) {
    let identity = authority.issue(name);
    files.write(&format!("{name}.pem"), identity.certificate);
    files.write(&format!("{name}.key"), identity.key);
}

/// The files of an authority, a server and a client.
fn write_all(files: &Scratch) {
    let authority = Authority::default();
    files.write("ca.pem", authority.certificate());
    write_identity(files, &authority, "server");
    write_identity(files, &authority, "client");
}

fn options(files: &Scratch, checks_clients: bool) -> Options {
    let (certificate, key) = (files.path("server.pem"), files.path("server.key"));
    let client_ca = checks_clients.then(|| files.path("ca.pem"));
    let mut options = any_port();
    options.tls = Some(Tls { certificate, key, client_ca });
    options
}

fn serve(files: &Scratch, checks_clients: bool) -> Served {
    Served::with(source_of(&rule("a", "1")), &[], options(files, checks_clients))
}

fn client(served: &Served, scheme: &str, files: &Scratch, identity: Option<&str>) -> Store {
    let path = |name: &str| files.path(name).display().to_string();
    let mut url = format!("{scheme}://{}?ca-file={}", served.address(), path("ca.pem"));
    if let Some(stem) = identity.map(path) {
        url += &format!("&cert-file={stem}.pem&key-file={stem}.key");
    }
    store_of(&url, &["rule"])
}

#[track_caller]
fn assert_shut_out(client: &Store) {
    wait_for("a fault", || !client.health().faults.is_empty());
    assert_eq!((client.health().status, client.snapshot().len()), (Status::Syncing, 0));
}

#[test]
fn only_the_authoritys_clients_get_in() {
    let files = Scratch::default();
    write_all(&files);
    write_identity(&files, &Authority::default(), "stranger");
    let served = serve(&files, true);
    for scheme in ["mcps", "xdss"] {
        assert_eq!(synced(&client(&served, scheme, &files, Some("client"))).len(), 1);
    }
    assert_shut_out(&client(&served, "xdss", &files, Some("stranger")));
    assert_shut_out(&client(&served, "xdss", &files, None));
    assert_shut_out(&served.client("xds", &["rule"]));
    served.wait_for_log("TLS with 127.0.0.1");
}

#[test]
fn with_no_authority_a_client_needs_no_certificate() {
    let files = Scratch::default();
    write_all(&files);
    assert_eq!(synced(&client(&serve(&files, false), "xdss", &files, None)).len(), 1);
}

#[test]
fn new_files_are_picked_up_and_half_a_pair_is_not() {
    let files = Scratch::default();
    write_all(&files);
    let served = serve(&files, true);
    files.write("server.key", Authority::default().issue("server").key);
    assert_eq!(synced(&client(&served, "mcps", &files, Some("client"))).len(), 1);
    served.wait_for_log("the last good files stay in use");

    for part in ["pem", "key"] {
        let old = std::fs::read(files.path(format!("client.{part}"))).unwrap();
        files.write(&format!("former.{part}"), old);
    }
    write_all(&files);
    assert_eq!(synced(&client(&served, "mcps", &files, Some("client"))).len(), 1);
    assert_shut_out(&client(&served, "mcps", &files, Some("former")));
}

#[test]
fn it_does_not_start_with_unusable_files() {
    let files = Scratch::default();
    let store = store_of(files.path("").to_str().unwrap(), &[]);
    let refusal = Server::start(&store, options(&files, true)).err().unwrap();
    assert!(matches!(&refusal, Error::Tls(cause) if cause.contains("server.pem")), "{refusal}");
}
