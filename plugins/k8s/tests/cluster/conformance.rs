//! The contract that every backend keeps.

use liveconf_testkit::assert_conforms;

use crate::space::{SHARED, Space};

#[test]
fn the_backend_conforms() {
    let space = Space::new(&SHARED, "conforming");
    space.add("a", 0);
    let change = |value| space.set("a", value);
    assert_conforms(&liveconf_plugin_k8s::PLUGIN, space.builder(), &space.proxy, change);
}
