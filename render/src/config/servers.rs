//! The blocks that all servers have.

use std::path::PathBuf;

use super::resolve::{path, text};
use super::{Retry, schema};

/// What applies if the address is an `https://` one.
#[derive(Clone, Debug, PartialEq)]
pub struct Tls {
    pub verify: bool,
    pub ca_file: Option<PathBuf>,
    pub ca_folder: Option<PathBuf>,
    pub ca_pem: Option<String>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub server_name: Option<String>,
}

impl Retry {
    pub(super) fn of(given: &schema::Retry) -> Self {
        let default = Self::default();
        let attempts = match (given.enabled, given.attempts) {
            (Some(false), _) => Some(0),
            (_, Some(attempts)) => u32::try_from(attempts).ok().filter(|attempts| *attempts > 0),
            (_, None) => default.attempts,
        };
        Self {
            attempts,
            explicit: given.enabled == Some(false) || given.attempts.is_some(),
            backoff: given.backoff.unwrap_or(default.backoff),
            max_backoff: given.max_backoff.unwrap_or(default.max_backoff),
        }
    }
}

impl Tls {
    pub(super) fn of(given: Option<&schema::Ssl>) -> Self {
        let given = given.cloned().unwrap_or_default();
        let cert_file = path(&given.cert);
        Self {
            verify: given.verify.unwrap_or(true),
            ca_file: path(&given.ca_cert),
            ca_folder: path(&given.ca_path),
            ca_pem: text(&given.ca_cert_bytes),
            key_file: cert_file.clone().map(|cert| path(&given.key).unwrap_or(cert)),
            cert_file,
            server_name: text(&given.server_name),
        }
    }
}

impl schema::Auth {
    pub(super) fn is_on(&self) -> bool {
        self.enabled.unwrap_or(text(&self.username).or(text(&self.password)).is_some())
    }

    /// `USER[:PASSWORD]`, if it is on.
    pub(super) fn joined(&self) -> Option<String> {
        let user = self.is_on().then(|| self.username.clone().unwrap_or_default())?;
        Some(text(&self.password).map(|password| format!("{user}:{password}")).unwrap_or(user))
    }
}

impl schema::Ssl {
    /// For Consul and Nomad, any other field turns it on.
    pub(super) fn is_on(&self) -> bool {
        let files = [&self.ca_cert, &self.ca_path, &self.cert, &self.key];
        self.enabled.unwrap_or(
            self.verify.is_some()
                || files.into_iter().any(|file| path(file).is_some())
                || text(&self.ca_cert_bytes).or(text(&self.server_name)).is_some(),
        )
    }
}
