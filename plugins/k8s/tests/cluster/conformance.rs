//! The contract that every backend keeps.

use liveconf_core::conformance::Suite;
use liveconf_testkit::PATIENCE;

use crate::space::{SHARED, Space};

#[test]
fn the_backend_conforms() {
    let space = Space::new(&SHARED, "conforming");
    space.add("a", 0);
    let change = |value| {
        space.set("a", value);
        Ok(())
    };
    let stop = || {
        space.proxy.refuse();
        Ok(())
    };
    let start = || {
        space.proxy.forward();
        Ok(())
    };
    Suite::linked(&liveconf_plugin_k8s::PLUGIN, space.builder())
        .change(change)
        .outage(stop, start)
        .timeout(PATIENCE)
        .shared_process()
        .run()
        .assert_passed();
}
