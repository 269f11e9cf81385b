//! A server of a folder, as a child process.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result};
use liveconf_benches::process::Process;

use super::TIMEOUT;

pub struct Server {
    pub process: Process,
    pub address: SocketAddr,
}

impl Server {
    pub fn liveconf(program: &Path, folder: &Path) -> Result<Self> {
        Self::liveconf_at("127.0.0.1:0", program, folder)
    }

    pub fn liveconf_at(address: &str, program: &Path, folder: &Path) -> Result<Self> {
        Self::start(Command::new(program).args(["serve", "--listen", address]).arg(folder))
    }

    pub fn peer(program: &Path, folder: &Path) -> Result<Self> {
        Self::start(Command::new(program).arg(folder))
    }

    fn start(command: &mut Command) -> Result<Self> {
        let mut process = Process::spawn(command.stderr(Stdio::piped()))?;
        let log = BufReader::new(process.take_stderr().context("its log is not piped")?);
        let (sender, addresses) = crossbeam_channel::unbounded();
        // It reads to the end, so that a full pipe never holds up the server.
        thread::spawn(move || {
            for line in log.lines().map_while(Result::ok) {
                if let Some(address) = line.strip_prefix("listening on ") {
                    let _ = sender.send(address.parse());
                }
            }
        });
        let address = addresses.recv_timeout(TIMEOUT);
        let address =
            address.with_context(|| format!("{command:?} did not say where it listens"))?;
        Ok(Self { process, address: address? })
    }
}
