//! The certificates and the token of `mcps://` and `xdss://`.

use std::path::Path;

use http::HeaderValue;
use liveconf_core::backend::{BoxError, Config, Credential, secret_text};
use liveconf_wire::Protocol;
use liveconf_wire::tls::{Identity, Pem, Rotating};
use rustls::ClientConfig;
use rustls::pki_types::ServerName;

use crate::settings::Settings;

const MIXER_CERTIFICATES: &str = "/etc/certs";

pub struct Security {
    pub tls: Rotating<ClientConfig>,
    pub server_name: ServerName<'static>,
    token: Option<Credential>,
}

impl Security {
    /// None for a plain scheme, which refuses whatever would suggest that it is protected.
    pub fn new(config: &Config, settings: &Settings) -> Result<Option<Self>, BoxError> {
        config.check_credentials(&["token", "ca", "cert", "key"])?;
        let parameter = |name: &str| settings.tls_parameters.get(name).map(String::as_str);
        let named = |role: &str| match config.credential(role) {
            Some(Credential { file: Some(file), .. }) => Some(Pem::File(file.clone())),
            Some(credential) => Some(Pem::Text(credential.value.clone())),
            None => parameter(&format!("{role}-file")).map(|file| Pem::File(file.into())),
        };
        let [authority, certificate, key] = ["ca", "cert", "key"].map(named);
        let token = config.credential("token").cloned();
        if !settings.secure {
            let given = [authority, certificate, key].iter().any(Option::is_some);
            return if given || token.is_some() || !settings.tls_parameters.is_empty() {
                Err("certificates and tokens need TLS; use mcps:// or xdss://".into())
            } else {
                Ok(None)
            };
        }

        let as_mixer = settings.protocol == Protocol::Mcp && authority.is_none();
        let folder = parameter("cert-dir").or(as_mixer.then_some(MIXER_CERTIFICATES));
        let in_folder = |name| folder.map(|folder| Pem::File(Path::new(folder).join(name)));
        let pair = match (certificate, key) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => in_folder("cert-chain.pem").zip(in_folder("key.pem")),
            _ => return Err("a client certificate needs both cert and key".into()),
        };
        let identity = pair.map(|(certificate, key)| Identity { certificate, key });
        let tls = Rotating::client(identity, authority.or_else(|| in_folder("root-cert.pem")));

        let host = settings.address.rsplit_once(':').map_or("", |(host, _)| host);
        let name = parameter("server-name").unwrap_or(host.trim_matches(['[', ']']));
        let server_name = ServerName::try_from(name.to_owned())
            .map_err(|_| format!("{name:?} is not a name that a certificate can have"))?;
        Ok(Some(Self { tls, server_name, token }))
    }

    /// The `authorization` header. The token's file is read anew, since such tokens are short-lived.
    pub fn authorization(&self) -> Result<Option<HeaderValue>, &'static str> {
        let Some(token) = &self.token else { return Ok(None) };
        let fresh = token.file.as_ref().and_then(|file| std::fs::read(file).ok());
        let fresh = fresh.as_deref().map(secret_text).filter(|fresh| !fresh.is_empty());
        let value = fresh.unwrap_or_else(|| secret_text(&token.value));
        let mut header = HeaderValue::from_bytes(&[b"Bearer ", &value[..]].concat())
            .map_err(|_| "the token holds characters that a header cannot")?;
        header.set_sensitive(true);
        Ok(Some(header))
    }
}
