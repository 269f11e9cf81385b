//! TLS, mutual TLS and rotation.

use std::fs;
use std::path::Path;

use liveconf_core::{FaultCode, Store};
use liveconf_testkit::{Authority, Proxy};
use liveconf_wire::tls::{Identity, Pem, Rotating};

use crate::source::Source;
use crate::support::*;

/// Fills a folder as Mixer's is.
fn issue(folder: &Path, authority: &Authority) {
    let identity = authority.issue("peer");
    fs::write(folder.join("cert-chain.pem"), identity.certificate).unwrap();
    fs::write(folder.join("key.pem"), identity.key).unwrap();
    fs::write(folder.join("root-cert.pem"), authority.certificate()).unwrap();
}

fn serve(folder: &Path, mutual: bool) -> Source {
    let [certificate, key, roots] =
        ["cert-chain.pem", "key.pem", "root-cert.pem"].map(|name| Pem::File(folder.join(name)));
    let identity = Identity { certificate, key };
    Source::start_with(Some(Rotating::server(identity, mutual.then_some(roots))))
}

#[test]
fn mutual_tls_waits_for_its_files_and_follows_their_rotation() {
    let [server, client] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (old, new) = (Authority::default(), Authority::default());
    issue(server.path(), &old);
    let source = serve(server.path(), true);
    let proxy = Proxy::to(source.address);
    let url = format!("mcps://{}?cert-dir={}", proxy.address(), client.path().display());
    let store = open(&url, &["rule"]);
    wait_for_fault(&store, FaultCode::Unavailable, "cannot read the certificate");
    issue(client.path(), &old);
    let _first = answer(&source, &[]);

    // Caught halfway, both ends go on with the last good pair.
    for end in [&server, &client] {
        fs::write(end.path().join("key.pem"), new.issue("peer").key).unwrap();
    }
    proxy.cut();
    let _second = answer(&source, &[]);

    issue(server.path(), &new);
    proxy.cut();
    wait_for_fault(&store, FaultCode::Denied, "invalid peer certificate");
    issue(client.path(), &new);
    let _third = answer(&source, &[rule("ns/a", "1")]);
    assert_healthy(&store);
}

#[test]
fn a_server_is_checked_by_name_and_gets_the_newest_token() {
    let (folder, authority) = (tempfile::tempdir().unwrap(), Authority::default());
    issue(folder.path(), &authority);
    let source = serve(folder.path(), false);
    let trusting = |url: String| Store::builder(url).credential("ca", authority.certificate());
    let wrong = try_open(trusting(source.url("xdss") + "?server-name=other.example")).unwrap();
    wait_for_fault(&wrong, FaultCode::Denied, "not valid for name");

    let token = folder.path().join("token");
    fs::write(&token, "one\n").unwrap();
    let _store = try_open(trusting(source.url("xdss")).credential_file("token", &token)).unwrap();
    let stream = source.xds();
    assert_eq!(stream.head.headers["authorization"], "Bearer one");
    let [marked, _] = liveconf_testkit::saved_on_windows("two \n");
    fs::write(&token, marked).unwrap();
    stream.end(tonic::Code::Unauthenticated, "expired");
    assert_eq!(source.xds().head.headers["authorization"], "Bearer two");
}

#[test]
fn a_client_without_a_certificate_is_told_so() {
    let (folder, authority) = (tempfile::tempdir().unwrap(), Authority::default());
    issue(folder.path(), &authority);
    let source = serve(folder.path(), true);
    let builder = Store::builder(source.url("mcps")).credential("ca", authority.certificate());
    wait_for_fault(&try_open(builder).unwrap(), FaultCode::Denied, "CertificateRequired");
}
