//! One server's log.

use std::fmt::Arguments;
use std::sync::Arc;

use liveconf_core::Fault;
use log::{Level, Record};

/// A folder of broken files, or a kind with no descriptor, would otherwise flood the log.
const MAX_FAULTS_AT_ONCE: usize = 20;

#[derive(Clone)]
pub struct Logger(pub Arc<dyn Fn(&Record) + Send + Sync>);

impl Default for Logger {
    fn default() -> Self {
        Self(Arc::new(|record| {
            if record.level() <= log::max_level() {
                log::logger().log(record);
            }
        }))
    }
}

impl Logger {
    pub fn warn(&self, message: Arguments) {
        self.write(Level::Warn, message);
    }

    pub fn info(&self, message: Arguments) {
        self.write(Level::Info, message);
    }

    pub fn faults(&self, faults: &[Fault]) {
        faults.iter().take(MAX_FAULTS_AT_ONCE).for_each(|fault| self.warn(format_args!("{fault}")));
        if faults.len() > MAX_FAULTS_AT_ONCE {
            self.warn(format_args!("and {} more faults", faults.len() - MAX_FAULTS_AT_ONCE));
        }
    }

    fn write(&self, level: Level, message: Arguments) {
        (self.0)(&Record::builder().level(level).target("liveconf::serve").args(message).build());
    }
}

/// The start of a client's text, whose length is the client's to choose.
pub fn clipped(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
