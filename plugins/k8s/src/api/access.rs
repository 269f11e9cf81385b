//! Finds the cluster and the credentials, as kubectl does.

use std::path::PathBuf;

use futures_util::FutureExt;
use kube::client::AuthError;
use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig, KubeconfigError};
use liveconf_core::backend::Credential;

#[derive(Clone)]
pub struct Access {
    /// `None` for the standard search.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// Takes the place of the kubeconfig's user.
    pub token: Option<Credential>,
}

impl Access {
    /// Reads the files afresh, so that whatever was rotated is picked up.
    pub fn load(&self) -> Result<kube::Config, String> {
        let files = self.files();
        let mut config = if !files.is_empty() {
            self.load_files(&files)?
        } else if self.context.is_none() && std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() {
            kube::Config::incluster().map_err(|error| error.to_string())?
        } else {
            return Err(
                "there is no kubeconfig in KUBECONFIG or ~/.kube/config, and this is not a pod"
                    .into(),
            );
        };

        if let Some(Credential { value, file, .. }) = &self.token {
            let value =
                file.as_ref().and_then(|file| std::fs::read(file).ok()).unwrap_or(value.clone());
            let token = String::from_utf8_lossy(&value).trim().to_owned();
            config.auth_info = AuthInfo { token: Some(token.into()), ..AuthInfo::default() };
        }
        // In kubectl the file wins, and its final newline is no part of the token.
        if let Some(file) = config.auth_info.token_file.take() {
            let token = std::fs::read_to_string(&file);
            let token =
                token.map_err(|error| format!("cannot read the token file {file}: {error}"))?;
            config.auth_info.token = Some(token.trim().to_owned().into());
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

    fn load_files(&self, files: &[PathBuf]) -> Result<kube::Config, String> {
        let mut merged = Kubeconfig::default();
        for file in files {
            let in_file =
                |error| format!("{}: {}", file.display(), describe_kubeconfig_error(error));
            let mut next = Kubeconfig::read_from(file).map_err(in_file)?;
            // kubectl writes an empty one into a file that sets none.
            next.current_context.take_if(|context| context.is_empty());
            merged = merged.merge(next).map_err(in_file)?;
        }
        let options =
            KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        // It is async in name only.
        let config = kube::Config::from_custom_kubeconfig(merged, &options).now_or_never();
        config.ok_or("the kubeconfig could not be loaded")?.map_err(describe_kubeconfig_error)
    }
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

/// kube's own messages quote what an exec plugin printed, which may be a token.
pub fn describe_auth_error(error: &AuthError) -> String {
    match error {
        AuthError::AuthExecRun { cmd, out } => {
            format!("the credential plugin {cmd} failed with {}", out.status)
        }
        AuthError::AuthExecParse(_) | AuthError::ParseTokenKey(_) => {
            "the credential plugin did not print a valid ExecCredential".into()
        }
        other => other.to_string(),
    }
}
