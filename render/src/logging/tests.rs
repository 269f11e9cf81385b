use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::time::{Duration, UNIX_EPOCH};

use jiff::Timestamp;
use jiff::tz::{TimeZone, offset};
use tempfile::TempDir;

use super::*;
use crate::config::{LogFileConfig, SyslogConfig};

fn time_at(hours: i8) -> Zoned {
    let time: Timestamp = "2026-03-04T05:06:07.08Z".parse().unwrap();
    time.to_zoned(TimeZone::fixed(offset(hours)))
}

#[test]
fn lines_have_milliseconds_and_the_zone() {
    let at = |hours| line(&time_at(hours), Level::Error, "(cli) no");
    assert_eq!(at(0), "2026-03-04T05:06:07.080Z [ERR] (cli) no\n");
    assert_eq!(at(-5), "2026-03-04T00:06:07.080-0500 [ERR] (cli) no\n");
}

#[test]
fn levels_have_consul_templates_names() {
    assert_eq!(parse_level("Err"), Ok(LevelFilter::Error));
    assert_eq!(parse_level("trace"), Ok(LevelFilter::Trace));
    assert!(parse_level("error").is_err());
}

#[test]
fn libraries_are_heard_only_when_they_warn() {
    let chatter =
        |module, level| is_chatter(&Record::builder().module_path(module).level(level).build());
    assert!(chatter(Some("h2::codec"), Level::Debug) && chatter(Some("rustls"), Level::Info));
    assert!(!chatter(Some("rustls"), Level::Warn));
    assert!(!chatter(Some(module_path!()), Level::Trace) && !chatter(None, Level::Trace));
}

fn second(count: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_000_000_000 + count)
}

fn unlimited(folder: &TempDir, name: &str) -> LogFileConfig {
    LogFileConfig {
        path: folder.path().join(name),
        max_bytes: None,
        max_age: None,
        max_files: None,
    }
}

/// Each file as `NAME:TEXT`, with the stamp cut down to its last digit of seconds.
fn files(folder: &TempDir) -> String {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let show = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().unwrap();
        let name = name.replacen("-100000000", "-", 1).replace("000000000.", ".");
        format!("{name}:{}", fs::read_to_string(entry.path()).unwrap())
    };
    let mut files: Vec<_> = entries.map(show).collect();
    files.sort();
    files.join(" ")
}

#[test]
fn files_are_named_after_the_path_and_closed_to_others() {
    for (path, name) in
        [("a.b.txt", "a.b-1.txt:"), ("a", "a-1.log:"), ("", "consul-template-1.log:")]
    {
        let folder = TempDir::new().unwrap();
        RotatingFile::open(&unlimited(&folder, path), second(1)).unwrap();
        assert_eq!(files(&folder), name);
        let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap();
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o137, 0);
    }
}

#[test]
fn files_rotate_by_size_and_age_and_only_ours_are_pruned() {
    let by_age = Some(Duration::from_secs(3));
    for (max_bytes, max_age, max_files, expected) in [
        (None, None, Some(0), "a-0.log:12345"),
        (Some(2), None, None, "a-0.log:12 a-3.log:34 a-5.log:5"),
        (Some(2), None, Some(1), "a-3.log:34 a-5.log:5"),
        (Some(2), None, Some(0), "a-5.log:5"),
        (None, by_age, None, "a-0.log:12 a-3.log:345"),
    ] {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("a-9999.log"), "other").unwrap();
        let config = LogFileConfig { max_bytes, max_age, max_files, ..unlimited(&folder, "a.log") };
        let mut file = RotatingFile::open(&config, second(0)).unwrap();
        (1..=5).for_each(|count| file.write(&count.to_string(), second(count)).unwrap());
        assert_eq!(files(&folder), format!("{expected} a-9999.log:other"));
    }
}

#[test]
fn a_failed_rotation_is_reported_once_and_tried_again() {
    let folder = TempDir::new().unwrap();
    let config = LogFileConfig { max_bytes: Some(1), ..unlimited(&folder, "a.log") };
    let mut file = RotatingFile::open(&config, second(0)).unwrap();
    fs::remove_dir_all(&folder).unwrap();
    assert_eq!(
        [1, 2, 3].map(|count| file.write("lost", second(count)).is_ok()),
        [true, false, true]
    );
    fs::create_dir(&folder).unwrap();
    file.write("kept", second(4)).unwrap();
    assert_eq!(files(&folder), "a-4.log:kept");
}

fn syslog(facility: &str, sockets: &[&Path]) -> Result<Syslog, String> {
    let syslog = Some(SyslogConfig { facility: facility.into(), name: "name".into() });
    Outputs::open(&LogConfig { syslog, ..LogConfig::default() }, sockets)
        .map(|it| it.syslog.unwrap())
}

fn message(priority: u8, text: &str) -> String {
    format!("<{priority}>Mar  4 05:06:07 name[{}]: {text}\n", std::process::id())
}

/// What has already arrived.
fn received(daemon: &UnixDatagram) -> Vec<String> {
    daemon.set_nonblocking(true).unwrap();
    let mut buffer = [0; 256];
    let next = || {
        daemon.recv(&mut buffer).ok().map(|size| String::from_utf8_lossy(&buffer[..size]).into())
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn syslog_gets_the_facility_name_and_priority() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("log");
    let daemon = UnixDatagram::bind(&path).unwrap();
    let mut syslog = syslog("local5", &[&folder.path().join("none"), &path]).unwrap();
    LEVELS.iter().for_each(|(_, level)| syslog.send(&time_at(0), *level, "a\nb"));
    assert_eq!(received(&daemon), [173, 174, 173, 172, 171].map(|it| message(it, "a b")));
}

#[test]
fn syslog_may_be_a_stream() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("log");
    let daemon = UnixListener::bind(&path).unwrap();
    syslog("DAEMON", &[&path]).unwrap().send(&time_at(0), Level::Error, "a");
    let mut line = String::new();
    BufReader::new(daemon.accept().unwrap().0).read_line(&mut line).unwrap();
    assert_eq!(line, message(27, "a"));
}

#[test]
fn a_syslog_that_stalls_or_restarts_is_outlived() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("log");
    let stalled = UnixDatagram::bind(&path).unwrap();
    let mut syslog = syslog("USER", &[&path]).unwrap();
    (0..2000).for_each(|_| syslog.send(&time_at(0), Level::Error, "unread"));
    drop(stalled);
    fs::remove_file(&path).unwrap();
    let daemon = UnixDatagram::bind(&path).unwrap();
    syslog.send(&time_at(0), Level::Error, "read");
    assert_eq!(received(&daemon), [message(11, "read")]);
}

#[test]
fn syslog_must_be_there_at_the_start() {
    let folder = TempDir::new().unwrap();
    let problem = |facility| syslog(facility, &[&folder.path().join("log")]).err().unwrap();
    assert!(problem("USER").starts_with("cannot reach syslog: /"));
    assert!(problem("LOCAL8").starts_with("invalid syslog facility"));
}
