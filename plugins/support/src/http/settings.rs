//! The options that every HTTP backend has.

use std::time::Duration;

use liveconf_core::backend::{Config, Credential};
use liveconf_tls::{Identity, Pem, Rotating};
use rustls::ClientConfig;

use super::proxy::Proxy;
use crate::Backoff;
use crate::options::{count_limit, duration, flag, number, time_limit};

/// How to connect, and how patient to be.
#[derive(Clone)]
pub struct Settings {
    pub(super) tls: Tls,
    /// For any host, whatever the environment says.
    pub(super) proxy: Option<Proxy>,
    pub(super) dial_timeout: Duration,
    pub(super) dial_keep_alive: Duration,
    pub(super) tls_handshake_timeout: Duration,
    pub(super) idle_timeout: Duration,
    max_idle: [usize; 2],
    pub(super) reuse: bool,
    pub(super) timeout: Duration,
    pub(super) max_reply_size: usize,
    /// The most connections that the user allows. The backend divides them among its clients.
    pub max_connections: usize,
    backoff: Duration,
    max_backoff: Duration,
}

#[derive(Clone, Default)]
pub(super) struct Tls {
    authority: Option<Pem>,
    authority_folder: Option<Pem>,
    certificate: Option<Pem>,
    key: Option<Pem>,
    pub server_name: Option<String>,
    skip_verify: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tls: Tls::default(),
            proxy: None,
            dial_timeout: Duration::from_secs(30),
            dial_keep_alive: Duration::from_secs(30),
            tls_handshake_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_secs(5),
            max_idle: [usize::MAX, 100],
            reuse: true,
            timeout: Duration::from_secs(15),
            max_reply_size: 256 << 20,
            max_connections: usize::MAX,
            backoff: Duration::from_millis(250),
            max_backoff: Duration::from_secs(10),
        }
    }
}

impl Settings {
    /// The parameters that [`set`](Self::set) takes.
    pub(super) const PARAMETERS: [&str; 18] = [
        "ca-file",
        "ca-path",
        "cert-file",
        "key-file",
        "server-name",
        "verify",
        "dial-keep-alive",
        "dial-timeout",
        "disable-keep-alives",
        "idle-conn-timeout",
        "max-idle-conns",
        "max-idle-conns-per-host",
        "max-conns-per-host",
        "tls-handshake-timeout",
        "timeout",
        "max-reply-size",
        "backoff",
        "max-backoff",
    ];

    /// Sets one option. An empty file or name unsets it.
    ///
    /// Besides the parameters it takes `skip-verify` and `proxy`, for backends that have them.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let given = Some(value).filter(|value| !value.is_empty());
        let file = || given.map(|path| Pem::File(path.into()));
        match name {
            "ca-file" => self.tls.authority = file(),
            "ca-path" => self.tls.authority_folder = given.map(|path| Pem::Folder(path.into())),
            "cert-file" => self.tls.certificate = file(),
            "key-file" => self.tls.key = file(),
            "server-name" => self.tls.server_name = given.map(String::from),
            "verify" => self.tls.skip_verify = !flag(value)?,
            "skip-verify" => self.tls.skip_verify = flag(value)?,
            "proxy" => self.proxy = given.map(Proxy::parse).transpose()?,
            "dial-keep-alive" => self.dial_keep_alive = duration(value)?,
            "dial-timeout" => self.dial_timeout = time_limit(value)?,
            "disable-keep-alives" => self.reuse = !flag(value)?,
            "idle-conn-timeout" => self.idle_timeout = time_limit(value)?,
            "max-idle-conns" => self.max_idle[0] = count_limit(value)?,
            "max-idle-conns-per-host" => self.max_idle[1] = count_limit(value)?,
            "max-conns-per-host" => self.max_connections = count_limit(value)?,
            "tls-handshake-timeout" => self.tls_handshake_timeout = time_limit(value)?,
            "timeout" => self.timeout = time_limit(value)?,
            "max-reply-size" => self.max_reply_size = number(value, 1..=u32::MAX as usize)?,
            "backoff" => self.backoff = duration(value)?,
            "max-backoff" => self.max_backoff = time_limit(value)?,
            _ => return Err("there is no such option".into()),
        }
        Ok(())
    }

    /// Trusts the authorities in a PEM text, and no others.
    pub fn trust(&mut self, pem: Vec<u8>) {
        self.tls.authority = Some(Pem::Text(pem));
    }

    /// Takes the credentials `ca`, `cert` and `key`, which win over the options for their files.
    pub fn take_credentials(&mut self, config: &Config) {
        let Tls { authority, certificate, key, .. } = &mut self.tls;
        for (name, slot) in [("ca", authority), ("cert", certificate), ("key", key)] {
            match config.credential(name) {
                Some(Credential { file: Some(file), .. }) => *slot = Some(Pem::File(file.clone())),
                Some(credential) => *slot = Some(Pem::Text(credential.value.clone())),
                None => {}
            }
        }
    }

    /// Fresh pauses between retries. They are never so short that retrying spins.
    pub fn backoff(&self) -> Backoff {
        let shortest = Duration::from_millis(10);
        Backoff::new(self.backoff.max(shortest), self.max_backoff.max(shortest))
    }

    pub(super) fn max_idle(&self) -> usize {
        self.max_idle[0].min(self.max_idle[1])
    }
}

impl Tls {
    pub fn config(&self) -> Result<Rotating<ClientConfig>, String> {
        let identity = match (self.certificate.clone(), self.key.clone()) {
            (None, Some(_)) => return Err("a client key needs its certificate".into()),
            (None, None) => None,
            (Some(certificate), key) => {
                Some(Identity { key: key.unwrap_or_else(|| certificate.clone()), certificate })
            }
        };
        let authority = self.authority.clone().or_else(|| self.authority_folder.clone());
        Ok(Rotating::https(identity, authority, !self.skip_verify))
    }
}
