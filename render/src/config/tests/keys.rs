//! consul-template's full lists of keys and flags, and our own few.

use super::*;

/// `KEY = VALUE [FLAG]`, with values that are not the defaults. `X` is each server's block, and
/// Nomad's has no flags.
const KEYS: &str = r#"
block_query_wait = "7s"
err_on_failed_lookup = true
kill_signal = "SIGTERM" -kill-signal=SIGTERM
log_format = "json" -log-format=json
log_level = "info" -log-level=info
max_stale = "7s" -max-stale=7s
once = true -once
parseonly = true -parse-only
pid_file = "a" -pid-file=a
plugin_dir = ["a"] -plugin-dir=a
reload_signal = "SIGUSR1" -reload-signal=sigusr1
show_secrets = true -show-secrets
state_dir = "a" -state-dir=a
record = "a" -record=a
status_addr = "127.0.0.1:7" -status-addr=127.0.0.1:7
timeout = "7s" -timeout=7s
template_error_fatal = false -template-error-fatal=false
wait = "2s:3s" -wait=2s:3s
wait.min = "7s"
wait.max = "7s"
wait.bool = false
default_delimiters.left = "<" -default-left-delimiter=<
default_delimiters.right = ">" -default-right-delimiter=>
syslog.enabled = false -syslog=false
syslog.facility = "USER" -syslog-facility=USER
syslog.name = "a" -syslog-name=a
log_file.path = "a" -log-file=a
log_file.log_rotate_bytes = 7 -log-rotate-bytes=7
log_file.log_rotate_duration = "7s" -log-rotate-duration=7s
log_file.log_rotate_max_files = 7 -log-rotate-max-files=7
deduplicate.enabled = false -dedup=false
deduplicate.prefix = "a"
deduplicate.ttl = "7s"
exec.command = "a,b" -exec=a,b
exec.kill_signal = "SIGTERM" -exec-kill-signal=SIGTERM
exec.kill_timeout = "7s" -exec-kill-timeout=7s
exec.reload_signal = "SIGUSR1" -exec-reload-signal=SIGUSR1
exec.splay = "7s" -exec-splay=7s
exec.env.pristine = true -exec-env-pristine
exec.env.custom = ["A=1,2"] -exec-env-custom=A=1,2
exec.env.allowlist = ["A"] -exec-env-allowlist=A
exec.env.whitelist = ["B"]
exec.env.denylist = ["A"] -exec-env-denylist=A
exec.env.blacklist = ["B"]
consul = "b:1"
consul.token_file = "a" -consul-token-file=a
consul.max_connections = 7 -consul-max-connections=7
consul.auth.enabled = false
consul.auth.username = "a" -consul-auth=a
consul.auth.password = "a" -consul-auth=base:a
consul.retry.backoff = "8s" -retry=8s
vault.client_user_agent = "a" -vault-client-user-agent=a
vault.default_lease_duration = "7s" -vault-default-lease-duration=7s
vault.k8s_auth_role_name = "a"
vault.k8s_service_account_token = "a"
vault.k8s_service_account_token_path = "a"
vault.k8s_service_mount_path = "a"
vault.lease_renewal_threshold = 0.5
vault.renew_token = true -vault-renew-token
vault.unwrap_token = true -vault-unwrap-token
vault.vault_agent_token_file = "a" -vault-agent-token-file=a
vault.transport.max_conns_per_host = 8 -vault-transport-max-conns-per-host=8
nomad.auth_username = "a"
nomad.auth_password = "a"
X.address = "a:1" -X-addr=a:1
X.namespace = "a"
X.token = "a" -X-token=a
X.retry.enabled = false -X-retry=false
X.retry.attempts = 7 -X-retry-attempts=7
X.retry.backoff = "7s" -X-retry-backoff=7s
X.retry.max_backoff = "7s" -X-retry-max-backoff=7s
X.ssl.enabled = false -X-ssl=false
X.ssl.verify = false -X-ssl-verify=false
X.ssl.ca_cert = "a" -X-ssl-ca-cert=a
X.ssl.ca_cert_bytes = "a"
X.ssl.ca_path = "a" -X-ssl-ca-path=a
X.ssl.cert = "a" -X-ssl-cert=a
X.ssl.key = "a" -X-ssl-key=a
X.ssl.server_name = "a" -X-ssl-server-name=a
X.transport.dial_keep_alive = "7s" -X-transport-dial-keep-alive=7s
X.transport.dial_timeout = "7s" -X-transport-dial-timeout=7s
X.transport.disable_keep_alives = true -X-transport-disable-keep-alives
X.transport.idle_conn_timeout = "7s"
X.transport.max_conns_per_host = 7
X.transport.max_idle_conns = 6
X.transport.max_idle_conns_per_host = 7 -X-transport-max-idle-conns-per-host=7
X.transport.tls_handshake_timeout = "7s" -X-transport-tls-handshake-timeout=7s
"#;

const TEMPLATE_KEYS: &str = r#"
source = "a"
destination = "a"
backup = true
bundle = "a"
check_command = "a"
check_timeout = "7s"
destination_dir = "a"
in_place = true
max_shrink = "7%"
command = "a"
command_timeout = "7s"
create_dest_dirs = false
error_fatal = false
error_on_missing_key = true
function_denylist = ["a"]
function_blacklist = ["b"]
user = "a"
group = "a"
uid = 7
gid = 7
left_delimiter = "a"
right_delimiter = "a"
perms = 0640
sandbox_path = "a"
wait = "2s:3s"
wait.min = "7s"
exec.command = ["b","c"]
exec.timeout = "8s"
exec.env.pristine = true
exec.env.custom = ["A=1"]
exec.env.allowlist = ["A"]
exec.env.denylist = ["A"]
"#;

/// Turns on each block whose other keys would have no effect.
const BASE: &str = r#"
    template { source = "base" }
    wait { min = "1s" }
    syslog { name = "base" }
    log_file { path = "base" }
    deduplicate { prefix = "base" }
    exec { command = "base" }
    consul { auth { username = "base" } ssl { cert = "base" } }
    vault { k8s_auth_role_name = "base" ssl { cert = "base" } }
    nomad { ssl { cert = "base" } }
"#;

/// Each row as HCL, with its flag.
fn rows(table: &str) -> Vec<(String, Option<String>)> {
    let row = |line: &str, server: &str| {
        let line = line.replace('X', server);
        let words: Vec<_> = line.split(' ').collect();
        let nesting = " }".repeat(words[0].matches('.').count());
        let text = format!("{} = {}{nesting}", words[0].replace('.', " { "), words[2]);
        (text, words.get(3).filter(|_| server != "nomad").map(|flag| flag.to_string()))
    };
    let lines = table.trim().lines();
    let servers =
        |line: &str| if line.starts_with('X') { &["consul", "vault", "nomad"][..] } else { &[""] };
    lines.flat_map(|line| servers(line).iter().map(move |server| row(line, server))).collect()
}

fn assert_all_differ<T: PartialEq>(table: &str, read: impl Fn(&str) -> T) {
    let mut seen = vec![("the base".to_owned(), read(""))];
    for (text, _) in rows(table) {
        let settings = read(&text);
        assert_eq!(seen.iter().find(|it| it.1 == settings).map(|it| &it.0), None, "{text}");
        seen.push((text, settings));
    }
}

#[test]
fn each_key_has_an_effect_of_its_own() {
    assert_all_differ(KEYS, |text| config(&format!("{BASE}{text}")));
    assert_all_differ(TEMPLATE_KEYS, template);
}

#[test]
fn the_query_settings_of_deduplication_turn_it_on_and_apply_if_shorter() {
    for key in ["max_stale", "block_query_wait"] {
        let given = |top: &str, own: &str| {
            let mut it = config(&format!("{top} deduplicate {{ {own} }}"));
            (it.deduplicate, it.sources.remove("consul"))
        };
        let [short, long] = ["1s", "7m"].map(|time| format!("{key} = {time:?}"));
        let shortened = given(&short, "enabled = true");
        assert!(given("", &short) == shortened, "{key}");
        assert!(given(&long, &short) == shortened && given(&short, &long) == shortened, "{key}");
        assert!(given("", &format!("{short} enabled = false")) == given("", ""), "{key}");
    }
    for text in ["", r#"deduplicate { max_stale = "7m" block_query_wait = "7m" }"#] {
        let (it, expected) = (config(text), [Some("2000000000ns"), Some("60000000000ns")]);
        assert_eq!([option(&it, "max-stale"), option(&it, "wait")], expected);
    }
}

#[test]
fn a_source_stands_in_for_a_server_unless_it_selects_that_plugin() {
    for (url, expected) in [("consul://", false), ("consul+https://a", false), ("./consul", true)] {
        let it = config(&format!("source \"consul\" {{ url = {url:?} }}"));
        assert_eq!(it.sources["consul"].stands_in("consul"), expected, "{url}");
    }
}

#[test]
fn keys_that_consul_template_ignores_are_accepted() {
    let idle = r#"vault { enabled = true } nomad { enabled = true } exec { enabled = false timeout = "1s" }"#;
    assert!(config(&format!("{BASE}{idle}")) == config(BASE));
    let idle =
        r#"exec { reload_signal = "SIGHUP" kill_signal = "" kill_timeout = "1s" splay = "1s" }"#;
    assert_eq!(template(idle), template(""));
}

#[test]
fn each_flag_does_what_its_key_does() {
    let mut tested =
        ["-config", "-template", "-source", "-dry", "-diff", "-v", "-version", "-h", "-help"]
            .map(String::from)
            .to_vec();
    for (text, flag) in rows(KEYS) {
        let Some(flag) = flag else { continue };
        let by_flag = load(&flag, &[("CT_LOCAL_CONFIG", BASE)]).unwrap();
        assert!(by_flag == config(&format!("{BASE}{text}")), "{flag}");
        tested.push(flag.split('=').next().unwrap().into());
    }
    tested.sort();
    tested.dedup();
    let help = flags::help();
    let lines = help.lines().filter(|line| line.starts_with("  -"));
    let mut listed: Vec<_> = lines.filter_map(|line| line.split_whitespace().next()).collect();
    listed.sort();
    assert_eq!(listed, tested);
}

#[test]
fn the_manual_names_each_key_and_flag() {
    let manual = include_str!("../../../../docs/render-config.md");
    for line in [KEYS, TEMPLATE_KEYS].iter().flat_map(|table| table.trim().lines()) {
        let words: Vec<_> = line.split(' ').collect();
        let key = words[0].rsplit('.').next().unwrap();
        assert!(manual.contains(&format!("{key}`")), "{key}");
        if let Some(flag) = words.get(3).and_then(|flag| flag.split('=').next()) {
            let named = |server| manual.contains(&format!("`{}`", flag.replace('X', server)));
            assert!(named("X") || named("consul") && named("vault"), "{flag}");
        }
    }
}
