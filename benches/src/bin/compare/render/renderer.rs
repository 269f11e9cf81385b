//! The programs that are compared, and a folder of templates for one run of them.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use liveconf_benches::process::{Process, becomes_readable};
use liveconf_testkit::Scratch;
use liveconf_testkit::vault::{self, ROOT_TOKEN};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

pub enum Renderer {
    Liveconf(PathBuf),
    VaultAgent,
    ConsulTemplate(PathBuf),
}

#[derive(Clone, Copy)]
pub struct Servers {
    /// With none, the templates read Vault.
    pub consul: Option<SocketAddr>,
    /// The agent must log in before it renders, even from Consul.
    pub vault: SocketAddr,
}

impl Renderer {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Liveconf(_) => "liveconf",
            Self::VaultAgent => "vault agent",
            Self::ConsulTemplate(_) => "consul-template",
        }
    }

    /// One run with `-once`, which must write exactly `files`. It gives the wall and CPU times.
    pub fn once(
        &self,
        (templates, files): (&[String], &[String]),
        servers: Servers,
        timeout: Duration,
    ) -> Result<(Duration, Duration)> {
        let folder = Folder::create(templates)?;
        let times = folder.explain(self, self.start(&folder, servers, true)?.finish(timeout))?;
        folder.explain(self, folder.await_files(files, Duration::ZERO))?;
        Ok(times)
    }

    /// Starts it with default settings, but for the agent's log level, which becomes the others'.
    pub fn start(&self, folder: &Folder, servers: Servers, once: bool) -> Result<Process> {
        let (program, flags, once_flag) = match self {
            Self::Liveconf(program) => (program.clone(), "render", "-once"),
            Self::ConsulTemplate(program) => (program.clone(), "", "-once"),
            Self::VaultAgent => {
                let address = servers.vault;
                let login = format!(
                    "vault {{ address = \"http://{address}\" }}\n\
                     auto_auth {{ method \"token_file\" {{ config {{ token_file_path = {:?} }} }} }}",
                    folder.scratch.write("token", ROOT_TOKEN)
                );
                folder.scratch.write("login.hcl", login);
                (vault::program(), "agent -log-level=warn -config=login.hcl", "-exit-after-auth")
            }
        };
        let (home, log) = (folder.scratch.path(""), File::create(folder.scratch.path("log"))?);
        let mut command = Command::new(std::path::absolute(program)?);
        command.args(flags.split_whitespace()).arg("-config=templates.hcl");
        command.args(once.then_some(once_flag)).current_dir(&home).env_clear().env("HOME", &home);
        match servers.consul {
            Some(consul) => command.env("CONSUL_HTTP_ADDR", consul.to_string()),
            None => command
                .env("VAULT_ADDR", format!("http://{}", servers.vault))
                .env("VAULT_TOKEN", ROOT_TOKEN),
        };
        Process::spawn(command.stdout(log.try_clone()?).stderr(log))
    }
}

/// Templates, their configuration, and at first no output.
pub struct Folder {
    scratch: Scratch,
    /// Readable once a file has been renamed into the output folder.
    renames: OwnedFd,
}

impl Folder {
    pub fn create(templates: &[String]) -> Result<Self> {
        let scratch = Scratch::default();
        let blocks = templates.iter().enumerate().map(|(number, template)| {
            let source = scratch.write(&format!("in/{number}"), template);
            let destination = scratch.path(format!("out/{number}"));
            format!("template {{\n  source = {source:?}\n  destination = {destination:?}\n}}\n")
        });
        scratch.write("templates.hcl", blocks.collect::<String>());
        fs::create_dir(scratch.path("out"))?;
        let renames = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        inotify::add_watch(&renames, scratch.path("out"), WatchFlags::MOVED_TO)?;
        Ok(Self { scratch, renames })
    }

    /// Waits for a template's file to be `expected`, and gives the moment when it became so.
    pub fn await_file(&self, number: usize, expected: &str, timeout: Duration) -> Result<Instant> {
        let deadline = Instant::now() + timeout;
        loop {
            while rustix::io::read(&self.renames, &mut [0; 4096]).is_ok() {}
            let seen = Instant::now();
            let found = fs::read(self.scratch.path(format!("out/{number}")));
            if found.is_ok_and(|found| found == expected.as_bytes()) {
                return Ok(seen);
            }
            let is_renamed = becomes_readable(&self.renames, deadline.duration_since(seen))?;
            ensure!(is_renamed, "file {number} is missing, or differs from what is expected");
        }
    }

    pub fn await_files(&self, expected: &[String], timeout: Duration) -> Result<()> {
        let mut files = expected.iter().enumerate();
        files.try_for_each(|(number, text)| self.await_file(number, text, timeout).map(drop))
    }

    /// Adds the end of the renderer's log to a failure.
    pub fn explain<T>(&self, renderer: &Renderer, result: Result<T>) -> Result<T> {
        result.with_context(|| {
            let log = fs::read_to_string(self.scratch.path("log")).unwrap_or_default();
            let lines: Vec<_> = log.lines().collect();
            let end = lines[lines.len().saturating_sub(10)..].join("\n");
            format!("cannot measure {}, whose log ends:\n{end}", renderer.name())
        })
    }
}
