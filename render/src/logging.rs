//! Log lines on stderr, in consul-template's format. A record's target is its component.

use std::io::{self, Write};

use jiff::Zoned;
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::config::LogConfig;

const LEVELS: [(&str, Level); 5] = [
    ("TRACE", Level::Trace),
    ("DEBUG", Level::Debug),
    ("INFO", Level::Info),
    ("WARN", Level::Warn),
    ("ERR", Level::Error),
];

/// Logs from the level of that name upwards; by default, from warnings.
pub fn configure(config: &LogConfig) -> Result<(), String> {
    let level = config.level.as_deref();
    log::set_max_level(level.map_or(Ok(LevelFilter::Warn), parse_level)?);
    // A program that embeds this one keeps its own logger.
    let _ = log::set_logger(&Stderr);
    Ok(())
}

fn parse_level(given: &str) -> Result<LevelFilter, String> {
    let level = LEVELS.iter().find(|(name, _)| name.eq_ignore_ascii_case(given));
    level.map(|(_, level)| level.to_level_filter()).ok_or_else(|| {
        let names = LEVELS.map(|(name, _)| name).join(", ");
        format!("invalid log level {given:?}, valid log levels are {names}")
    })
}

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.level() <= log::max_level()
    }

    fn log(&self, record: &Record) {
        // One write, so that a command's output cannot land inside the line.
        let _ = io::stderr().write_all(line(&Zoned::now(), record).as_bytes());
    }

    fn flush(&self) {}
}

fn line(time: &Zoned, record: &Record) -> String {
    let layout =
        if time.offset().is_zero() { "%Y-%m-%dT%H:%M:%S%.3fZ" } else { "%Y-%m-%dT%H:%M:%S%.3f%z" };
    let level = LEVELS.iter().find(|(_, level)| *level == record.level());
    let level = level.map_or("", |(name, _)| name);
    format!("{} [{level}] ({}) {}\n", time.strftime(layout), record.target(), record.args())
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use jiff::tz::{TimeZone, offset};

    use super::*;

    #[test]
    fn lines_have_milliseconds_and_the_zone() {
        let time: Timestamp = "2026-03-04T05:06:07.08Z".parse().unwrap();
        let record =
            Record::builder().level(Level::Error).target("cli").args(format_args!("no")).build();
        let at = |hours| line(&time.to_zoned(TimeZone::fixed(offset(hours))), &record);
        assert_eq!(at(0), "2026-03-04T05:06:07.080Z [ERR] (cli) no\n");
        assert_eq!(at(-5), "2026-03-04T00:06:07.080-0500 [ERR] (cli) no\n");
    }

    #[test]
    fn levels_have_consul_templates_names() {
        assert_eq!(parse_level("Err"), Ok(LevelFilter::Error));
        assert_eq!(parse_level("trace"), Ok(LevelFilter::Trace));
        assert!(parse_level("error").is_err());
    }
}
