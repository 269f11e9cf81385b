//! A config with every block.

use super::*;

fn example() -> Config {
    config(include_str!("example.hcl"))
}

#[test]
fn its_template_has_all_its_fields() {
    let destination = Destination {
        path: "/etc/proxy.conf".into(),
        perms: Some(0o640),
        user: Some("1000".into()),
        group: Some("proxy".into()),
        backup: true,
        create_dirs: false,
        in_place: false,
    };
    let text = Text::Inline(br#"{{ keyOrDefault "proxy/limit@east" "5" }}"#.into());
    let expected = TemplateConfig {
        destination,
        command: Command::from_words(["reload", "proxy"]),
        command_timeout: seconds(40),
        error_fatal: false,
        error_on_missing_key: true,
        left_delimiter: "{{".into(),
        right_delimiter: "}}".into(),
        wait: Some(Wait { min: seconds(2), max: seconds(10) }),
        ..TemplateConfig::new(text, "".into())
    };
    assert_eq!(example().templates, [expected]);
}

#[test]
fn its_process_and_log_are_as_written() {
    let it = example();
    assert_eq!((it.kill_signal, it.pid_file), (Some(Signal::TERM), Some("/run/render.pid".into())));
    let child = ChildSettings {
        command: Command::from_words(["/usr/sbin/proxy", "-db"]).unwrap(),
        reload_signal: Some(None),
        kill_signal: Some(Signal::INT),
        kill_timeout: seconds(2),
        splay: seconds(5),
        environment: Environment {
            pristine: false,
            custom: vec!["PATH=$PATH:/opt/bin".into()],
            allowlist: vec!["CONSUL_*".into()],
            denylist: vec!["VAULT_*".into()],
        },
    };
    assert_eq!(it.exec, Some(child));
    let file = LogFileConfig {
        path: "/var/log/render.log".into(),
        max_bytes: Some(1_024_000),
        max_age: Some(seconds(10_800)),
        max_files: Some(10),
    };
    let syslog = SyslogConfig { facility: "LOCAL5".into(), name: "consul-template".into() };
    assert_eq!((it.log.file, it.log.syslog, it.log.warnings), (Some(file), Some(syslog), vec![]));
    let shared = it.deduplicate.unwrap();
    assert_eq!((shared.prefix.as_str(), shared.ttl), ("render/shared/", seconds(15)));
}

#[test]
fn its_servers_are_as_written() {
    let it = example();
    let options =
        it.sources["consul"].options.iter().map(|(name, value)| format!("{name}={value}"));
    assert_eq!(
        options.collect::<Vec<_>>().join(" "),
        "address=consul.internal:8501 env=false max-stale=600000000000ns wait=45000000000ns \
         backoff=100000000ns max-backoff=120000000000ns verify=false ca-file=/tls/ca.pem \
         ca-path=tls/authorities/ cert-file=/tls/client.pem key-file=/tls/client.key \
         server-name=agent.dc1 dial-keep-alive=10000000000ns dial-timeout=11000000000ns \
         disable-keep-alives=true max-idle-conns-per-host=50 tls-handshake-timeout=12000000000ns"
    );
    assert_eq!(it.sources["consul"].url, "consul+https://");
    assert_eq!(credential(&it, "auth").unwrap(), "proxy:open sesame");
    assert_eq!(credential(&it, "token"), None);
    let (vault, nomad) = (&it.vault, &it.sources["nomad"]);
    assert_eq!((vault.keeps_token_alive, vault.renewal_threshold), (true, 0.8));
    assert!(nomad.credentials == [("token".into(), Credential::Value("reader".into()))]);
    assert_eq!(nomad.retry.attempts, Some(2));
}
