//! The Nomad functions. The `.out` files are what consul-template 0.41.1 makes of the same data.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use liveconf_testkit::mock::{Mock, Response};
use liveconf_testkit::nomad::{Nomad, Options, ROOT_TOKEN};
use liveconf_testkit::wait_for;
use serde_json::{Value, json};

use super::daemon::Daemon;
use crate::support::{Run, Scratch, is_about_slow_answers};

const MARKER: &str = "hunter2";

/// The template `in`, and a config that renders it to `out` with quick retries.
fn site(address: impl std::fmt::Display, settings: &str, template: &str) -> Scratch {
    let retry = r#"retry { backoff = "20ms" max_backoff = "200ms" }"#;
    let config = format!("nomad {{ address = \"{address}\"\n{retry}\n{settings} }}");
    Scratch::with(&[("config.hcl", &config), ("in", template)])
}

fn once(scratch: &Scratch) -> Run {
    scratch.render("-config config.hcl -once -log-level trace", &["in:out"])
}

#[track_caller]
fn rendered(scratch: &Scratch) -> String {
    once(scratch).fails(0, "");
    scratch.read("out")
}

/// It keeps every version of the file in `history`.
fn daemon(scratch: &Scratch) -> Daemon {
    let template = "in:out:cat out >> history; echo >> history";
    scratch.daemon("-config config.hcl -log-level trace", &[template])
}

#[test]
fn variables_render_as_in_consul_template() {
    let nomad = Nomad::start(Options::default());
    nomad.create_namespace("shop");
    let db = nomad.put("app/db", &json!({"user": "me", "note": "<é> \"q\"", "Keys": "hidden"}));
    nomad.put("app/db?namespace=shop", &json!({"user": "shopper"}));
    nomad.put("apple", &json!({"a": "b"}));
    let scratch = site(nomad.address(), "", include_str!("nomad/variables.tpl"));
    assert_eq!(rendered(&scratch), include_str!("nomad/variables.out"));

    let template = r#"{{ with nomadVar "app/db" }}{{ toJSON .Parent }}
        {{ .Metadata.ModifyTime.Time.UnixNano }} {{ eq (print .Metadata.CreateTime) .Metadata.CreateTime.Time.String }}{{ end }}"#;
    let output = rendered(&site(nomad.address(), "", template));
    let (parent, times) = output.split_once('\n').unwrap();
    assert_eq!(serde_json::from_str::<Value>(parent).unwrap(), db);
    assert_eq!(times.trim(), format!("{} true", db["ModifyTime"]));

    let template = r#"{{ nomadVar "app/db" }} {{ nomadVarList }}"#;
    let scratch = site(nomad.address(), r#"namespace = "shop""#, template);
    assert_eq!(rendered(&scratch), "map[user:shopper] [app/db]");
}

#[test]
fn services_render_as_in_consul_template() {
    let web: Value = serde_json::from_str(include_str!("nomad/web.json")).unwrap();
    let mock = Mock::start(move |request| {
        let body = match (&*request.path, request.parameter("choose")) {
            _ if request.parameter("region") == Some("empty") => json!([]),
            ("/v1/services", _) => json!([{"Namespace": "default", "Services": [
                {"ServiceName": "web", "Tags": ["v1.2", "edge"]}, {"ServiceName": "db", "Tags": null},
            ]}]),
            ("/v1/service/web", None) => web.clone(),
            ("/v1/service/web", Some("2|a&b")) => json!([web[2], web[1]]),
            _ => json!([]),
        };
        Response::json(&body).header("x-nomad-index", 7)
    });
    let settings = r#"token = "t" auth_username = "me" auth_password = "pw""#;
    let scratch = site(mock.address(), settings, include_str!("nomad/services.tpl"));
    assert_eq!(rendered(&scratch), include_str!("nomad/services.out"));
    for request in mock.requests() {
        let headers = [request.header("x-nomad-token"), request.header("authorization")];
        assert_eq!(
            (headers, request.parameter("index")),
            ([Some("t"), Some("Basic bWU6cHc=")], None)
        );
    }
    let scratch = site(mock.address(), "", r#"{{ nomadService (parseInt "2") "key" "web" }}"#);
    once(&scratch).fails(14, "expected a query, or an int");
}

#[test]
fn secrets_reach_only_a_private_file() {
    let nomad = Nomad::start(Options { acls: true, tls: true });
    nomad.put("db", &json!({"password": MARKER}));
    let address = format!("https://{}", nomad.address());
    let settings =
        format!("token = {ROOT_TOKEN:?}\nssl {{ ca_cert = {:?} }}", nomad.authority_file());
    let uses = [
        ("$s", 0),
        ("nomadVarExists $s.Value", 0),
        ("nomadVarList $s.Value", 0),
        ("nomadService 1 $s.Value $s.Value", 0),
        ("parseInt $s", 14),
        ("parseInt $s.Value", 14),
        ("parseJSON $s.Value", 14),
        ("index $s.Parent.Items $s", 14),
        ("range $s }}{{ end", 14),
        ("nomadVar (print $s `@@`)", 14),
        ("file $s.Value", 14),
    ];
    for (usage, code) in uses {
        let template = format!(
            "{{{{ with nomadVar `db` }}}}{{{{ $s := .password }}}}{{{{ {usage} }}}}{{{{ end }}}}"
        );
        let scratch = site(&address, &settings, &template);
        let run = once(&scratch);
        run.fails(code, if code == 0 { "" } else { "in:1:" });
        let output = run.stdout + &run.stderr;
        assert!(!output.contains(MARKER) && !output.contains(ROOT_TOKEN), "{usage}: {output}");
        if code == 0 {
            assert_eq!(
                fs::metadata(scratch.path("out")).unwrap().permissions().mode() & 0o777,
                0o600
            );
        }
    }
}

#[test]
fn what_is_absent_is_waited_for_and_what_is_deleted_is_kept() {
    let nomad = Nomad::start(Options::default());
    let template = r#"{{ (nomadVar "a").n }} {{ nomadVarExists "a" }} {{ nomadVarListSafe "l/" }}"#;
    let [live, single] = [(); 2].map(|()| site(nomad.address(), "", template));
    let daemon = daemon(&live);
    let mut run = single.daemon("-config config.hcl -once -log-level trace", &["in:out"]);
    run.logs("nomad.var.block(a) (absent)");
    nomad.put("a", &json!({"n": "1"}));
    nomad.put("l/1", &json!({"n": "1"}));
    assert_eq!(run.exit_code(), Some(0));
    assert_eq!(single.read("out"), "1 true [l/1]");
    live.becomes("out", "1 true [l/1]");

    nomad.delete("a");
    live.becomes("out", "1 false [l/1]");
    daemon.logs("nomad.var.block(a) was deleted; its last value is kept");
}

#[test]
fn a_revoked_token_and_a_lost_state_blank_nothing() {
    let nomad = Nomad::start(Options { acls: true, ..Options::default() });
    nomad.allow("reader", "*", "read");
    let token = nomad.create_token("reader");
    (0..20).for_each(|_| drop(nomad.put("a", &json!({"n": MARKER}))));
    let template = r#"{{ nomadVarExists "a" }} {{ nomadVarList }}"#;
    let [revoked, wiped] = [&*token.secret, ROOT_TOKEN]
        .map(|token| site(nomad.address(), &format!("token = {token:?}"), template));
    let daemons = [&revoked, &wiped].map(daemon);
    revoked.becomes("history", "true [a]\n");
    wiped.becomes("history", "true [a]\n");

    nomad.revoke(&token);
    nomad.put("a", &json!({"n": "2"}));
    nomad.put("a", &json!({"n": "3"}));
    daemons[0].logs("403");
    nomad.wipe();
    daemons[1].logs("lost its state");
    nomad.put("b", &json!({"n": "1"}));
    wiped.becomes("history", "true [a]\ntrue [b]\n");
    assert_eq!(revoked.read("history"), "true [a]\n");
    assert!(!daemons[0].log().contains(&token.secret) && !daemons[0].log().contains(MARKER));
}

#[test]
fn five_hundred_variables_stay_live_on_a_default_server() {
    let nomad = Nomad::start(Options::default());
    let put_all = |value: &str| {
        (0..500).for_each(|n| drop(nomad.put(&format!("v/{n}"), &json!({"n": value}))))
    };
    put_all("a");
    let template = r#"{{ range loop 500 }}{{ (nomadVar (print "v/" .)).n }}{{ end }}"#;
    let scratch = site(nomad.address(), "", template);
    let daemon = scratch.daemon("-config config.hcl", &["in:out"]);
    scratch.becomes("out", &"a".repeat(500));
    nomad.put("v/499", &json!({"n": "b"}));
    wait_for("the last variable", || scratch.read("out").ends_with('b'));
    put_all("c");
    scratch.becomes("out", &"c".repeat(500));
    let is_trouble = |line: &str| line.contains("WARN") && !is_about_slow_answers(line);
    assert!(!daemon.log().lines().any(is_trouble), "{}", daemon.log());
}

#[test]
fn a_reload_with_a_token_that_may_not_list_keeps_the_file() {
    let nomad = Nomad::start(Options { acls: true, ..Options::default() });
    nomad.put("app/a", &json!({"n": "1"}));
    nomad.allow("weak", "other", "read");
    let template = "{{ range nomadVarList `app/` }}{{ .Path }}{{ end }}";
    let scratch = site(nomad.address(), &format!("token = {ROOT_TOKEN:?}"), template);
    let daemon = daemon(&scratch);
    scratch.becomes("history", "app/a\n");
    let config = scratch.read("config.hcl").replace(ROOT_TOKEN, &nomad.create_token("weak").secret);
    scratch.write("config.hcl", &config);
    daemon.signal(rustix::process::Signal::HUP);
    daemon.logs("ACLs hide it");
    nomad.allow("weak", "*", "read");
    nomad.put("app/b", &json!({"n": "1"}));
    wait_for("the new variable", || scratch.read("history").ends_with("app/b\n"));
    assert_eq!(scratch.read("history"), "app/a\napp/aapp/b\n");
}
