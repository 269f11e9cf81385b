//! Log lines in consul-template's format or as JSON, on stderr and also in files or syslog. A
//! record's target is its component.

mod file;
mod syslog;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use jiff::Zoned;
use liveconf_status::json_log;
use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;

use self::file::RotatingFile;
use self::syslog::Syslog;
use crate::config::LogConfig;

const LEVELS: [(&str, Level); 5] = [
    ("TRACE", Level::Trace),
    ("DEBUG", Level::Debug),
    ("INFO", Level::Info),
    ("WARN", Level::Warn),
    ("ERR", Level::Error),
];

const SYSLOG_SOCKETS: [&str; 3] = ["/dev/log", "/var/run/syslog", "/var/run/log"];

static LOGGER: Logger = Logger(Mutex::new(Outputs { file: None, syslog: None }));

struct Logger(Mutex<Outputs>);

/// Those besides stderr.
struct Outputs {
    file: Option<RotatingFile>,
    syslog: Option<Syslog>,
}

/// Starts the log, or changes it. After an error it is as it was, but for its format.
pub fn configure(config: &LogConfig) -> Result<(), String> {
    json_log::turn(config.format.as_deref().map_or(Ok(false), is_json)?);
    let level = config.level.as_deref().map_or(Ok(LevelFilter::Warn), parse_level)?;
    let outputs = Outputs::open(config, &SYSLOG_SOCKETS.map(Path::new))?;
    *LOGGER.0.lock() = outputs;
    log::set_max_level(level);
    // A program that embeds this one keeps its own logger.
    let _ = log::set_logger(&LOGGER);
    config.warnings.iter().for_each(|warning| log::warn!(target: "config", "{warning}"));
    Ok(())
}

/// Prints a line on stderr at any log level, and even before there is a log. As text it is bare.
pub fn announce(level: Level, message: &str) {
    let line = json_log::line(level, "cli", message).unwrap_or_else(|| format!("{message}\n"));
    let _ = io::stderr().write_all(line.as_bytes());
}

fn is_json(format: &str) -> Result<bool, String> {
    match format.to_ascii_lowercase().as_str() {
        "text" => Ok(false),
        "json" => Ok(true),
        _ => Err(format!("invalid log format {format:?}, valid log formats are text, json")),
    }
}

fn parse_level(given: &str) -> Result<LevelFilter, String> {
    let level = LEVELS.iter().find(|(name, _)| name.eq_ignore_ascii_case(given));
    level.map(|(_, level)| level.to_level_filter()).ok_or_else(|| {
        let names = LEVELS.map(|(name, _)| name).join(", ");
        format!("invalid log level {given:?}, valid log levels are {names}")
    })
}

impl Outputs {
    fn open(config: &LogConfig, sockets: &[&Path]) -> Result<Self, String> {
        let syslog = config.syslog.as_ref().map(|it| Syslog::connect(it, sockets)).transpose()?;
        let file = config.file.as_ref().map(|it| RotatingFile::open(it, SystemTime::now()));
        Ok(Self { file: file.transpose()?, syslog })
    }
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record) {
        if is_chatter(record) {
            return;
        }
        let (time, message) = (Zoned::now(), record.args().to_string());
        let formatted = |level, component: &str, message: &str| {
            json_log::line(level, component, message)
                .unwrap_or_else(|| line(&time, level, &format!("({component}) {message}")))
        };
        let line = formatted(record.level(), record.target(), &message);
        // One write, so that a command's output cannot land inside the line.
        let _ = io::stderr().write_all(line.as_bytes());
        let Outputs { file, syslog } = &mut *self.0.lock();
        if let Some(Err(problem)) = file.as_mut().map(|it| it.write(&line, SystemTime::now())) {
            let line = formatted(Level::Error, "logging", &problem);
            let _ = io::stderr().write_all(line.as_bytes());
        }
        if let Some(syslog) = syslog {
            syslog.send(&time, record.level(), &format!("({}) {message}", record.target()));
        }
    }

    fn flush(&self) {}
}

/// Whether it is a library's account of its work, which can hold request headers. The store's
/// records, and those of its backends, name no module.
fn is_chatter(record: &Record) -> bool {
    let foreign = record.module_path().is_some_and(|module| !module.starts_with("liveconf"));
    // Each failure that the Kubernetes client logs is also a fault, with its place and cause.
    foreign && (record.level() > Level::Warn || record.target().starts_with("kube_client"))
}

fn line(time: &Zoned, level: Level, text: &str) -> String {
    let layout =
        if time.offset().is_zero() { "%Y-%m-%dT%H:%M:%S%.3fZ" } else { "%Y-%m-%dT%H:%M:%S%.3f%z" };
    let level = LEVELS.iter().find(|(_, known)| *known == level).map_or("", |(name, _)| name);
    format!("{} [{level}] {text}\n", time.strftime(layout))
}
