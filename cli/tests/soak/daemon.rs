//! The `liveconf render` under test, and its config.

use std::path::{Path, PathBuf};
use std::process::Command;

use liveconf_testkit::kubernetes::ADMIN_TOKEN;
use liveconf_testkit::{Scratch, Server, output_of, vault};
use serde_json::{Value, json};

use crate::LIVECONF;
use crate::outputs::{self, Files, framed};
use crate::servers::{Backend, Servers};

/// A command that outlived a killed liveconf may meet its successor's work, so it does not judge.
const COMPARE_BUNDLE: &str =
    "cmp -s out/left out/right || ! grep -qx liveconf /proc/$PPID/comm || touch torn";

pub struct Daemon {
    process: Server,
    scratch: Scratch,
}

impl Daemon {
    pub fn start(servers: &Servers) -> Self {
        let scratch = Scratch::default();
        scratch.write("config.json", config(servers).to_string());
        let arguments = ["render", "-config", "config.json"];
        let daemon =
            Self { process: Server::new(Path::new(LIVECONF), arguments, &scratch), scratch };
        daemon.keep_running();
        daemon
    }

    /// Fails if it has ended by itself. It returns once a SIGHUP would be caught.
    pub fn keep_running(&self) {
        self.process.start(|| true);
        let pid = self.pid();
        self.process.start(|| {
            let caught = crate::usage::status(pid, "SigCgt");
            u64::from_str_radix(&caught, 16).unwrap() & 1 == 1
        });
    }

    pub fn kill_and_restart(&self) {
        self.keep_running();
        self.process.kill();
        self.keep_running();
    }

    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    pub fn outputs(&self) -> PathBuf {
        self.scratch.path("out")
    }

    /// Where each command copies its template's files.
    pub fn seen(&self) -> PathBuf {
        self.scratch.path("seen")
    }

    /// What a new process makes of the same config, in an empty folder.
    pub fn render_afresh(&self) -> Files {
        let folder = Scratch::default();
        let mut command = Command::new(LIVECONF);
        command.args(["render", "-once", "-timeout", "90s", "-config"]);
        command.arg(self.scratch.path("config.json"));
        output_of(command.env_clear().current_dir(folder.path("")));
        outputs::read_all(&folder.path("out"))
    }

    pub fn assert_tidy(&self) {
        assert!(!self.scratch.path("torn").exists(), "a command met half of a bundle");
        liveconf_testkit::wait_for("the state to owe nothing and hold no litter", || {
            outputs::read_all(&self.scratch.path("state/destinations")).iter().all(
                |(name, text)| {
                    let record: Value = serde_json::from_str(text).unwrap_or_default();
                    let owes = record["command_owed"] == true || !record["unfinished"].is_null();
                    name.ends_with(".json") && record.is_object() && !owes
                },
            )
        });
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the outputs\n{:#?}", outputs::read_all(&self.outputs()));
            eprintln!("--- the state\n{:#?}", outputs::read_all(&self.scratch.path("state")));
        }
    }
}

/// Pauses and timeouts are short, so that a round is.
fn config(servers: &Servers) -> Value {
    let address = |backend| servers.proxy(backend).unwrap().address();
    let url = |backend| format!("http://{}", address(backend));
    let kubeconfig = servers.cluster.kubeconfig_file(address(Backend::Kubernetes), ADMIN_TOKEN);
    let retry = json!({"attempts": 0, "backoff": "100ms", "max_backoff": "1s"});
    json!({
        "state_dir": "state",
        "block_query_wait": "2s",
        "consul": {"address": url(Backend::Consul), "retry": retry},
        "nomad": {"address": url(Backend::Nomad), "retry": retry},
        "vault": {"address": url(Backend::Vault), "retry": retry, "token": vault::ROOT_TOKEN,
                  "renew_token": false, "default_lease_duration": "1s"},
        "source": {
            "files": {"url": format!("fs://{}", servers.folder(Backend::Files).display())},
            "mcp": {"url": format!("mcp://{}?keepalive=1s", address(Backend::Mcp))},
            "kubernetes": {"url": format!("k8s://{}?watch-timeout=2s", kubeconfig.display())},
        },
        "template": templates(),
    })
}

fn templates() -> Vec<Value> {
    const LINE: &str = r#"(printf "%s=%s\n" $name (print .value))"#;
    let print = |backend| for_each_item(backend, &format!("{{{{ {LINE} }}}}"));
    let emit = format!(r#"{{{{ emit $name (print "begin\n" {LINE} "end\n") }}}}"#);
    let plain = |name: &str, lines: &str| json!({"destination": format!("out/{name}"), "contents": framed(lines), "command": copy(name)});
    let mut templates = Vec::from(Backend::ALL.map(|it| plain(&it.name(), &print(it))));
    for name in ["left", "right"] {
        let mut member = plain(name, &Backend::ALL.map(print).concat());
        member["bundle"] = "pair".into();
        member["check_command"] =
            "cmp $LIVECONF_CANDIDATE_DIR/left $LIVECONF_CANDIDATE_DIR/right".into();
        member["command"] = format!("{COMPARE_BUNDLE}; {}", copy(name)).into();
        templates.push(member);
    }
    let contents = Backend::ALL.map(|backend| for_each_item(backend, &emit)).concat();
    templates.push(
        json!({"destination_dir": "out/items", "contents": contents, "command": copy("items")}),
    );
    templates
}

/// Runs `body` with each item's data as the dot, and `$name` naming its source and itself.
fn for_each_item(backend: Backend, body: &str) -> String {
    let (list, data) = match backend {
        Backend::Files => (r#"resources "files" "item""#, ".spec"),
        Backend::Mcp => (r#"resources "mcp" "item""#, ".spec"),
        Backend::Kubernetes => (r#"resources "kubernetes" "ConfigMap" "soak""#, ".data"),
        Backend::Consul => (r#"ls "soak""#, "parseJSON .Value"),
        Backend::Vault => {
            (r#"secrets "secret/soak""#, r#"(secret (print "secret/soak/" .)).Data.data"#)
        }
        Backend::Nomad => (r#"nomadVarList "soak""#, "nomadVar .Path"),
    };
    let name = format!(r#"{{{{ $name := printf "{}-%s" (print .name) }}}}"#, backend.name());
    format!("{{{{ range {list} }}}}{{{{ with {data} }}}}{name}{body}{{{{ end }}}}{{{{ end }}}}")
}

/// The lock keeps a command that outlived a killed liveconf from having the last word with old data.
/// A file may go while a folder is copied; the command is then owed again.
fn copy(name: &str) -> String {
    format!(
        "flock {name}.lock sh -c 'mkdir -p seen; rm -rf seen/{name}; cp -r out/{name} seen; true'"
    )
}
