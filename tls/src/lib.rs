//! TLS configs that follow rotated certificates.
//!
//! Ask for [`Rotating::current`] before each connection. It reads the files again, and while they
//! are unusable, as when only half of a pair has been replaced, it gives the last good config.

mod verifier;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustls::client::WebPkiServerVerifier;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{ClientConfig, RootCertStore, ServerConfig};

use crate::verifier::Verifier;

const HTTPS_PROTOCOLS: [&str; 2] = ["h2", "http/1.1"];

/// Where PEM text comes from.
#[derive(Clone)]
pub enum Pem {
    /// A file, which may be replaced at any time.
    File(PathBuf),
    /// Every file in a folder.
    Folder(PathBuf),
    /// Text that never changes.
    Text(Vec<u8>),
}

/// A certificate chain and its private key.
#[derive(Clone)]
pub struct Identity {
    /// The chain, leaf first.
    pub certificate: Pem,
    /// The leaf's key.
    pub key: Pem,
}

/// A config that is rebuilt whenever its files change.
pub struct Rotating<C> {
    identity: Option<Identity>,
    authority: Option<Pem>,
    build: fn(&Material) -> Result<C, String>,
    last_good: Mutex<Option<(Material, Arc<C>)>>,
}

/// The config for one connection.
pub struct Current<C> {
    /// The newest usable config. Unless it is for HTTPS, it offers HTTP/2 alone.
    pub config: Arc<C>,
    /// What is wrong with the files, if the config is an older one.
    pub warning: Option<String>,
}

impl Rotating<ClientConfig> {
    /// For a client. With no authority it trusts the system's.
    pub fn client(identity: Option<Identity>, authority: Option<Pem>) -> Self {
        Self { identity, authority, build: grpc_config, last_good: Mutex::default() }
    }

    /// As [`client`](Self::client), and offers HTTP/1.1 too. Without `verify` it trusts any server.
    pub fn https(identity: Option<Identity>, authority: Option<Pem>, verify: bool) -> Self {
        let build = if verify { https_config } else { unverified_https_config };
        Self { identity, authority, build, last_good: Mutex::default() }
    }
}

impl Rotating<ServerConfig> {
    /// For a server. With an authority, each client needs a certificate from it.
    pub fn server(identity: Identity, authority: Option<Pem>) -> Self {
        let identity = Some(identity);
        Self { identity, authority, build: server_config, last_good: Mutex::default() }
    }
}

impl<C> Rotating<C> {
    /// Reads the files. It fails only if they have never been usable.
    pub fn current(&self) -> Result<Current<C>, String> {
        let mut last_good = self.last_good.lock();
        let fresh = self.read().and_then(|material| match &*last_good {
            Some((same, config)) if *same == material => Ok(config.clone()),
            _ => {
                let config = Arc::new((self.build)(&material)?);
                *last_good = Some((material, config.clone()));
                Ok(config)
            }
        });
        match (fresh, &*last_good) {
            (Ok(config), _) => Ok(Current { config, warning: None }),
            (Err(cause), Some((_, old))) => {
                Ok(Current { config: old.clone(), warning: Some(cause) })
            }
            (Err(cause), None) => Err(cause),
        }
    }

    fn read(&self) -> Result<Material, String> {
        let pair = |identity: &Identity| -> Result<_, String> {
            Ok((identity.certificate.read("the certificate")?, identity.key.read("the key")?))
        };
        Ok(Material {
            identity: self.identity.as_ref().map(pair).transpose()?,
            authority: self.authority.as_ref().map(|pem| pem.read("the CA")).transpose()?,
        })
    }
}

#[derive(PartialEq)]
struct Material {
    identity: Option<(Text, Text)>,
    authority: Option<Text>,
}

impl Material {
    fn verifier(&self) -> Result<Option<Verifier>, String> {
        self.authority.as_ref().map(Text::verifier).transpose()
    }
}

/// Errors give its name and never the parser's message, which may quote a key.
#[derive(PartialEq)]
struct Text {
    name: String,
    pem: Vec<u8>,
}

impl Pem {
    fn read(&self, role: &str) -> Result<Text, String> {
        match self {
            Self::Text(pem) => Ok(Text { name: role.into(), pem: decoded(pem) }),
            Self::File(path) | Self::Folder(path) => {
                let name = format!("{role} {}", path.display());
                let is_folder = matches!(self, Self::Folder(_));
                let pem = if is_folder { read_folder(path) } else { read_file(path) };
                let pem = pem.map_err(|error| format!("cannot read {name}: {error}"))?;
                Ok(Text { name, pem })
            }
        }
    }
}

/// Windows saves text with a byte order mark, or as UTF-16, and either hides the first PEM section.
fn decoded(saved: &[u8]) -> Vec<u8> {
    encoding_rs::UTF_8.decode(saved).0.into_owned().into_bytes()
}

fn read_file(path: &Path) -> std::io::Result<Vec<u8>> {
    Ok(decoded(&std::fs::read(path)?))
}

fn read_folder(folder: &Path) -> std::io::Result<Vec<u8>> {
    let mut all = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            all.extend(read_folder(&path)?);
        } else if path.is_file() {
            all.extend(read_file(&path)?);
            all.push(b'\n');
        }
    }
    Ok(all)
}

impl Text {
    fn certificates(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&self.pem).collect();
        let all = all.ok().filter(|all| !all.is_empty());
        all.ok_or_else(|| format!("{} is not a list of PEM certificates", self.name))
    }

    fn key(&self) -> Result<PrivateKeyDer<'static>, String> {
        PrivateKeyDer::from_pem_slice(&self.pem)
            .map_err(|_| format!("{} is not a PEM private key", self.name))
    }

    fn roots(&self) -> Result<RootCertStore, String> {
        let mut roots = RootCertStore::empty();
        for certificate in self.certificates()? {
            roots.add(certificate).map_err(|error| format!("{}: {error}", self.name))?;
        }
        Ok(roots)
    }

    fn verifier(&self) -> Result<Verifier, String> {
        let usual = WebPkiServerVerifier::builder_with_provider(self.roots()?.into(), provider());
        let usual = usual.build().map_err(|error| format!("{}: {error}", self.name))?;
        Ok(Verifier::Trusting(usual, self.certificates()?))
    }
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but needs no CMake to build")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

fn unusable(certificate: &Text, key: &Text, error: &rustls::Error) -> String {
    format!("{} and {} are not a usable pair: {error}", certificate.name, key.name)
}

fn grpc_config(material: &Material) -> Result<ClientConfig, String> {
    client_config(material, material.verifier()?, &["h2"])
}

fn https_config(material: &Material) -> Result<ClientConfig, String> {
    client_config(material, material.verifier()?, &HTTPS_PROTOCOLS)
}

fn unverified_https_config(material: &Material) -> Result<ClientConfig, String> {
    client_config(material, Some(Verifier::AnyServer), &HTTPS_PROTOCOLS)
}

/// With no verifier, it trusts the system's authorities.
fn client_config(
    material: &Material,
    verifier: Option<Verifier>,
    protocols: &[&str],
) -> Result<ClientConfig, String> {
    let builder = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    let builder = match verifier {
        Some(verifier) => builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)),
        None => builder.with_root_certificates(system_roots()),
    };
    let mut config = match &material.identity {
        None => builder.with_no_client_auth(),
        Some((certificate, key)) => builder
            .with_client_auth_cert(certificate.certificates()?, key.key()?)
            .map_err(|error| unusable(certificate, key, &error))?,
    };
    config.alpn_protocols = protocols.iter().map(|&name| name.into()).collect();
    Ok(config)
}

fn system_roots() -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
}

fn server_config(material: &Material) -> Result<ServerConfig, String> {
    let (certificate, key) = material.identity.as_ref().ok_or("a server needs a certificate")?;
    let verifier = match &material.authority {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(text) => WebPkiClientVerifier::builder_with_provider(text.roots()?.into(), provider())
            .build()
            .map_err(|error| format!("{}: {error}", text.name))?,
    };
    let mut config = ServerConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .with_client_cert_verifier(verifier)
        .with_single_cert(certificate.certificates()?, key.key()?)
        .map_err(|error| unusable(certificate, key, &error))?;
    config.alpn_protocols = vec![b"h2".into()];
    Ok(config)
}
