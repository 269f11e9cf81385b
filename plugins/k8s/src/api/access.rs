//! Finds the cluster and the credentials, as kubectl does.

use std::net::IpAddr;
use std::path::PathBuf;

use futures_util::FutureExt;
use http::Uri;
use kube::client::AuthError;
use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig, KubeconfigError};
use liveconf_core::backend::{Credential, secret_text};

#[derive(Clone, Default)]
pub struct Access {
    /// `None` for the standard search.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// Takes the place of the kubeconfig's user.
    pub token: Option<Credential>,
    /// The only server that may be reached, once it is known.
    pub server: Option<Uri>,
}

impl Access {
    /// Fixes the context and the server, and gives the latter. Otherwise `kubectl config
    /// use-context` would move a running store to another cluster, and mix the data of the two.
    pub fn pin(&mut self) -> Result<Uri, String> {
        if self.context.is_none() {
            self.context = merge(&self.files())?.current_context;
        }
        Ok(self.server.insert(self.load()?.cluster_url).clone())
    }

    /// Reads the files afresh, so that whatever was rotated is picked up.
    pub fn load(&self) -> Result<kube::Config, String> {
        let files = self.files();
        let mut config = if !files.is_empty() {
            self.select(merge(&files)?)?
        } else if self.context.is_none() && std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
            kube::Config::incluster().map_err(|error| error.to_string())?
        } else {
            return Err(
                "there is no kubeconfig in KUBECONFIG or ~/.kube/config, and this is not a pod"
                    .into(),
            );
        };
        if self.server.as_ref().is_some_and(|server| *server != config.cluster_url) {
            return Err("the kubeconfig now names another server; restart to follow it".into());
        }

        if let Some(Credential { value, file, .. }) = &self.token {
            let value =
                file.as_ref().and_then(|file| std::fs::read(file).ok()).unwrap_or(value.clone());
            let token = token_in(&value);
            config.auth_info = AuthInfo { token: Some(token.into()), ..AuthInfo::default() };
        }
        // In kubectl the file wins, and its final newline is no part of the token.
        if let Some(file) = config.auth_info.token_file.take() {
            let token = std::fs::read(&file);
            let token =
                token.map_err(|error| format!("cannot read the token file {file}: {error}"))?;
            config.auth_info.token = Some(token_in(&token).into());
        }
        // Each failure must be seen here, to become a fault.
        config.default_retry = false;
        let agent = concat!("liveconf/", env!("CARGO_PKG_VERSION"));
        config.headers.push((http::header::USER_AGENT, http::HeaderValue::from_static(agent)));
        Ok(config)
    }

    /// A file that the URL names must exist. Those of the standard search need not.
    fn files(&self) -> Vec<PathBuf> {
        if let Some(named) = &self.kubeconfig {
            return vec![named.clone()];
        }
        let mut files: Vec<_> = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty())
        {
            Some(list) => std::env::split_paths(&list).collect(),
            None => {
                std::env::home_dir().map(|home| home.join(".kube/config")).into_iter().collect()
            }
        };
        files.retain(|file| file.exists());
        files
    }

    fn select(&self, kubeconfig: Kubeconfig) -> Result<kube::Config, String> {
        let names_proxy = self.names_proxy(&kubeconfig);
        let options =
            KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        // It is async in name only.
        let config = kube::Config::from_custom_kubeconfig(kubeconfig, &options).now_or_never();
        let mut config = config
            .ok_or("the kubeconfig could not be loaded")?
            .map_err(describe_kubeconfig_error)?;
        // As in kubectl, HTTPS_PROXY is not for a cluster on this machine.
        if !names_proxy && is_loopback(&config.cluster_url) {
            config.proxy_url = None;
        }
        Ok(config)
    }

    fn names_proxy(&self, kubeconfig: &Kubeconfig) -> bool {
        let context = kubeconfig.contexts.iter().find(|it| Some(&it.name) == self.context.as_ref());
        let cluster = context.and_then(|named| {
            let name = &named.context.as_ref()?.cluster;
            kubeconfig.clusters.iter().find(|it| it.name == *name)?.cluster.as_ref()
        });
        cluster.is_some_and(|cluster| cluster.proxy_url.as_ref().is_some_and(|url| !url.is_empty()))
    }
}

fn token_in(saved: &[u8]) -> String {
    String::from_utf8_lossy(&secret_text(saved)).into()
}

fn merge(files: &[PathBuf]) -> Result<Kubeconfig, String> {
    files.iter().try_fold(Kubeconfig::default(), |merged, file| {
        let in_file = |error| format!("{}: {}", file.display(), describe_kubeconfig_error(error));
        let mut next = Kubeconfig::read_from(file).map_err(in_file)?;
        // kubectl writes an empty one into a file that sets none.
        next.current_context.take_if(|context| context.is_empty());
        merged.merge(next).map_err(in_file)
    })
}

fn is_loopback(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// kube's own message for a syntax error quotes the lines around it, which may hold a token.
fn describe_kubeconfig_error(error: KubeconfigError) -> String {
    match error {
        KubeconfigError::Parse(error) => match error.location() {
            Some(at) => format!("not a valid kubeconfig, at line {}", at.line()),
            None => "not a valid kubeconfig".into(),
        },
        KubeconfigError::ReadConfig(error, _) => error.to_string(),
        KubeconfigError::LoadContext(name) => format!("the kubeconfig has no context {name:?}"),
        other => other.to_string(),
    }
}

/// kube's own messages quote what an auth provider's command printed, which may be a token.
pub fn describe_auth_error(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecRun { cmd, out } => {
            format!("the credential plugin {cmd} failed with {}", out.status)
        }
        AuthError::ParseTokenKey(_) => "the credential plugin did not print valid JSON".into(),
        other => other.to_string(),
    }
}
