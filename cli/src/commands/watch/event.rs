//! The events of a watch, as programs and as people read them.

use std::io::{self, Write};

use liveconf_core::{Change, Fault};
use serde_json::Value;

use crate::changes;
use crate::output::text::{counted, printable};
use crate::output::{Output, Secrecy, style};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// A line for each change, and the fields that differ
    Text,
    /// A JSON object on each line, with whole documents
    Jsonl,
}

pub enum Event {
    Change { change: Change, revision: u64 },
    Synced { revision: u64, resources: usize },
    Error(Fault),
    Recovered(Fault),
}

impl Event {
    /// The `type` of its JSON form.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Change { change: Change::Added(_), .. } => "add",
            Self::Change { change: Change::Updated { .. }, .. } => "update",
            Self::Change { change: Change::Deleted(_), .. } => "delete",
            Self::Synced { .. } => "synced",
            Self::Error(_) => "error",
            Self::Recovered(_) => "recovered",
        }
    }

    pub fn write(&self, out: &mut Output, format: Format, secrecy: Secrecy) -> io::Result<()> {
        match format {
            Format::Text => self.write_text(out, secrecy),
            Format::Jsonl => out.write_json_line(&self.to_json()),
        }
    }

    fn write_text(&self, out: &mut Output, secrecy: Secrecy) -> io::Result<()> {
        let (style, detail) = match self {
            Self::Change { change, .. } => return changes::write(out, change, secrecy),
            Self::Synced { resources, .. } => (style::HEADING, counted(*resources, "resource")),
            Self::Error(fault) => (style::ERROR, fault.to_string()),
            Self::Recovered(fault) => (style::ADDED, fault.to_string()),
        };
        let style = out.style(style);
        writeln!(out, "{style}{}:{style:#} {}", self.name(), printable(&detail))
    }

    fn to_json(&self) -> String {
        let name = self.name();
        match self {
            Self::Change { change, revision } => format!(
                r#"{{"type":"{name}","key":{},"revision":{revision},"resource":{}}}"#,
                Value::from(change.key().to_string()),
                change.resource().to_json(),
            ),
            Self::Synced { revision, resources } => {
                format!(r#"{{"type":"{name}","revision":{revision},"resources":{resources}}}"#)
            }
            Self::Error(fault) | Self::Recovered(fault) => format!(
                r#"{{"type":"{name}","message":{},"code":"{}","place":{},"line":{}}}"#,
                Value::from(fault.to_string()),
                fault.code.as_str(),
                Value::from(fault.place.as_str()),
                fault.line,
            ),
        }
    }
}
