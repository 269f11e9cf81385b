//! What an `fs://` URL says, and the backend's fixed delays.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::Duration;

use liveconf_core::backend::{BoxError, Config};

/// How long a delete waits, and a fault that a save in progress could explain.
pub const GRACE: Duration = Duration::from_millis(500);

/// The longest that anything is put off because the files are still changing.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// How often to look again at what could not be read, and to poll if the URL gives no interval.
pub const RETRY: Duration = Duration::from_secs(1);

pub struct Settings {
    /// The root as the user wrote it, for origins and faults.
    pub shown_root: PathBuf,
    /// Fixed at the start, since the host may change its working directory.
    pub absolute_root: PathBuf,
    /// For documents that name none.
    pub namespace: String,
    pub poll: Option<Duration>,
    /// Whether changes after the first load are of no interest.
    pub once: bool,
}

impl Settings {
    pub fn new(config: &Config) -> Result<Self, BoxError> {
        let shown_root = PathBuf::from(OsString::from_vec(config.location()));
        let absolute_root = std::path::absolute(&shown_root)
            .map_err(|_| "name a file or a folder, as in fs://config or fs:///etc/config")?;
        let found = absolute_root.metadata();
        let found = found.map_err(|error| format!("{}: {error}", absolute_root.display()))?;
        if !found.is_dir() && !found.is_file() {
            return Err(format!("{} is not a file or a folder", absolute_root.display()).into());
        }

        let mut settings = Self {
            shown_root,
            absolute_root,
            namespace: "default".into(),
            poll: None,
            once: config.once,
        };
        for (name, value) in config.parameters(&["namespace", "poll"])? {
            match name.as_str() {
                "namespace" => settings.namespace = value,
                _ => settings.poll = poll_interval(&value)?,
            }
        }
        Ok(settings)
    }
}

fn poll_interval(text: &str) -> Result<Option<Duration>, BoxError> {
    const SANE: std::ops::RangeInclusive<Duration> =
        Duration::from_millis(1)..=Duration::from_hours(24);
    match text.to_ascii_lowercase().as_str() {
        "" | "true" => Ok(Some(RETRY)),
        "false" => Ok(None),
        text => match liveconf_core::duration::parse(text) {
            Ok(interval) if SANE.contains(&interval) => Ok(Some(interval)),
            _ => Err(format!("poll={text} is not an interval from 1ms to 24h, such as 2s").into()),
        },
    }
}
