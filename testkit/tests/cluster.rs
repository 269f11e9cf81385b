//! What tests rely on the kit for, and would not notice by themselves.

use std::net::TcpStream;

use liveconf_testkit::kubernetes::{Client, Cluster, NOBODY_TOKEN};

#[test]
fn a_cluster_outlives_the_thread_that_started_it_and_leaves_nothing_behind() {
    let cluster = std::thread::spawn(|| Cluster::start(&[])).join().unwrap();
    cluster.admin.create_namespace("shop");
    assert_eq!(cluster.kubectl(&["get", "namespace", "shop", "-oname"]), "namespace/shop\n");
    let nobody = Client::new(cluster.address(), &cluster.authority.certificate(), NOBODY_TOKEN);
    assert!(nobody.send("GET", "/api/v1/secrets", None).unwrap_err().starts_with("403"));
    assert_eq!(cluster.requests("secrets"), ["/api/v1/secrets"]);

    let (address, file) = (cluster.address(), cluster.admin_kubeconfig());
    drop(cluster);
    assert!(TcpStream::connect(address).is_err());
    assert!(!file.parent().unwrap().exists());
}
