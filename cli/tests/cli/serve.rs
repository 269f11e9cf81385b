//! `liveconf serve`

use std::io::{BufRead, BufReader, Lines};
use std::process::{ChildStderr, Stdio};

use rustix::process::Signal;

use crate::support::{BROKEN, Process, Scratch, rule, sensitive};

pub struct Serving {
    process: Process,
    pub address: String,
    log: Lines<BufReader<ChildStderr>>,
}

pub fn serve(scratch: &Scratch, args: &str) -> Serving {
    let mut command = scratch.command(&format!("serve --listen 127.0.0.1:0 {args}"));
    let mut process = Process::spawn(command.stderr(Stdio::piped()));
    let mut log = BufReader::new(process.0.stderr.take().unwrap()).lines();
    let mut lines = log.by_ref().map(Result::unwrap);
    let address = lines.find_map(|line| Some(line.strip_prefix("listening on ")?.into())).unwrap();
    Serving { process, address, log }
}

#[test]
fn it_serves_a_folder_until_it_is_told_to_stop() {
    for (scheme, signal) in [("mcp", Signal::TERM), ("xds", Signal::INT)] {
        let scratch = Scratch::with(&[("config/a.yaml", &rule("a", "{n: 1}"))]);
        let Serving { mut process, address, .. } = serve(&scratch, "config");
        let listed = scratch.run(&format!("list {scheme}://{address} -o jsonl")).success();
        assert_eq!(listed, scratch.run("list config -o jsonl").success());

        let watch = scratch.watch(&format!("watch {scheme}://{address} -o jsonl --changes-only"));
        watch.event("synced");
        scratch.write("config/b.yaml", &rule("b", "{}"));
        assert_eq!(watch.event("add")["key"], "b.rule.default");
        process.signal(signal);
        assert_eq!(process.exit_code(), Some(0));
        watch.event("error");
    }
}

#[test]
fn a_secret_is_served_only_if_its_kind_is_named() {
    let scratch = Scratch::with(&[("secret.yaml", &sensitive("hunter2"))]);
    let list = |server: &Serving| {
        scratch.run(&format!("list mcp://{} -k Secret -o jsonl", server.address))
    };
    let denied = list(&serve(&scratch, "."));
    assert_eq!((denied.code, denied.stdout.as_str()), (1, ""));
    assert!(denied.stderr.contains("served only if --kind names it"), "{}", denied.stderr);
    assert!(list(&serve(&scratch, ". -k Secret")).success().contains("hunter2"));
}

#[test]
fn a_source_that_is_late_is_reported_and_waited_for() {
    let scratch = Scratch::with(&[("a.yaml", BROKEN)]);
    let upstream = serve(&scratch, ".");
    let mut server = serve(&scratch, &format!("xds://{} --timeout 100ms", upstream.address));
    assert!(server.log.any(|line| line.unwrap().contains("did not sync within 100ms")));
    scratch.write("a.yaml", &rule("a", "{}"));
    let listed = scratch.run(&format!("list mcp://{} -o jsonl", server.address));
    assert_eq!(listed.stdout.lines().count(), 1, "{}", listed.stderr);
}

#[test]
fn it_refuses_to_start_when_it_would_expose_too_much_or_lacks_a_file() {
    let scratch = Scratch::with(&[("rows.txt", "mcp rule")]);
    for (args, code, expected) in [
        (". --listen 192.0.2.1:9901", 1, "--client-ca, or --allow-unauthenticated"),
        (". --listen 192.0.2.1:9901 --tls-cert c --tls-key k", 1, "is not a loopback address"),
        ("k8s:///absent --listen 127.0.0.1:0", 1, "only if --kind names them"),
        ("kube+any:///absent --listen 127.0.0.1:0", 1, "only if --kind names them"),
        (". --listen 127.0.0.1:0 --collections rows.txt", 1, "rows.txt: line 1: "),
        (". --listen 127.0.0.1:0 --descriptor absent.pb", 1, "absent.pb"),
        (". --listen 127.0.0.1:0 --client-ca ca", 2, "--tls-cert"),
        (". --listen 9901", 2, "--listen"),
    ] {
        let run = scratch.run(&format!("serve {args}"));
        assert_eq!(run.code, code, "{args}");
        assert!(run.stderr.contains(expected), "{args}: {}", run.stderr);
    }
}

#[test]
fn a_resource_that_its_schema_refuses_is_not_served() {
    let scratch =
        Scratch::with(&[("s", "{required: ['n']}"), ("c/a.yaml", &rule("a", "{'n': 1}"))]);
    let server = serve(&scratch, "c --schema s");
    let watch = scratch.watch(&format!("watch mcp://{} -o jsonl --changes-only", server.address));
    watch.event("synced");
    scratch.write("c/a.yaml", &rule("a", "{}"));
    assert!(watch.event("error")["message"].as_str().unwrap().contains("required"));
    scratch.write("c/a.yaml", &rule("a", "{'n': 2}"));
    let update = std::iter::repeat_with(|| watch.line()).find(|line| line.contains("update"));
    assert!(update.unwrap().contains(r#""n":2"#));
}

#[test]
fn get_tells_an_absent_resource_from_a_kind_that_is_not_served() {
    let scratch = Scratch::with(&[("a.yaml", &rule("a", "{}"))]);
    let server = serve(&scratch, ". -k rule");
    let get = |key| scratch.run(&format!("get mcp://{} {key}", server.address)).stderr;
    let absent = format!("error: b.rule.shop was not found in mcp://{}\n", server.address);
    assert_eq!(get("b.rule.shop"), absent);
    assert!(get("b.handler.shop").contains("handler is served only if --kind names it"));
}
