//! Config files, and the ways that they say to reach Consul.

use std::fs;

use liveconf_testkit::consul::Options;

use super::daemon::Site;
use crate::support::{Run, Scratch, in_repository};

const CONFIG: &str = r#"# Runs once, with no flag to say so.
once = true

template {
  contents = <<-EOF
    é {{ "a" }}
    b
    EOF
  destination = "out"
  command = "echo a,b"
}
"#;

#[test]
fn a_file_gives_the_same_however_it_was_saved() {
    let windows = format!("\u{feff}\r\n{}\r\n", CONFIG.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let json = r#"{"once": true, "template": [
        {"contents": "\u00e9 {{ \"a\" }}\nb\n", "destination": ".\/out", "command": "echo a,b"}]}"#;
    let texts = [CONFIG, &windows, CONFIG.trim_end(), &CONFIG.replace("    ", "\t"), json];
    for bytes in texts.map(Vec::from).into_iter().chain([utf16]) {
        let scratch = Scratch::with(&[]);
        fs::write(scratch.path("config"), bytes).unwrap();
        assert_eq!(scratch.render("-config config", &[]).success(), "a,b\n");
        assert_eq!(scratch.read("out"), "é a\nb\n");
    }
}

#[test]
fn a_folder_a_variable_and_flags_add_up() {
    let scratch = Scratch::with(&[
        ("conf.d/1.hcl", r#"default_delimiters { left = "<" right = "]" }"#),
        ("conf.d/2/a.json", r#"{"template": {"contents": "<1>", "destination": "a"}}"#),
        ("in", "<3>"),
    ]);
    let mut command =
        scratch.render_command("-dry -default-right-delimiter > -config conf.d", &["in:c"]);
    command
        .env("CT_LOCAL_CONFIG", r#"once = true template { contents = "<2>" destination = "b" }"#);
    assert_eq!(Run::of(&mut command).success(), "> a\n1> b\n2> c\n3");
}

#[test]
fn the_manuals_example_is_valid() {
    let page = fs::read_to_string(in_repository("docs/render-config.md")).unwrap();
    let example = page.split("```").nth(1).unwrap().strip_prefix("hcl").unwrap();
    let scratch = Scratch::with(&[("render.hcl", example), ("haproxy.cfg.tpl", "")]);
    scratch.render("-config render.hcl -parse-only", &[]).success();
}

#[test]
fn commands_get_consuls_token_unless_it_is_withheld() {
    let seen = |env: &str| {
        let config = format!(
            r#"consul {{ address = "agent.test" token = "hush" }}
            template {{ contents = "a" destination = "out"
                exec {{ command = ["/usr/bin/env", "--"] env {{ {env} }} }} }}"#
        );
        Scratch::with(&[("config", &config)]).render("-once -config config", &[]).success()
    };
    assert!(seen("").contains("CONSUL_HTTP_TOKEN=hush\n"));
    for env in ["pristine = true", r#"denylist = ["*TOKEN"]"#] {
        let seen = seen(env);
        assert!(seen.contains("CONSUL_HTTP_ADDR=agent.test\n") && !seen.contains("hush"), "{seen}");
    }
}

#[test]
fn consul_is_reached_in_every_way() {
    let options = Options { acls: true, tls: true, socket: true, ..Options::default() };
    let Site { consul, scratch } = &Site::on(options, &[("in", r#"{{ key "a" }}"#)]);
    consul.put_key("a", "value");
    let token = consul.create_token(r#"key "a" { policy = "read" }"#).secret;
    scratch.write("token", &format!("{token}\r\n"));
    let (plain, secure) = (consul.address().to_string(), consul.tls_address().to_string());
    let (socket, authority) = (consul.socket(), consul.authority_file());
    let run = |block: &str, variables: &[(&str, &str)]| {
        scratch.write("config", &format!("consul {{ {block} }}"));
        let flags = "-once -dry -config config -log-level trace -consul-retry=false";
        let run = Run::of(scratch.render_command(flags, &["in"]).envs(variables.iter().copied()));
        assert!(!run.stderr.contains(&token) && !run.stderr.contains("hush"), "{}", run.stderr);
        run
    };
    let renders = |block: &str, variables: &[(&str, &str)]| {
        let run = run(block, variables);
        assert_eq!(run.stdout, "> \nvalue", "{block} {variables:?}: {}", run.stderr);
    };
    let pem = consul.authority.certificate();
    for block in [
        format!(r#"address = "{plain}" auth {{ username = "me" password = "hush" }}"#),
        format!(r#"address = "http://{plain}" max_connections = 1"#),
        format!(r#"address = "unix://{}""#, socket.display()),
        format!(r#"address = "{secure}" ssl {{ ca_cert = {authority:?} }}"#),
        format!(r#"address = "{secure}" ssl {{ ca_cert_bytes = {pem:?} }}"#),
        format!(r#"address = "https://{secure}" ssl {{ verify = false }}"#),
        format!(
            r#"address = "{plain}" retry {{ backoff = "1s" max_backoff = 0 }} transport {{
            dial_keep_alive = "1s" dial_timeout = "1m" disable_keep_alives = true
            idle_conn_timeout = "1s" max_idle_conns = 1 max_idle_conns_per_host = -1
            max_conns_per_host = 9 tls_handshake_timeout = "1m" }}"#
        ),
    ] {
        renders(&format!(r#"{block} token = "{token}""#), &[]);
    }
    let address = ("CONSUL_HTTP_ADDR", plain.as_str());
    renders(r#"token = "hush" token_file = "token""#, &[address]);
    renders(r#"token = """#, &[address, ("CONSUL_HTTP_TOKEN", &token)]);
    let secure = [("CONSUL_HTTP_ADDR", secure.as_str()), ("CONSUL_HTTP_SSL", "true")];
    let trust = ("CONSUL_CACERT", authority.to_str().unwrap());
    renders(r#"token_file = "token""#, &[secure[0], secure[1], trust]);

    let saved = [&token, &pem].map(|text| liveconf_testkit::saved_on_windows(text));
    for (token, pem) in saved[0].iter().zip(&saved[1]) {
        fs::write(scratch.path("saved-token"), token).unwrap();
        fs::write(scratch.path("saved.pem"), pem).unwrap();
        renders(r#"token_file = "saved-token" ssl { ca_cert = "saved.pem" }"#, &secure);
    }

    run(r#"token_file = "token""#, &secure).fails(14, "certificate");
    run(r#"token = "hush""#, &[address]).fails(14, "ACL not found");
    run(r#"token_file = "none""#, &[address]).fails(14, "none");
}
