//! Every flag, once: its name, the word for its value, what it sets, and its help.

use std::sync::LazyLock;

pub(super) struct Flag {
    pub name: String,
    /// Empty for a switch, which takes a value only after `=`.
    pub placeholder: &'static str,
    /// The config key that it sets. Empty for those that the parser knows by name.
    pub key: String,
    pub help: &'static str,
}

impl Flag {
    pub fn takes_secret(&self) -> bool {
        ["TOKEN", "PASSWORD", "VALUE"].iter().any(|word| self.placeholder.contains(word))
    }
}

type Row = (&'static str, &'static str, &'static str, &'static str);

#[rustfmt::skip]
const SECTIONS: &[(&str, &[Row])] = &[
    ("Templates", &[
        ("config", "PATH", "", "Read a config file, or every file below a folder. May be repeated"),
        ("template", "SOURCE[:DESTINATION[:COMMAND]]", "template", "Render SOURCE to DESTINATION, and run COMMAND if that changed it. May be repeated"),
        ("record", "FOLDER", "record", "Save what Consul, Vault and Nomad answer as fixtures, with placeholders for secrets"),
        ("source", "NAME=URL", "", "Name a store for resources and resource, or replace consul, vault or nomad. May be repeated"),
        ("once", "", "once", "Render each template once, and exit"),
        ("dry", "", "", "Print each file that would change. Write nothing, and run no command"),
        ("diff", "", "", "As -dry, but print how each file would differ"),
        ("show-secrets", "", "show_secrets", "Print diffs and checkers' output even for templates that read secrets"),
        ("timeout", "DURATION", "timeout", "Exit 14, naming what is missing, unless every template has rendered by then"),
        ("parse-only", "", "parse_only", "Check the config and the templates' syntax, and run nothing"),
        ("wait", "MIN[:MAX]", "wait", "Render after MIN without a change, and no later than MAX (4 x MIN)"),
        ("template-error-fatal", "", "template_error_fatal", "On by default. With =false, a template that fails is logged and skipped"),
        ("default-left-delimiter", "TEXT", "default_delimiters.left", "What opens an action, in place of {{"),
        ("default-right-delimiter", "TEXT", "default_delimiters.right", "What closes an action, in place of }}"),
    ]),
    ("Process", &[
        ("pid-file", "PATH", "pid_file", "Write the process id here"),
        ("status-addr", "HOST:PORT", "status_addr", "Serve /healthz, /readyz, /metrics and /status here"),
        ("kill-signal", "SIGNAL", "kill_signal", "The signal that stops it (SIGINT)"),
        ("reload-signal", "SIGNAL", "reload_signal", "The signal that reloads the config and templates (SIGHUP)"),
        ("state-dir", "PATH", "state_dir", "The folder for what must outlast a restart"),
        ("plugin-dir", "PATH", "plugin_dir", "Look for backend plugins here first. May be repeated"),
        ("v", "", "", "Same as -version"),
        ("version", "", "", "Print the version"),
        ("h", "", "", "Same as -help"),
        ("help", "", "", "Print this help"),
    ]),
    ("Child process", &[
        ("exec", "COMMAND", "exec.command", "Run and supervise this once every template has rendered"),
        ("exec-reload-signal", "SIGNAL", "exec.reload_signal", "Send this on a change, in place of a restart"),
        ("exec-kill-signal", "SIGNAL", "exec.kill_signal", "The signal that asks the child to stop (SIGINT)"),
        ("exec-kill-timeout", "DURATION", "exec.kill_timeout", "How long the child has to stop before it is killed (30s)"),
        ("exec-splay", "DURATION", "exec.splay", "Wait at random up to this long before a reload or restart"),
        ("exec-env-pristine", "", "exec.env.pristine", "Let the child inherit no variables"),
        ("exec-env-custom", "NAME=VALUE", "exec.env.custom", "Give the child this variable. May be repeated"),
        ("exec-env-allowlist", "PATTERN", "exec.env.allowlist", "Let it inherit only the variables that match. May be repeated"),
        ("exec-env-denylist", "PATTERN", "exec.env.denylist", "Withhold the variables that match. May be repeated"),
    ]),
    ("Log", &[
        ("log-level", "LEVEL", "log_level", "One of trace, debug, info, warn (the default) and err"),
        ("log-format", "FORMAT", "log_format", "One of text (the default) and json"),
        ("log-file", "PATH", "log_file.path", "Also log to files named after this path"),
        ("log-rotate-bytes", "NUMBER", "log_file.log_rotate_bytes", "Start a new log file at this size"),
        ("log-rotate-duration", "DURATION", "log_file.log_rotate_duration", "Start a new log file at this age (24h)"),
        ("log-rotate-max-files", "NUMBER", "log_file.log_rotate_max_files", "How many old log files to keep: 0 for all, -1 for none (0)"),
        ("syslog", "", "syslog.enabled", "Also log to syslog"),
        ("syslog-facility", "NAME", "syslog.facility", "The syslog facility (LOCAL0)"),
        ("syslog-name", "NAME", "syslog.name", "The program's name in syslog (consul-template)"),
    ]),
    ("Consul", &[
        ("consul-addr", "ADDRESS", "consul.address", "HOST:PORT, or an http://, https:// or unix:// address (127.0.0.1:8500)"),
        ("consul-token", "TOKEN", "consul.token", "The ACL token"),
        ("consul-token-file", "PATH", "consul.token_file", "A file that holds the ACL token. It beats -consul-token"),
        ("consul-auth", "USER[:PASSWORD]", "consul.auth", "HTTP basic authentication"),
        ("consul-max-connections", "NUMBER", "consul.max_connections", "The most connections to hold, however many queries there are"),
        ("max-stale", "DURATION", "max_stale", "How far behind the leader an answer may be; 0 asks the leader (2s)"),
        ("dedup", "", "deduplicate.enabled", "Let one instance query Consul for all that have the same template"),
        ("retry", "DURATION", "consul.retry.backoff", "Same as -consul-retry-backoff"),
    ]),
    ("Vault", &[
        ("vault-addr", "ADDRESS", "vault.address", "Vault's URL (https://127.0.0.1:8200)"),
        ("vault-token", "TOKEN", "vault.token", "The token"),
        ("vault-agent-token-file", "PATH", "vault.vault_agent_token_file", "A file in which Vault Agent keeps the token"),
        ("vault-renew-token", "", "vault.renew_token", "Renew the token. On by default, unless Vault Agent keeps it"),
        ("vault-unwrap-token", "", "vault.unwrap_token", "The token wraps the real one"),
        ("vault-default-lease-duration", "DURATION", "vault.default_lease_duration", "The lifetime of a secret that states none (5m)"),
        ("vault-client-user-agent", "TEXT", "vault.client_user_agent", "The User-Agent header"),
        ("vault-transport-max-conns-per-host", "NUMBER", "vault.transport.max_conns_per_host", "The most connections to hold; 0 is no limit (0)"),
    ]),
];

/// The sections that also have [`CLIENT`], with their own name before each flag and key.
const CLIENTS: [&str; 2] = ["Consul", "Vault"];

#[rustfmt::skip]
const CLIENT: &[Row] = &[
    ("retry", "", "retry.enabled", "Try a failed request again. On by default"),
    ("retry-attempts", "NUMBER", "retry.attempts", "Give up after this many retries; 0 is never"),
    ("retry-backoff", "DURATION", "retry.backoff", "The pause before the first retry, which then doubles (250ms)"),
    ("retry-max-backoff", "DURATION", "retry.max_backoff", "The longest pause; 0 is no limit (1m)"),
    ("ssl", "", "ssl.enabled", "Use TLS, with the settings below"),
    ("ssl-verify", "", "ssl.verify", "Check the server's certificate. On by default"),
    ("ssl-ca-cert", "PATH", "ssl.ca_cert", "A file of trusted certificates"),
    ("ssl-ca-path", "PATH", "ssl.ca_path", "A folder of trusted certificates"),
    ("ssl-cert", "PATH", "ssl.cert", "The client's certificate"),
    ("ssl-key", "PATH", "ssl.key", "The client's key, if it is not in the certificate's file"),
    ("ssl-server-name", "NAME", "ssl.server_name", "The name to expect in the server's certificate"),
    ("transport-dial-keep-alive", "DURATION", "transport.dial_keep_alive", "The time between TCP keep-alive probes (30s)"),
    ("transport-dial-timeout", "DURATION", "transport.dial_timeout", "How long connecting may take (30s)"),
    ("transport-disable-keep-alives", "", "transport.disable_keep_alives", "Use each connection for one request"),
    ("transport-max-idle-conns-per-host", "NUMBER", "transport.max_idle_conns_per_host", "The most idle connections to keep (100)"),
    ("transport-tls-handshake-timeout", "DURATION", "transport.tls_handshake_timeout", "How long a TLS handshake may take (10s)"),
];

/// The flags under their headings.
pub(super) static FLAGS: LazyLock<Vec<(&str, Vec<Flag>)>> = LazyLock::new(|| {
    let flag = |&(name, placeholder, key, help): &Row| Flag {
        name: name.into(),
        placeholder,
        key: key.into(),
        help,
    };
    let section = |&(title, rows): &(&'static str, &[Row])| {
        let client = title.to_lowercase();
        let shared = CLIENT.iter().filter(|_| CLIENTS.contains(&title)).map(flag).map(|it| Flag {
            name: format!("{client}-{}", it.name),
            key: format!("{client}.{}", it.key),
            ..it
        });
        (title, rows.iter().map(flag).chain(shared).collect())
    };
    SECTIONS.iter().map(section).collect()
});

pub(super) fn all() -> impl Iterator<Item = &'static Flag> {
    FLAGS.iter().flat_map(|(_, flags)| flags)
}
