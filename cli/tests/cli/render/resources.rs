//! Any store in a template.

use liveconf_testkit::consul::{Consul, Options};
use liveconf_testkit::kubernetes::{Cluster, definition};
use liveconf_testkit::mock::{Mock, Response};
use liveconf_testkit::vault::{ROOT_TOKEN, Vault};
use serde_json::json;

use super::daemon::Daemon;
use crate::serve::serve;
use crate::support::{BROKEN, Run, Scratch, in_repository, sensitive};

const RULES: &str = "\
kind: rule
metadata: {name: web, namespace: shop, labels: {tier: front}}
spec: {port: 80, share: 0.5, big: 9007199254740993}
---
kind: rule
metadata: {name: db.v2, namespace: shop}
spec: {port: 5432}
---
kind: rule
metadata: {name: web}
spec: {port: 8080}
";

fn render(source: &str) -> Run {
    Scratch::with(&[("in", source), ("config/rules.yaml", RULES)]).render("-once -dry", &["in"])
}

#[test]
fn documents_are_whole_and_can_be_narrowed() {
    let names = |narrowing| {
        format!(
            "{{{{ range resources `fs://config` `rule` {narrowing} }}}}{{{{ .spec.port }}}};{{{{ end }}}}"
        )
    };
    let one = |key, then| {
        format!("{{{{ with resource `./config` `{key}` }}}}{then}{{{{ else }}}}none{{{{ end }}}}")
    };
    for (source, expected) in [
        (names(""), "8080;5432;80;"),
        (names("`shop`"), "5432;80;"),
        (names("`shop` `tier!=front`"), "5432;"),
        (names("`` `tier`"), "80;"),
        (names("`tier in (front)`"), "80;"),
        (names("`nowhere`"), ""),
        (one("web.rule.shop", "{{ add 1 .spec.port }} {{ eq .spec.port 80 }}"), "81 true"),
        (
            one("web.rule.shop", "{{ toJSON .spec }}"),
            r#"{"big":9007199254740993,"port":80,"share":0.5}"#,
        ),
        (one("web.rule", "{{ .spec.port }} {{ .metadata.labels.tier }}"), "8080 <no value>"),
        (one("db.v2.rule.shop", "{{ .kind }} {{ .metadata.name }}"), "rule db.v2"),
        (one("db.v2.rule", "found"), "none"),
    ] {
        assert_eq!(render(&source).success(), format!("> \n{expected}"), "{source}");
    }
}

#[test]
fn mistakes_are_named() {
    for (call, complaint) in [
        ("resources `config` `rule`", "no source has this name"),
        ("resources `fs://config` `rule` `` `a b`", "bad label selector"),
        ("resources `fs://config` `rule` `default,shop`", "expected one namespace"),
        ("resources `fs://config` `rule` `*`", "expected one namespace"),
        ("resources `nope://` `rule`", "no backend for nope://"),
        ("resource `fs://config` `web`", "expected NAME.KIND"),
    ] {
        render(&format!("{{{{ {call} }}}}")).fails(14, complaint);
    }
}

#[test]
fn files_are_followed_and_a_broken_or_missing_folder_is_never_empty() {
    let source = "{{ range resources `fs://config` `rule` `shop` }}{{ .spec.port }};{{ end }}";
    let scratch = Scratch::with(&[("in", source)]);
    scratch.render("", &["in:out"]).fails(14, "config: No such file");
    scratch.write("config/rules.yaml", BROKEN);
    let daemon = scratch.daemon("", &["in:out"]);
    daemon.logs("waits for resources(rule in shop from fs://config)");
    assert_eq!(scratch.names(), "config in");

    scratch.write("config/rules.yaml", RULES);
    scratch.becomes("out", "5432;80;");
    scratch.write("config/rules.yaml", BROKEN);
    daemon.logs_times("[WARN] (view)", 2);
    assert_eq!(scratch.read("out"), "5432;80;");
    scratch.write("config/rules.yaml", &RULES.replace("5432", "1"));
    scratch.becomes("out", "1;80;");
}

#[test]
fn one_templates_change_to_a_document_reaches_no_other() {
    let get = "(resource `fs://config` `web.rule`).spec";
    let (changer, reader) =
        (format!("{{{{ sprig_set {get} `port` 1 }}}}"), format!("{{{{ {get} }}}}"));
    let scratch =
        Scratch::with(&[("changer", &changer), ("reader", &reader), ("config/r.yaml", RULES)]);
    scratch.render("-once", &["changer:one", "reader:two"]).success();
    assert_eq!(
        (scratch.read("one"), scratch.read("two")),
        ("map[port:1]".into(), "map[port:8080]".into())
    );
}

#[test]
fn a_confined_template_has_only_named_sources() {
    for confinement in ["sandbox_path = \".\"", "function_denylist = [\"secret\"]"] {
        let config = format!(
            "source \"mine\" {{ url = \"config\" }}\n\
             template {{\n source = \"in\"\n destination = \"out\"\n {confinement}\n}}"
        );
        let scratch = Scratch::with(&[("hcl", &config), ("config/rules.yaml", RULES)]);
        let read = |store| {
            scratch.write("in", &format!("{{{{ resources `{store}` `rule` | len }}}}"));
            scratch.render("-once -config hcl", &[])
        };
        for store in ["fs://config", "./config", "vault"] {
            read(store).fails(14, "only the name of a source block");
        }
        read("mine").success();
        assert_eq!(scratch.read("out"), "3");
    }
}

#[test]
fn a_token_goes_only_where_it_was_meant_to() {
    let stranger = Mock::start(|_| Response::new(403, "no"));
    let address = stranger.address();
    let own = format!(
        "source \"own\" {{\n url = \"consul://{address}\"\n credentials {{ token = \"own-marker\" }}\n}}"
    );
    let scratch = Scratch::with(&[("hcl", &own)]);
    for (store, kind) in [
        (format!("consul://{address}"), "key"),
        (format!("consul://?address={address}"), "key"),
        (format!("consul://me:url-marker@{address}"), "key"),
        (format!("vault://{address}/secret"), "secret"),
        (format!("nomad://{address}"), "variable"),
        ("own".into(), "key"),
    ] {
        scratch.write("in", &format!("{{{{ resources `{store}` `{kind}` }}}}"));
        let before = stranger.requests().len();
        let mut command = scratch.render_command("-config hcl -log-level trace", &["in:out"]);
        let tokens =
            ["CONSUL_HTTP_TOKEN", "VAULT_TOKEN", "NOMAD_TOKEN"].map(|name| (name, "env-marker"));
        let daemon = Daemon::spawn(command.envs(tokens));
        // The refusal, so the request has been made.
        daemon.logs("[WARN] (view)");
        daemon.logs("waits for");
        let sent = format!("{:?}", &stranger.requests()[before..]);
        assert!(
            !sent.contains("env-marker") && !daemon.log().contains("-marker"),
            "{store}: {sent}"
        );
        assert_eq!(sent.contains("own-marker"), store == "own");
    }
}

#[test]
fn a_file_that_may_come_to_hold_a_secret_is_private_from_the_start() {
    let source = "{{ range resources `fs://config` `Secret` }}{{ .stringData.password | parseInt }}{{ end }}";
    let scratch = Scratch::with(&[("in", source), ("config/rules.yaml", RULES)]);
    scratch.render("-once", &["in:out"]).success();
    assert_eq!(scratch.mode("out"), 0o600);
    scratch.write("config/secret.yaml", &sensitive("hunter2"));
    let run = scratch.render("-once -log-level trace", &["in:out"]);
    run.fails(14, "withheld");
    assert!(!run.stderr.contains("hunter2"));
}

#[test]
fn one_template_mixes_kubernetes_files_consul_and_vault() {
    let (cluster, consul, vault) =
        (Cluster::start(&[]), Consul::start(Options::default()), Vault::start(&[]));
    let source = "{{ range resources `k8s://` `Service` `default` }}{{ .metadata.name }}{{ end }} \
        {{ with resource `k8s://` `late.ConfigMap.default` }}{{ .data.a }}{{ else }}none{{ end }} \
        {{ (resource `fs://config` `web.rule`).spec.port }} {{ key `a` }} \
        {{ secretOrDefault `secret/db` `password` `` }}";
    let scratch = Scratch::with(&[("in", source), ("config/rules.yaml", RULES)]);
    consul.put_key("a", "1");
    vault.put("secret/data/db", &json!({"data": {"password": "p"}}));
    let flags = format!(
        "-consul-addr {} -vault-addr http://{} -vault-token {ROOT_TOKEN}",
        consul.address(),
        vault.address()
    );
    let daemon = Daemon::spawn(
        scratch.render_command(&flags, &["in:out"]).env("KUBECONFIG", cluster.admin_kubeconfig()),
    );
    scratch.becomes("out", "kubernetes none 8080 1 p");
    cluster.kubectl(&["create", "configmap", "late", "--from-literal=a=here"]);
    consul.put_key("a", "2");
    scratch.write("config/rules.yaml", &RULES.replace("8080", "9"));
    scratch.becomes("out", "kubernetes here 9 2 p");
    assert!(!daemon.log().contains("(view) k8s"), "the other readings of the key are no faults");
}

/// The name of the document with this key, or `none`.
fn name_of(store: &str, key: &str) -> String {
    format!(
        "{{{{ with resource `{store}` `{key}` }}}}{{{{ .metadata.name }}}}{{{{ else }}}}none{{{{ end }}}} "
    )
}

#[test]
fn a_document_goes_absent_on_a_server_that_refuses_other_kinds() {
    let scratch = Scratch::with(&[("config/rules.yaml", RULES)]);
    let server = serve(&scratch, "config -k rule");
    let url = format!("mcp://{}", server.address);
    scratch.write("in", &name_of(&url, "web.rule.shop"));
    scratch.write("refused", &name_of(&url, "web.handler.shop"));
    let daemon = scratch.daemon("", &["in:out", "refused:never"]);
    scratch.becomes("out", "web ");
    scratch.write("config/rules.yaml", &RULES.replace("web", "cart"));
    scratch.becomes("out", "none ");
    daemon.logs("handler is served only if --kind names it");
    assert!(!daemon.log().contains("shop is served") && !scratch.path("never").exists());
}

#[test]
fn another_spelling_of_a_kind_holds_the_template_back() {
    let route = "{kind: Route, metadata: {name: a}}\n";
    let scratch = Scratch::with(&[("config/a.yaml", route)]);
    let server = serve(&scratch, "config");
    let url = format!("mcp://{}", server.address);
    let daemons = [("files", "./config"), ("served", &url)].map(|(name, store)| {
        scratch.write(name, &format!("{{{{ resources `{store}` `routes` | len }}}}"));
        let out = format!("{name}.out");
        let daemon = scratch.daemon("", &[&format!("{name}:{out}")]);
        daemon.logs("did you mean Route?");
        daemon.logs("waits for resources(routes");
        assert!(!scratch.path(&out).exists());
        (out, daemon)
    });
    scratch.write("config/b.yaml", &route.replace("Route", "routes"));
    daemons.iter().for_each(|(out, _)| scratch.becomes(out, "1"));
}

#[test]
fn a_role_is_enough_for_a_key_and_a_kind_that_is_lost_empties_no_list() {
    let cluster = Cluster::start(&[]);
    cluster.admin.create_namespace("ingress");
    for command in [
        "create role r --verb=list,watch --resource=configmaps",
        "create rolebinding r --role=r --user=nobody",
    ] {
        for namespace in ["default", "ingress"] {
            cluster.kubectl(&Vec::from_iter(command.split(' ').chain(["-n", namespace])));
        }
    }
    cluster.kubectl(&["create", "configmap", "main"]);
    cluster.back_up();
    cluster.admin.define(&definition("acme.test", "Route"));
    let route = json!({"apiVersion": "acme.test/v1", "kind": "Route", "metadata": {"name": "a"}});
    cluster.admin.create("/apis/acme.test/v1/namespaces/default/routes", &route);

    let [admin, reader] = [cluster.admin_kubeconfig(), cluster.nobody_kubeconfig()]
        .map(|file| format!("k8s://{}", file.display()));
    let keys = ["main.ConfigMap", "opt.ConfigMap", "opt.cm.ingress", "a.Rout.default"];
    let keys = keys.map(|key| name_of(&reader, key)).concat() + &name_of(&admin, "opt.cm.events");
    let scratch = Scratch::with(&[("keys", &keys)]);
    // Through a server, both calls hear of the loss at once.
    let server = serve(&scratch, &format!("{admin} -k Route"));
    let url = format!("mcp://{}", server.address);
    let count = format!("{{{{ resources `{url}` `Route` | len }}}}");
    scratch.write("routes", &(name_of(&url, "a.Route.default") + &count));
    let daemon = scratch.daemon("", &["keys:keys.out", "routes:routes.out"]);
    scratch.becomes("keys.out", "main none none none none ");
    daemon.logs("is nil: Rout: the cluster has no such kind");
    scratch.becomes("routes.out", "a 1");

    cluster.restore();
    scratch.becomes("routes.out", "none 1");
    assert!(!daemon.log().contains("kube_client"));
    cluster.admin.define(&definition("acme.test", "Route"));
    scratch.becomes("routes.out", "none 0");
}

#[test]
fn the_example_renders() {
    let scratch = Scratch::with(&[]);
    let mut command =
        scratch.render_command("-once -dry -config examples/any-store/render.hcl", &[]);
    let printed = Run::of(command.current_dir(in_repository(""))).success();
    assert_eq!(printed, "> routes.txt\nweb: stable=90 canary=10\n2 subsets\n");
}

#[test]
fn a_misspelt_server_or_credential_is_refused() {
    let scratch = Scratch::with(&[("in", r#"{{ resources "own" "key" }}"#)]);
    for name in ["consl", "Consul", "valut"] {
        let run = scratch.render(&format!("-once -source {name}=fixtures"), &["in:out"]);
        run.fails(13, "did you mean");
    }
    let port = liveconf_testkit::Port::reserve();
    for scheme in ["consul", "vault", "nomad", "mcps", "k8s"] {
        let host = if scheme == "k8s" { String::new() } else { port.address().to_string() };
        let source = format!(r#"url = "{scheme}://{host}", credentials {{ tokn = "hunter2" }}"#);
        scratch.write("config", &format!("source \"own\" {{ {source} }}"));
        let run = scratch.render("-once -config config", &["in:out"]);
        run.fails(14, r#"unknown credential "tokn"; the known ones are: token"#);
        assert!(!run.stderr.contains("hunter2"));
    }
}
