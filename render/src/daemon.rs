//! The life of a run: it steps the runner, and answers signals and the child of exec mode.

use std::io;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Select};
use liveconf_core::Registry;
use liveconf_status::{Depth, Report, Server, Systemd};
use log::{Level, debug, error, info, warn};

use crate::config::Config;
use crate::exit::Exit;
use crate::flags::Flags;
use crate::logging;
use crate::process::{self, ChildSettings, PidFile, Signal, Supervisor, Variables};
use crate::runner::Runner;

/// How long a stop waits for commands. One that is cut short stays owed.
const COMMAND_GRACE: Duration = Duration::from_secs(3);

pub struct Daemon<'a> {
    flags: &'a Flags,
    registry: &'a Registry,
    runner: Runner,
    signals: Receiver<Signal>,
    child: Option<Child>,
    /// Whether the child has been started, or found unchanged, under this config.
    has_launched: bool,
    /// The exit code, and when the commands' grace ends.
    stopping: Option<(u8, Instant)>,
    status: Option<Server>,
    systemd: Systemd,
    /// Last, so that it outlives the child.
    pid_file: Option<PidFile>,
}

struct Child {
    supervisor: Supervisor,
    started_with: (ChildSettings, Variables),
}

impl<'a> Daemon<'a> {
    pub fn start(flags: &'a Flags, config: Config, registry: &'a Registry) -> Result<Self, String> {
        let signals =
            process::signals::listen().map_err(|e| format!("cannot catch signals: {e}"))?;
        let backends = with_plugins(registry, &config)?;
        let status = status_server(&config)?;
        let runner = Runner::new(config, backends).map_err(|failure| failure.to_string())?;
        let pid_file = pid_file(runner.config())?;
        let (child, stopping) = (None, None);
        Ok(Self {
            flags,
            registry,
            runner,
            signals,
            child,
            has_launched: false,
            stopping,
            status,
            systemd: Systemd::from_environment(|problem| warn!(target: "runner", "{problem}")),
            pid_file,
        })
    }

    /// Returns the exit code.
    pub fn run(mut self) -> u8 {
        loop {
            if let Some(code) = self.step() {
                process::end_commands();
                return code;
            }
            let next_notice = self.systemd.tend(|| Some(self.runner.summary()));
            let mut select = Select::new();
            if let Some(status) = &self.status {
                status.answer(|depth| Some(self.report(depth)));
                select.recv(status.questions());
            }
            select.recv(&self.signals);
            if let Some(child) = &self.child {
                select.recv(child.supervisor.exited());
            }
            let due = [
                self.runner.prepare_wait(&mut select),
                self.stopping.map(|(_, end)| end),
                next_notice,
            ];
            match due.into_iter().flatten().min() {
                Some(deadline) => drop(select.ready_deadline(deadline)),
                None => drop(select.ready()),
            }
        }
    }

    fn report(&self, depth: Depth) -> Report {
        match self.stopping {
            Some(_) => Report::new("render", Some("it is stopping".into())),
            None => self.runner.report(depth),
        }
    }

    fn step(&mut self) -> Option<u8> {
        while let Ok(signal) = self.signals.try_recv() {
            self.answer(signal);
        }
        if let Some(code) =
            self.child.as_ref().and_then(|it| it.supervisor.exited().try_recv().ok())
        {
            self.child = None;
            self.stop(code);
        }
        self.runner.step();
        let failures = self.runner.take_failures();
        failures.iter().for_each(|failure| error!(target: "cli", "{failure}"));
        if let Some((code, end)) = self.stopping {
            return (!self.runner.has_commands() || Instant::now() >= end).then_some(code);
        }
        if !failures.is_empty() {
            return Some(Exit::RunFailed as u8);
        }
        if !self.has_launched && self.runner.is_ready() {
            self.has_launched = true;
            if let Err(error) = self.launch() {
                error!(target: "cli", "cannot start the child: {error}");
                return Some(Exit::RunFailed as u8);
            }
            self.systemd.ready();
            if self.runner.config().once && self.child.is_none() {
                return Some(Exit::Success as u8);
            }
        }
        if let (true, Some(child)) = (self.runner.take_change(), &self.child) {
            child.supervisor.files_changed();
        }
        None
    }

    /// Starts the child, unless the one from before a reload is the same.
    fn launch(&mut self) -> io::Result<()> {
        if self.runner.config().once {
            self.runner.close();
        }
        let config = self.runner.config();
        let wanted = config.exec.as_ref();
        let wanted = wanted.map(|it| (it.clone(), it.environment.variables(&config.generated)));
        if self.child.as_ref().map(|child| &child.started_with) != wanted.as_ref() {
            self.child = None;
            // A new child reads the files as they are.
            self.runner.forget_changes();
            if let Some(started_with) = wanted {
                let (settings, variables) = started_with.clone();
                let supervisor = Supervisor::start(settings, variables, self.runner.child_reads())?;
                self.child = Some(Child { supervisor, started_with });
            }
        }
        Ok(())
    }

    fn answer(&mut self, signal: Signal) {
        debug!(target: "cli", "received {signal}");
        let config = self.runner.config();
        if config.reload_signal == Some(signal) {
            if self.stopping.is_none() {
                self.reload();
            }
        } else if config.kill_signal == Some(signal) {
            announce("Cleaning up...");
            self.stop(Exit::Interrupted as u8);
        } else if let Some(child) = &self.child {
            child.supervisor.signal(signal);
        } else if signal == Signal::TERM {
            // A single run that is cut short has not done its job.
            self.stop(if config.once { Exit::Interrupted } else { Exit::Success } as u8);
        }
    }

    /// Asking again ends the commands' grace.
    fn stop(&mut self, code: u8) {
        self.systemd.stopping();
        self.runner.close();
        self.stopping = Some(match self.stopping {
            Some((code, _)) => (code, Instant::now()),
            None => (code, Instant::now() + COMMAND_GRACE),
        });
    }

    fn reload(&mut self) {
        announce("Reloading configuration...");
        self.systemd.reloading();
        let old_log = self.runner.config().log.clone();
        match self.try_reload() {
            Ok(()) => info!(target: "cli", "reloaded"),
            Err(problem) => {
                let _ = logging::configure(&old_log);
                error!(target: "cli", "the old configuration stays in use: {problem}");
            }
        }
        self.systemd.reloaded();
    }

    fn try_reload(&mut self) -> Result<(), String> {
        let config = self.flags.load().map_err(|(problem, _)| problem)?;
        let backends = with_plugins(self.registry, &config)?;
        let has_moved = config.pid_file != self.runner.config().pid_file;
        let new_pid_file = has_moved.then(|| pid_file(&config)).transpose()?;
        let has_moved = config.status_addr != self.runner.config().status_addr;
        let new_status = has_moved.then(|| status_server(&config)).transpose()?;
        logging::configure(&config.log)?;
        self.runner.reload(config, backends).map_err(|failure| failure.to_string())?;
        if let Some(new) = new_pid_file {
            self.pid_file = new;
        }
        if let Some(new) = new_status {
            self.status = new;
        }
        self.has_launched = false;
        Ok(())
    }
}

fn pid_file(config: &Config) -> Result<Option<PidFile>, String> {
    let create = |path| {
        PidFile::create(path)
            .map_err(|error| format!("cannot write the pid file {path:?}: {error}"))
    };
    config.pid_file.as_ref().map(create).transpose()
}

fn status_server(config: &Config) -> Result<Option<Server>, String> {
    let server = config.status_addr.as_deref().map(Server::start).transpose()?;
    Ok(server.inspect(|server| info!(target: "cli", "status on {}", server.address())))
}

fn with_plugins(registry: &Registry, config: &Config) -> Result<Registry, String> {
    config.plugin_dirs.iter().try_fold(registry.clone(), |registry, folder| {
        // The registry would pass over it, and quietly use another copy of the plugin.
        let unreadable = |error| format!("cannot read the plugin folder {folder:?}: {error}");
        folder.read_dir().map(|_| registry.plugin_dir(folder)).map_err(unreadable)
    })
}

/// consul-template prints these at any log level, and scripts look for them.
fn announce(line: &str) {
    logging::announce(Level::Info, line);
}
