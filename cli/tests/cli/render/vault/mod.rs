//! Vault's functions, on a real Vault behind a proxy.

mod certificates;
mod leases;
mod optional;
mod reads;
mod secrecy;
mod writes;

use liveconf_testkit::Proxy;
use liveconf_testkit::vault::{ROOT_TOKEN, Vault};
use serde_json::json;

use super::daemon::Daemon;
use crate::support::{Run, Scratch};

/// For a fault before the first render, where the quick retries would run out in two seconds.
const ENDLESS_RETRIES: &str = "-vault-retry-attempts 0";

struct Site {
    scratch: Scratch,
    proxy: Proxy,
    vault: Vault,
    token: String,
}

impl Site {
    fn with(files: &[(&str, &str)]) -> Self {
        Self::on(Vault::start(&[]), files)
    }

    /// Each read of `leased/db` makes a lease.
    fn leasing(ttl: &str, maximum: &str, files: &[(&str, &str)]) -> Self {
        let vault = Vault::start(&["-dev-leased-kv"]);
        vault
            .put("sys/mounts/leased", &json!({"type": "kv", "config": {"max_lease_ttl": maximum}}));
        vault.put("leased/db", &json!({"password": "p", "ttl": ttl}));
        Self::on(vault, files)
    }

    fn on(vault: Vault, files: &[(&str, &str)]) -> Self {
        let (scratch, proxy) = (Scratch::with(files), Proxy::to(vault.address()));
        Self { scratch, proxy, vault, token: ROOT_TOKEN.into() }
    }

    /// Retries are quick, and everything is logged.
    fn flags(&self, more: &str) -> String {
        format!(
            "-vault-addr http://{} -vault-token {} -vault-retry-backoff 20ms \
             -vault-retry-max-backoff 200ms -log-level trace {more}",
            self.proxy.address(),
            self.token
        )
    }

    fn daemon(&self, flags: &str, templates: &[&str]) -> Daemon {
        self.scratch.daemon(&self.flags(flags), templates)
    }

    fn attempt(&self, templates: &[&str]) -> Run {
        self.scratch.render(&self.flags("-once"), templates)
    }

    #[track_caller]
    fn once(&self, templates: &[&str]) -> Run {
        let run = self.attempt(templates);
        assert_eq!(run.code, 0, "{}", run.stderr);
        run
    }

    /// How many of the requests so far have held `words`.
    fn count(&self, words: &str) -> usize {
        self.proxy.requests().iter().filter(|line| line.contains(words)).count()
    }

    /// A new token that may use `paths`.
    fn token_for(&self, paths: &str, ttl: &str) -> String {
        let rule = format!(r#"path "{paths}" {{ capabilities = ["read", "list", "update"] }}"#);
        self.vault.put("sys/policies/acl/own", &json!({"policy": rule}));
        let made = self.vault.put("auth/token/create", &json!({"policies": ["own"], "ttl": ttl}));
        made["auth"]["client_token"].as_str().unwrap().into()
    }
}
