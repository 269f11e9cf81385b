//! Every key of the config, once. A field's name is its key, and its type says how it is read and
//! how a later value meets an earlier one:
//!
//! | Type | A later value |
//! |---|---|
//! | `Option<T>` | replaces |
//! | `Vec<T>`, `Repeated<T>` | is appended |
//! | a block, or a `BTreeMap` of labelled blocks | merges field by field |

mod merge;
mod scalars;
mod shorthand;

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use self::merge::blocks;
pub use self::merge::{Block, Reader, Repeated, Setting, Sticky};
pub use self::scalars::{Account, Bytes, Mode, Percentage, SignalName, Words, parse_bool};

blocks! {
    /// What the user has said, with no defaults. It holds secrets, so it cannot be printed.
    Settings {
        block_query_wait: Option<Duration>,
        consul: Consul,
        deduplicate: Deduplicate,
        default_delimiters: Delimiters,
        err_on_failed_lookup: Sticky,
        exec: Exec,
        kill_signal: Option<SignalName>,
        log_file: LogFile,
        log_format: Option<String>,
        log_level: Option<String>,
        max_stale: Option<Duration>,
        nomad: Nomad,
        once: Option<bool>,
        parse_only | parseonly: Option<bool>,
        pid_file: Option<PathBuf>,
        plugin_dir: Vec<PathBuf>,
        reload_signal: Option<SignalName>,
        show_secrets: Option<bool>,
        status_addr: Option<String>,
        source: BTreeMap<String, Source>,
        state_dir: Option<PathBuf>,
        record: Option<PathBuf>,
        syslog: Syslog,
        template: Repeated<Template>,
        template_error_fatal: Option<bool>,
        timeout: Option<Duration>,
        vault: Vault,
        wait: Wait,
    }

    Template or shorthand::template {
        backup: Option<bool>,
        bundle: Option<String>,
        check_command: Option<Words>,
        check_timeout: Option<Duration>,
        command: Option<Words>,
        command_timeout: Option<Duration>,
        contents: Option<Bytes>,
        create_dest_dirs: Option<bool>,
        destination: Option<PathBuf>,
        destination_dir: Option<PathBuf>,
        error_fatal: Option<bool>,
        error_on_missing_key: Option<bool>,
        exec: Exec,
        function_denylist | function_blacklist: Vec<String>,
        gid: Option<Account>,
        group: Option<Account>,
        in_place: Option<bool>,
        left_delimiter: Option<String>,
        max_shrink: Option<Percentage>,
        max_shrink_hold: Option<Duration>,
        perms: Option<Mode>,
        right_delimiter: Option<String>,
        sandbox_path: Option<PathBuf>,
        source: Option<PathBuf>,
        uid: Option<Account>,
        user: Option<Account>,
        wait: Wait,
    }

    Source {
        credential_files: BTreeMap<String, Option<PathBuf>>,
        credentials: BTreeMap<String, Option<String>>,
        options: BTreeMap<String, Option<String>>,
        retry: Retry,
        url: Option<String>,
    }

    Exec {
        command: Option<Words>,
        enabled: Option<bool>,
        env: ExecEnv,
        kill_signal: Option<SignalName>,
        kill_timeout: Option<Duration>,
        reload_signal: Option<SignalName>,
        splay: Option<Duration>,
        timeout: Option<Duration>,
    }

    ExecEnv {
        allowlist | whitelist: Vec<String>,
        custom: Vec<String>,
        denylist | blacklist: Vec<String>,
        pristine: Option<bool>,
    }

    Wait or shorthand::wait {
        enabled | bool: Option<bool>,
        max: Option<Duration>,
        min: Option<Duration>,
    }

    Delimiters {
        left: Option<String>,
        right: Option<String>,
    }

    Deduplicate {
        block_query_wait: Option<Duration>,
        enabled: Option<bool>,
        max_stale: Option<Duration>,
        prefix: Option<String>,
        ttl: Option<Duration>,
    }

    LogFile {
        log_rotate_bytes: Option<i64>,
        log_rotate_duration: Option<Duration>,
        log_rotate_max_files: Option<i64>,
        path: Option<PathBuf>,
    }

    Syslog {
        enabled: Option<bool>,
        facility: Option<String>,
        name: Option<String>,
    }

    Consul or shorthand::consul {
        address: Option<String>,
        auth: Auth,
        max_connections: Option<NonZeroU16>,
        namespace: Option<String>,
        retry: Retry,
        ssl: Ssl,
        token: Option<String>,
        token_file: Option<PathBuf>,
        transport: Transport,
    }

    Vault {
        address: Option<String>,
        client_user_agent: Option<String>,
        default_lease_duration: Option<Duration>,
        enabled: Option<bool>,
        k8s_auth_role_name: Option<String>,
        k8s_service_account_token: Option<String>,
        k8s_service_account_token_path: Option<PathBuf>,
        k8s_service_mount_path: Option<String>,
        lease_renewal_threshold: Option<f64>,
        namespace: Option<String>,
        renew_token: Option<bool>,
        retry: Retry,
        ssl: Ssl,
        token: Option<String>,
        transport: Transport,
        unwrap_token: Option<bool>,
        vault_agent_token_file: Option<PathBuf>,
    }

    Nomad {
        address: Option<String>,
        auth_password: Option<String>,
        auth_username: Option<String>,
        enabled: Option<bool>,
        namespace: Option<String>,
        retry: Retry,
        ssl: Ssl,
        token: Option<String>,
        transport: Transport,
    }

    Auth or shorthand::auth {
        enabled: Option<bool>,
        password: Option<String>,
        username: Option<String>,
    }

    Retry {
        attempts: Option<i64>,
        backoff: Option<Duration>,
        enabled: Option<bool>,
        max_backoff: Option<Duration>,
    }

    Ssl {
        ca_cert: Option<PathBuf>,
        ca_cert_bytes: Option<String>,
        ca_path: Option<PathBuf>,
        cert: Option<PathBuf>,
        enabled: Option<bool>,
        key: Option<PathBuf>,
        server_name: Option<String>,
        verify: Option<bool>,
    }

    Transport {
        dial_keep_alive: Option<Duration>,
        dial_timeout: Option<Duration>,
        disable_keep_alives: Option<bool>,
        idle_conn_timeout: Option<Duration>,
        max_conns_per_host: Option<i64>,
        max_idle_conns: Option<i64>,
        max_idle_conns_per_host: Option<i64>,
        tls_handshake_timeout: Option<Duration>,
    }
}
