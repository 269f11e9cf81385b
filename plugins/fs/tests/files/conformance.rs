//! The contract that every backend keeps, through the linked-in plugin.

use std::fs;

use liveconf_core::Store;
use liveconf_core::conformance::Suite;

#[test]
fn polling_conforms() {
    let scratch = tempfile::tempdir().unwrap();
    let [root, away, next] = ["config", "away", "next"].map(|name| scratch.path().join(name));
    let write = |n: u32| {
        fs::write(&next, format!("{{kind: rule, metadata: {{name: a}}, spec: {n}}}"))?;
        Ok(fs::rename(&next, root.join("a.yaml"))?)
    };
    fs::create_dir(&root).unwrap();
    write(0).unwrap();

    Suite::linked(&liveconf_plugin_fs::PLUGIN, Store::builder(&root).option("poll", "50ms"))
        .change(write)
        .outage(|| Ok(fs::rename(&root, &away)?), || Ok(fs::rename(&away, &root)?))
        .shared_process()
        .run()
        .assert_passed();
}
