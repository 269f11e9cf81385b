//! The report, which is also the JSON of `/status`.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A source with a folder of broken files has a fault for each.
const MOST_FAULTS: usize = 20;

/// All that a program says of itself at one moment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// `render` or `serve`.
    pub program: String,
    /// liveconf's.
    pub version: String,
    /// When it was made.
    pub time: Time,
    /// Whether `/readyz` succeeds.
    pub ready: bool,
    /// Why it is not ready.
    pub reason: Option<String>,
    /// In the config's order.
    pub templates: Vec<Template>,
    /// Those that are open.
    pub sources: Vec<Source>,
    /// Only for `serve`.
    pub serving: Option<Serving>,
}

/// One template of `render`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Template {
    /// The file with its text, unless that is in the config.
    pub source: Option<String>,
    /// Its file, or else the folder that it emits to.
    pub destination: String,
    /// The bundle that it goes in with.
    pub bundle: Option<String>,
    /// What it is doing.
    pub state: TemplateState,
    /// The queries and files that its last run read.
    pub reads: Vec<String>,
    /// The queries that keep it from rendering.
    pub waits_for: Vec<Wait>,
    /// When its destination was last found or made right.
    pub last_render: Option<Time>,
    /// When that last changed a file.
    pub last_change: Option<Time>,
    /// It stays after a later render.
    pub last_error: Option<Failure>,
    /// Why `max_shrink` holds it back, and since when.
    pub hold: Option<Failure>,
    /// If it has one.
    pub command: Option<Command>,
    /// Since the start.
    pub counts: Counts,
}

/// What a template is doing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TemplateState {
    /// Its destination is as its data says.
    Rendered,
    /// It lacks data, or the rest of its bundle.
    Waiting,
    /// Its data has changed, and its `wait` is not over.
    Delayed,
    /// Its output is with `check_command`, or waits to go in after that.
    Checking,
    /// `max_shrink` keeps its output back.
    Held,
    /// Its last run, check or write failed.
    Failed,
}

/// A query that holds back a template.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    /// As logs name it.
    pub query: String,
    /// What is known of the reason.
    pub cause: String,
}

/// Something that went wrong.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// When.
    pub time: Time,
    /// What.
    pub message: String,
}

/// How a template's command is doing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Command {
    /// Whether it runs now.
    pub running: bool,
    /// Whether it has yet to run, or to be tried again.
    pub owed: bool,
    /// When it last ended.
    pub last_run: Option<Time>,
    /// How it failed then, if it did.
    pub error: Option<String>,
    /// How often it has ended.
    pub runs: u64,
    /// How many of those were failures.
    pub failures: u64,
}

/// How often each thing has happened to a template.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    /// Its destination was found or made right.
    pub renders: u64,
    /// That changed a file.
    pub changes: u64,
    /// A run or a write failed.
    pub failures: u64,
    /// An output went to its `check_command`.
    pub checks: u64,
    /// That refused one.
    pub check_failures: u64,
    /// `max_shrink` began to hold it back.
    pub holds: u64,
}

/// One open store.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Source {
    /// Unique in the report.
    pub name: String,
    /// `live`, `stale`, `incomplete`, `syncing` or `stopped`.
    pub health: String,
    /// For how long data that it once gave has gone without updates because of a fault. It is zero
    /// while there is none, and `None` before there is data.
    pub age_seconds: Option<f64>,
    /// When it last gave new data.
    pub last_change: Option<Time>,
    /// How many subscriptions it has.
    pub watches: usize,
    /// When the first of its leases and certificates runs out.
    pub next_expiry: Option<Time>,
    /// The first few.
    pub faults: Vec<String>,
    /// How many there are in all.
    pub fault_count: usize,
}

/// What `serve` is doing for its clients.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Serving {
    /// The open connections.
    pub clients: usize,
    /// How many the store has.
    pub resources: usize,
    /// Since the start.
    pub responses: u64,
    /// Since the start. Many gRPC clients refuse more than 4 MiB.
    pub largest_response_bytes: u64,
}

/// A moment, written as RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Time(Timestamp);

impl Report {
    /// One with no details, that is ready unless there is a `reason`.
    pub fn new(program: &str, reason: Option<String>) -> Self {
        Self {
            program: program.into(),
            version: env!("CARGO_PKG_VERSION").into(),
            time: Time::now(),
            ready: reason.is_none(),
            reason,
            templates: Vec::new(),
            sources: Vec::new(),
            serving: None,
        }
    }
}

impl TemplateState {
    pub(crate) const ALL: [Self; 6] =
        [Self::Rendered, Self::Waiting, Self::Delayed, Self::Checking, Self::Held, Self::Failed];

    /// Its name in lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Rendered => "rendered",
            Self::Waiting => "waiting",
            Self::Delayed => "delayed",
            Self::Checking => "checking",
            Self::Held => "held",
            Self::Failed => "failed",
        }
    }
}

impl Source {
    /// Counts them all, and keeps the first few.
    #[must_use]
    pub fn with_faults(self, faults: impl ExactSizeIterator<Item = String>) -> Self {
        Self { fault_count: faults.len(), faults: faults.take(MOST_FAULTS).collect(), ..self }
    }
}

impl Time {
    /// By the system's clock.
    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// That long before now.
    pub fn ago(elapsed: Duration) -> Self {
        SystemTime::now().checked_sub(elapsed).unwrap_or(SystemTime::UNIX_EPOCH).into()
    }

    /// Since 1970.
    pub fn seconds(self) -> f64 {
        self.0.as_millisecond() as f64 / 1000.0
    }
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Self(time.try_into().unwrap_or(Timestamp::MAX))
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        format!("{:.3}", time.0)
    }
}

impl TryFrom<String> for Time {
    type Error = jiff::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}
