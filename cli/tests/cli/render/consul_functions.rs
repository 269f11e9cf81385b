//! What the Consul functions do beyond `cases/`: waiting, changing, and newer parts of the API.

use std::fs;
use std::net::SocketAddr;
use std::sync::LazyLock;

use liveconf_testkit::consul::{Consul, Options, instance};
use liveconf_testkit::mock::{Mock, Response};
use serde_json::{Value, json};

use crate::support::{Run, Scratch, in_repository};

/// Each test has names of its own in it.
static CONSUL: LazyLock<Consul> = LazyLock::new(|| Consul::start(Options::default()));

fn run(consul: SocketAddr, template: &str) -> (Scratch, Run) {
    let scratch = Scratch::with(&[("in", template)]);
    let run = scratch.render(&format!("-once -consul-addr {consul}"), &["in:out"]);
    (scratch, run)
}

#[track_caller]
fn rendered(consul: SocketAddr, template: &str) -> String {
    let (scratch, run) = run(consul, template);
    run.success();
    scratch.read("out")
}

/// Answers each path with its JSON.
fn mock(answers: Value) -> Mock {
    Mock::start(move |request| match answers.get(&request.path) {
        Some(answer) => Response::json(answer).header("X-Consul-Index", 1),
        None => Response::new(404, ""),
    })
}

/// The value of a parameter in each request for `path`, sorted.
fn asked(mock: &Mock, path: &str, name: &str) -> Vec<String> {
    let requests = mock.requests().into_iter().filter(|request| request.path == path);
    let mut values: Vec<_> = requests.map(|it| it.parameter(name).unwrap_or("").into()).collect();
    values.sort();
    values
}

#[test]
fn a_key_keeps_its_bytes_and_all_the_bits_of_its_flags() {
    CONSUL.put_key("bytes/a b#%2F", b"\xff\0\r\n");
    CONSUL.put(&format!("/v1/kv/bytes/flagged?flags={}", u64::MAX), &json!(1));
    let template = r#"{{ key "bytes/a b#%2F" | printf "%x" }}
        {{- range ls "bytes" }} {{ .Key }}={{ printf "%x" .Value }},{{ .Flags }}{{ end }}"#;
    let expected = "ff000d0a a b#%2F=ff000d0a,0 flagged=31,18446744073709551615";
    assert_eq!(rendered(CONSUL.address(), template), expected);
}

#[test]
fn absent_data_holds_back_only_the_functions_that_need_it() {
    CONSUL.put_key("absent/deep/key", "x");
    let scratch = Scratch::with(&[
        ("key", r#"{{ key "absent/k" }}"#),
        ("safe", r#"{{ range safeLs "absent/" }}{{ .Key }}{{ end }}"#),
        (
            "lax",
            r#"{{ keyExists "absent/k" }} {{ keyOrDefault "absent/k" "-" }} {{ ls "absent/" | len }}"#,
        ),
    ]);
    let flags = format!("-consul-addr {}", CONSUL.address());
    let _daemon = scratch.daemon(&flags, &["key:key.out", "safe:safe.out", "lax:lax.out"]);
    scratch.becomes("lax.out", "false - 0");
    assert_eq!(scratch.names(), "key lax lax.out safe");

    CONSUL.put_key("absent/k", "v");
    scratch.becomes("key.out", "v");
    scratch.becomes("safe.out", "k");
    scratch.becomes("lax.out", "true v 1");

    CONSUL.delete_key("absent/k");
    scratch.becomes("lax.out", "false - 0");
    assert_eq!((scratch.read("key.out"), scratch.read("safe.out")), ("v".into(), "k".into()));
}

#[test]
fn instances_follow_their_checks_and_are_sorted_by_node() {
    // As resource names, `n-1/…` comes before `n/…`.
    CONSUL.register(&instance("moving", "n-1", 1, "passing"));
    CONSUL.register(&instance("moving", "n", 2, "passing"));
    let template = r#"{{ range service "moving" }}{{ .Port }}{{ end }}/
        {{- range service "moving" "warning,critical" }}{{ .Port }}{{ (index .Checks 0).Status }}{{ end }}"#;
    let scratch = Scratch::with(&[("in", template)]);
    let _daemon = scratch.daemon(&format!("-consul-addr {}", CONSUL.address()), &["in:out"]);
    scratch.becomes("out", "21/");
    for status in ["warning", "critical"] {
        CONSUL.register(&instance("moving", "n", 2, status));
        scratch.becomes("out", &format!("1/2{status}"));
    }
    CONSUL.deregister("n-1", "moving");
    scratch.becomes("out", "/2critical");
}

#[test]
fn a_definition_shows_its_durations_as_consul_template_does() {
    let mut registration = instance("defined", "d", 1, "passing");
    registration["Check"]["Definition"] = json!({"Interval": "90s", "Header": {"A": ["x", "y"]}});
    CONSUL.register(&registration);
    let template = r#"{{ range service "defined" }}{{ range .Checks }}
{{- toJSON . | regexReplaceAll `.*"Definition":|"Method.*` "" }}
{{ with .Definition }}{{ . }}
{{ .Interval }} {{ print .Interval }} {{ .Interval.Duration.Seconds }} {{ .IntervalDuration }}
{{- end }}{{ end }}{{ end }}"#;
    let expected = r#"{"Interval":"1m30s","Timeout":"0s","DeregisterCriticalServiceAfter":"0s","HTTP":"","Header":{"A":["x","y"]},
{ map[A:[x y]]    false  false    false 1m30s 0s 0s  90000000000 0 0}
1m30s 90000000000 90 1m30s"#;
    assert_eq!(rendered(CONSUL.address(), template), expected);
}

#[test]
fn merging_into_one_instance_leaves_its_equals_alone() {
    for node in ["m1", "m2"] {
        let mut registration = instance("merged", node, 1, "passing");
        registration["Service"]["Meta"] = json!({"a": "1"});
        CONSUL.register(&registration);
    }
    let template = r#"{{ range service "merged" }}
        {{- $own := sprig_dict "meta" (splitToMap "," "=" (print .Node "=x")) }}
        {{- mergeMap (sprig_dict "meta" .ServiceMeta) $own }}{{ end }}"#;
    let expected = "map[meta:map[a:1 m1:x]]map[meta:map[a:1 m2:x]]";
    assert_eq!(rendered(CONSUL.address(), template), expected);
}

#[test]
fn a_malformed_check_fails_a_template_that_reads_it() {
    let entry = json!({"Node": {"Node": "n"}, "Service": {"ID": "a", "Service": "web"},
        "Checks": [{"CheckID": "c", "Status": "passing", "Notes": 7}]});
    let mock = mock(json!({"/v1/health/service/web": [entry]}));
    let (scratch, run) = run(mock.address(), r#"{{ range service "web" }}{{ .Checks }}{{ end }}"#);
    run.fails(14, "the server's answer has an unexpected form");
    assert_eq!(scratch.names(), "in");
}

#[test]
fn the_order_by_distance_is_kept_and_options_reach_the_server() {
    let entry = |node| json!({"Node": {"Node": node}, "Service": {"ID": "a", "Service": "web"}});
    let mock = mock(json!({"/v1/health/service/web": [entry("z"), entry("a")],
        "/v1/catalog/nodes": [{"Node": "z"}, {"Node": "a"}]}));
    let template = r#"{{ range $near := sprig_list "" "~z" }}
        {{- range service (print "web?ns=n&peer=p@far" $near) }}{{ .Node }}{{ end }}
        {{- range nodes "?peer=dropped" $near }}{{ .Node }}{{ end }};{{ end }}"#;
    assert_eq!(rendered(mock.address(), template), "azaz;zaza;");
    let health = |name| asked(&mock, "/v1/health/service/web", name).join(",");
    assert_eq!(["ns", "peer", "dc", "near"].map(health), ["n,n", "p,p", "far,far", ",z"]);
    assert_eq!(asked(&mock, "/v1/catalog/nodes", "peer"), ["", ""]);
}

#[test]
fn the_two_lists_of_datacenters_do_not_share_an_answer() {
    let mock = Mock::start(|request| match (&*request.path, request.parameter("dc")) {
        ("/v1/catalog/datacenters", _) => Response::json(&json!(["west", "down", "east"])),
        (_, Some("down")) => Response::new(500, "No path to datacenter"),
        _ => Response::json(&json!({})).header("X-Consul-Index", 1),
    });
    let lists = rendered(mock.address(), "{{ datacenters }} {{ datacenters true }}");
    assert_eq!(lists, "[down east west] [east west]");
}

#[test]
fn peerings_are_sorted_by_state_and_have_times() {
    let full = json!({"ID": "1", "Name": "z", "State": "ACTIVE", "PeerID": "2", "Meta": {"k": "v"},
        "PeerServerName": "s", "PeerServerAddresses": ["b:1", "a:1"], "PeerCAPems": ["unused"],
        "StreamStatus": {"ImportedServices": ["db"], "LastSend": "2024-03-04T05:06:07.5Z"},
        "Remote": {"Partition": "default", "Datacenter": "far"}});
    let bare = |name| json!({"Name": name, "State": "PENDING"});
    let mock = mock(json!({"/v1/peerings": [bare("b"), full, bare("a")]}));
    let template = r#"{{ range $i, $_ := peerings "?partition=blue" }}{{ if not $i }}{{ toJSON . }}
{{ end }}{{ .Name }} {{ .PeeringState }} {{ .StreamStatus.LastSend }}
        {{- with .StreamStatus.LastSend }} {{ .Unix }}{{ end }};{{ end }}"#;
    let expected = concat!(
        r#"{"ID":"1","Name":"z","Partition":"","Meta":{"k":"v"},"PeeringState":"ACTIVE","#,
        r#""PeerID":"2","PeerServerName":"s","PeerServerAddresses":["b:1","a:1"],"#,
        r#""StreamStatus":{"ImportedServices":["db"],"ExportedServices":null,"#,
        r#""LastHeartbeat":null,"LastReceive":null,"LastSend":"2024-03-04T05:06:07.5Z"},"#,
        r#""Remote":{"Partition":"default","Datacenter":"far"}}"#,
        "\nz ACTIVE 2024-03-04 05:06:07.5 +0000 UTC 1709528767;a PENDING <nil>;b PENDING <nil>;",
    );
    assert_eq!(rendered(mock.address(), template), expected);
    assert_eq!(asked(&mock, "/v1/peerings", "partition"), ["blue"]);
}

#[test]
fn partitions_and_their_exports_and_imports_are_listed() {
    let mock = mock(json!({
        "/v1/partitions": [{"Name": "red"}, {"Name": "blue", "Description": "d", "CreateIndex": 4}],
        "/v1/exported-services": [
            {"Service": "web", "Partition": "p", "Namespace": "a", "Consumers": {"Peers": ["x"]}},
            {"Service": "db", "Namespace": "b", "Consumers": {"Partitions": ["red"]}}],
        "/v1/imported-services": {"Partition": "blue", "ImportedServices": [
            {"Service": "mq", "Namespace": "a", "SourcePartition": "red"},
            {"Service": "api", "Namespace": "b", "SourcePeer": "x"}]},
    }));
    let template = r#"{{ partitions | toJSON }}
{{ exportedServices "a&b" | toJSON }} {{ exportedServices | len }}
{{ importedServices "blue" }}"#;
    let expected = concat!(
        r#"[{"Name":"blue","Description":"d"},{"Name":"red","Description":""}]"#,
        "\n",
        r#"[{"Service":"db","Partition":"","Namespace":"","Consumers":{"Peers":[],"Partitions":["red"]}},"#,
        r#"{"Service":"web","Partition":"","Namespace":"","Consumers":{"Peers":["x"],"Partitions":[]}}] 2"#,
        "\n[{api b } {mq a red}]",
    );
    assert_eq!(rendered(mock.address(), template), expected);
    assert_eq!(asked(&mock, "/v1/exported-services", "partition"), ["", "a&b"]);
    assert_eq!(asked(&mock, "/v1/imported-services", "partition"), ["blue"]);
}

#[test]
fn a_bad_call_says_what_is_wrong_and_asks_nothing() {
    let mock = mock(json!({}));
    for (call, complaint) in [
        (r#"service "my web""#, "invalid format, expected [TAG.]NAME"),
        (r#"service "web" "healthy""#, "the statuses are any, passing"),
        (r#"key "a?dc=x""#, "the options after ? are ns, partition"),
        (r#"key "/""#, "the key has no name"),
        (r#"ls "\xff""#, "the query is not UTF-8"),
        (r#"node "@dc1""#, "invalid format, expected NAME"),
        (r#"importedServices """#, "needs the name of a partition"),
        (r#"exportedServices "a" "b""#, "takes at most one partition"),
        ("datacenters true true", "takes at most one argument"),
    ] {
        run(mock.address(), &format!("{{{{ {call} }}}}")).1.fails(14, complaint);
    }
    assert!(mock.requests().is_empty());
}

#[test]
fn the_example_in_the_manual_is_true() {
    let page = fs::read_to_string(in_repository("docs/consul-functions.md")).unwrap();
    let blocks: Vec<_> =
        page.split("```text\n").map(|it| it.split("```").next().unwrap()).collect();
    CONSUL.put_key("shop/limits/connections", "512");
    for (node, port, status) in [("alder", 8080, "passing"), ("birch", 8081, "warning")] {
        CONSUL.register(&instance("shop", node, port, status));
    }
    assert_eq!(rendered(CONSUL.address(), blocks[1]), blocks[2]);
}
