//! `liveconf serve`

mod vigil;

use std::ffi::OsString;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io, thread};

use anyhow::{Context, anyhow, ensure};
use clap::ValueHint;
use liveconf_core::Store;
use liveconf_serve::{Error, Options, Server, Tls};
use liveconf_status::json_log;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::flags::{SchemaFlags, SourceArgs, Span};
use crate::output::messages;

const EXAMPLES: &str = "\
Examples:
  liveconf serve ./config
  liveconf serve k8s:// -k ConfigMap,VirtualService --listen 127.0.0.1:15010
  liveconf serve ./config --listen 0.0.0.0:9901 \\
      --tls-cert server.pem --tls-key server.key --client-ca clients.pem";

/// Serve a source to istiod, Mixer and other liveconf stores, over MCP and xDS
///
/// Nothing is sent until the source has a whole first load, however long that takes. Sensitive
/// resources, and any kind from a cluster, are served only if --kind names them. It runs until it
/// is interrupted.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Serve {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:9901", value_parser = resolve)]
    listen: SocketAddr,
    /// Speak TLS, with this certificate chain
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's key
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Let in only clients with a certificate from these authorities
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "tls_cert")]
    client_ca: Option<PathBuf>,
    /// Listen beyond loopback with no --client-ca, so that anyone who can connect reads everything
    #[arg(long, conflicts_with = "client_ca")]
    allow_unauthenticated: bool,
    /// Messages for typed bodies, as a descriptor set or a .proto file; may be repeated
    #[arg(long = "descriptor", value_name = "FILE", value_hint = ValueHint::FilePath)]
    descriptors: Vec<PathBuf>,
    /// More rows for the table of collections; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    collections: Vec<PathBuf>,
    /// Serve /healthz, /readyz, /metrics and /status here
    #[arg(long, value_name = "HOST:PORT")]
    status_addr: Option<String>,
    /// The form of the lines on stderr
    #[arg(long, value_name = "FORMAT", default_value = "text", value_parser = ["text", "json"])]
    log_format: String,
    #[command(flatten)]
    source: SourceArgs,
    #[command(flatten)]
    schemas: SchemaFlags,
}

impl Serve {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        json_log::turn(self.log_format == "json");
        let signals = Signals::new([SIGINT, SIGTERM])?;
        let is_cluster = self.source.url.plugin() == "k8s";
        ensure!(
            !is_cluster || self.source.flags.names_kinds(),
            "a cluster's kinds are served only if --kind names them"
        );
        let options = self.options()?;
        let status = self.status_addr.as_deref().map(liveconf_status::Server::start);
        let status = status.transpose().map_err(anyhow::Error::msg)?;
        allow_many_connections();
        let SourceArgs { url, flags } = self.source;
        let builder = self.schemas.load()?.inspect(Store::builder(url).select(flags.selectors()));
        let source = flags.open_built(builder, Span::Live)?;
        let server = Server::start(source.store, options).map_err(|error| match error {
            Error::Exposed(_) => anyhow!(
                "{error}: give --tls-cert, --tls-key and --client-ca, or --allow-unauthenticated"
            ),
            error => error.into(),
        })?;
        messages::plain(format_args!("listening on {}", server.address()));
        if let Some(status) = &status {
            messages::plain(format_args!("status on {}", status.address()));
        }
        let store = source.store;

        // A late source is no reason to exit, so the timeout only says what is missing.
        thread::Builder::new().name("first-load".into()).spawn(move || {
            source.load().timeout.iter().for_each(messages::error);
        })?;
        vigil::keep(store, &server, status, signals)?;
        drop(server);
        Ok(ExitCode::SUCCESS)
    }

    fn options(&self) -> anyhow::Result<Options> {
        let level = self.source.flags.log_level();
        let mut options =
            Options::new(self.listen).logger(move |record| messages::log(record, level));
        options.allow_unauthenticated = self.allow_unauthenticated;
        let pair = self.tls_cert.clone().zip(self.tls_key.clone());
        let client_ca = self.client_ca.clone();
        options.tls = pair.map(|(certificate, key)| Tls { certificate, key, client_ca });
        for file in &self.descriptors {
            options.descriptors.push(liveconf_protojson::load(file)?);
        }
        for file in &self.collections {
            let name = file.display();
            let rows = fs::read(file).with_context(|| format!("cannot read {name}"))?;
            options.table.extend_from_file(&rows).map_err(|cause| anyhow!("{name}: {cause}"))?;
        }
        Ok(options)
    }
}

/// Lets the flags that `serve` shares with `render` have one dash, as they do there.
pub fn add_dashes(mut arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.get(1).is_some_and(|command| command == "serve") {
        for word in arguments.iter_mut().take_while(|word| *word != "--") {
            let name = word.to_str().and_then(|word| word.split('=').next());
            if matches!(name, Some("-status-addr" | "-log-format")) {
                *word = format!("-{}", word.display()).into();
            }
        }
    }
    arguments
}

fn resolve(text: &str) -> io::Result<SocketAddr> {
    text.to_socket_addrs()?.next().ok_or_else(|| io::Error::other("the host has no address"))
}

/// The usual soft limit of 1,024 descriptors is less than a fleet.
fn allow_many_connections() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    // If it is refused, the server says so when it runs out.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}
