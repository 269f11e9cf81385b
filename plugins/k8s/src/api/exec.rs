//! Runs a kubeconfig's credential plugin.
//!
//! kube can too, but it runs the plugin three times for each new client, cannot end one that hangs,
//! and quotes what it printed in errors.

use std::io::{self, IsTerminal};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;
use tokio::net::unix::pipe;

const MAX_OUTPUT: usize = 1 << 20;

/// What a plugin gave. It is good until it expires or the server refuses it.
pub struct Issued {
    status: Status,
    pub expires: Option<Timestamp>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Status,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<String>,
}

impl Issued {
    /// It may take as long as a person does to log in. Dropping the future kills the plugin.
    pub async fn by(plugin: &ExecConfig) -> Result<Self, String> {
        let name = plugin.command.as_deref().unwrap_or_default();
        let problem = match output_of(command(name, plugin)).await {
            Ok((status, output)) if status.success() => match Self::parse(&output) {
                Some(issued) => return Ok(issued),
                None => "did not print a valid ExecCredential".into(),
            },
            Ok((status, _)) => format!("failed with {status}"),
            Err(error) => format!("cannot be run: {error}"),
        };
        Err(format!("the credential plugin {name} {problem}"))
    }

    pub fn apply_to(&self, user: &mut AuthInfo) {
        let encoded = |pem: &Option<String>| pem.as_ref().map(|pem| BASE64_STANDARD.encode(pem));
        user.token = self.status.token.clone().map(Into::into);
        user.client_certificate_data = encoded(&self.status.client_certificate_data);
        user.client_key_data = encoded(&self.status.client_key_data).map(Into::into);
    }

    fn parse(output: &[u8]) -> Option<Self> {
        let ExecCredential { status } = serde_json::from_slice(output).ok()?;
        let expires = status.expiration_timestamp.as_deref().map(str::parse).transpose().ok()?;
        let has_pair = status.client_certificate_data.is_some() && status.client_key_data.is_some();
        (has_pair || status.token.is_some()).then_some(Self { status, expires })
    }
}

fn command(name: &str, plugin: &ExecConfig) -> Command {
    let interactive =
        plugin.interactive_mode != Some(ExecInteractiveMode::Never) && io::stdin().is_terminal();
    let mut info = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential",
        "spec": {"interactive": interactive}});
    if plugin.provide_cluster_info {
        info["spec"]["cluster"] = json!(plugin.cluster);
    }
    let variables = plugin.env.iter().flatten();
    let mut command = Command::new(name);
    command
        .args(plugin.args.iter().flatten())
        .envs(variables.filter_map(|variable| variable.get("name").zip(variable.get("value"))))
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() });
    command
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// tokio's own process support may take over SIGCHLD, which belongs to the host.
async fn output_of(mut command: Command) -> io::Result<(ExitStatus, Vec<u8>)> {
    let (reader, writer) = io::pipe()?;
    let reader = pipe::Receiver::from_owned_fd(reader.into())?;
    let mut child = KilledOnDrop(command.stdout(writer).spawn()?);
    // It holds a copy of the writing end.
    drop(command);

    let (mut output, mut chunk) = (Vec::new(), [0; 4096]);
    loop {
        reader.readable().await?;
        match reader.try_read(&mut chunk) {
            Ok(0) => break,
            Ok(_) if output.len() > MAX_OUTPUT => {
                return Err(io::Error::other("it prints too much"));
            }
            Ok(length) => output.extend_from_slice(&chunk[..length]),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
    loop {
        match child.0.try_wait()? {
            Some(status) => return Ok((status, output)),
            None => tokio::time::sleep(Duration::from_millis(5)).await,
        }
    }
}
