//! The systemd unit, the Kubernetes sidecar, and the manifests in the pages.

use std::fs;
use std::os::unix::net::UnixDatagram;
use std::sync::LazyLock;

use liveconf_testkit::kubernetes::Cluster;
use liveconf_testkit::{PATIENCE, wait_for};
use serde_json::Value;
use tempfile::TempDir;

use crate::pages::check_blocks;
use crate::{LIVECONF, in_repository, isolated, outcome};

static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(&[]));

#[test]
fn the_units_commands_start_reload_and_stop_it() {
    let unit = fs::read_to_string(in_repository("packaging/liveconf.service")).unwrap();
    let values = |key| unit.lines().filter_map(move |line| line.strip_prefix(key));
    let scratch = TempDir::new().unwrap();
    let folder = scratch.path();
    let command = |line: &str| {
        let line = line.replace("/etc/liveconf.d", "config").replace("liveconf", "\"$0\"");
        let mut command = isolated("timeout", folder);
        command.args(["90", "sh", "-c", &format!("exec {line}"), LIVECONF]);
        command
    };
    let configure = |contents: &str| {
        let config = format!(r#"template {{ destination = "out", contents = "{contents}" }}"#);
        fs::write(folder.join("config/main.hcl"), config).unwrap();
    };
    let manager = UnixDatagram::bind(folder.join("notify")).unwrap();
    manager.set_read_timeout(Some(PATIENCE)).unwrap();
    let says_ready = || {
        let mut message = [0; 4096];
        let length = manager.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).contains("READY=1")
    };
    let rendered = || fs::read_to_string(folder.join("out")).unwrap();

    fs::create_dir(folder.join("config")).unwrap();
    configure("first");
    let mut start = command(&format!("{} -pid-file pid", values("ExecStart=").next().unwrap()));
    let mut service = start.env("NOTIFY_SOCKET", folder.join("notify")).spawn().unwrap();
    wait_for("the start", says_ready);
    assert_eq!(rendered(), "first");

    let pid = fs::read_to_string(folder.join("pid")).unwrap();
    let run = |line| outcome(command(line).env("MAINPID", &pid)).map(drop);
    configure("{{ broken");
    assert!(values("ExecReload=").try_for_each(run).is_err());
    configure("second");
    values("ExecReload=").try_for_each(run).unwrap();
    wait_for("the reload", says_ready);
    wait_for("the new config to render", || rendered() == "second");

    run("kill -TERM $MAINPID").unwrap();
    let code = service.wait().unwrap().code().unwrap().to_string();
    assert_eq!(values("SuccessExitStatus=").next(), Some(&*code));
}

#[test]
fn a_cluster_accepts_the_sidecar_and_its_config_renders() {
    let manifest = in_repository("examples/sidecar/proxy.yaml");
    let manifest = manifest.to_str().unwrap();
    let created = CLUSTER.kubectl(&["create", "--validate=strict", "-f", manifest]);
    assert_eq!(created.lines().count(), 2, "{created}");
    let get = |kind| -> Value {
        serde_json::from_str(&CLUSTER.kubectl(&["get", kind, "proxy", "-o", "json"])).unwrap()
    };

    let scratch = TempDir::new().unwrap();
    let config = get("configmap")["data"]["render.hcl"].take();
    fs::write(scratch.path().join("render.hcl"), config.as_str().unwrap()).unwrap();
    let sidecar = get("deployment")["spec"]["template"]["spec"]["initContainers"][0].take();
    let arguments = sidecar["args"].as_array().unwrap().iter();
    let arguments = arguments.map(|it| it.as_str().unwrap().replace("/etc/liveconf.d", "."));
    outcome(isolated(LIVECONF, scratch.path()).args(arguments).arg("-parse-only")).unwrap();

    let fixtures = format!("consul={}", in_repository("examples/fixtures/data").display());
    let flags = ["render", "-config", ".", "-once", "-dry", "-source", &fixtures];
    let printed = outcome(isolated(LIVECONF, scratch.path()).args(flags)).unwrap();
    assert!(printed.contains("backend web\n    server "), "{printed}");
}

#[test]
fn a_cluster_accepts_the_manifests_in_the_pages() {
    CLUSTER.admin.create_namespace("shop");
    check_blocks(
        |block| block.language == "yaml" && block.text.starts_with("apiVersion:"),
        |block| {
            let file = tempfile::NamedTempFile::new().unwrap();
            fs::write(&file, &block.text).unwrap();
            CLUSTER.kubectl(&["create", "--validate=strict", "-f", file.path().to_str().unwrap()]);
            Ok(())
        },
    );
}
