//! What the runner says of itself when it is asked. Nothing here may hold a secret.

use liveconf_status::{Counts, Depth, Failure, Report, Template, TemplateState, Time, Wait};

use super::Runner;
use super::job::Progress;
use crate::config::Text;
use crate::data::ReaderId;

/// What has happened to a job, and to those that had its destination before a reload.
#[derive(Clone, Default)]
pub struct History {
    pub counts: Counts,
    last_render: Option<Time>,
    last_change: Option<Time>,
    last_error: Option<Failure>,
}

impl History {
    pub fn note_render(&mut self) {
        self.counts.renders += 1;
        self.last_render = Some(Time::now());
    }

    pub fn note_change(&mut self) {
        self.counts.changes += 1;
        self.last_change = Some(Time::now());
    }

    pub fn note_error(&mut self, message: String) {
        self.last_error = Some(Failure { time: Time::now(), message });
    }
}

impl Runner {
    pub fn report(&self, depth: Depth) -> Report {
        let mut report = Report::new("render", self.unreadiness());
        if depth == Depth::Full {
            report.templates = (0..self.jobs.len()).map(|id| self.describe(id)).collect();
            report.sources = self.host.data.describe_sources();
        }
        report
    }

    /// One line, such as `templates: 2 rendered, 1 held`.
    pub fn summary(&self) -> String {
        if let Some(reason) = self.unreadiness() {
            return reason;
        }
        let mut counts = std::collections::BTreeMap::<_, usize>::new();
        (0..self.jobs.len())
            .for_each(|id| *counts.entry(self.state_of(id).as_str()).or_default() += 1);
        let counts = counts.iter().map(|(state, count)| format!("{count} {state}"));
        let line = format!("templates: {}", Vec::from_iter(counts).join(", "));
        match self.host.data.failing_queries() {
            0 => line,
            failing => format!("{line}; failing queries: {failing}"),
        }
    }

    /// Names the first template that has never rendered.
    fn unreadiness(&self) -> Option<String> {
        let mut late = self.jobs.iter().enumerate().filter(|(_, job)| !job.has_rendered);
        let (id, job) = late.next()?;
        let cause = match (self.state_of(id), self.missing(id)) {
            (TemplateState::Failed, _) => "has failed".into(),
            (TemplateState::Waiting, missing) if !missing.is_empty() => {
                format!("waits for {missing}")
            }
            (state, _) => format!("is {}", state.as_str()),
        };
        let (late, all) = (1 + late.count(), self.jobs.len());
        Some(format!("{late} of {all} templates have not rendered: {} {cause}", job.name))
    }

    fn state_of(&self, id: ReaderId) -> TemplateState {
        let job = &self.jobs[id];
        match job.progress {
            _ if self.waiting.has(job.members[0]) => TemplateState::Checking,
            _ if job.hold.is_some() => TemplateState::Held,
            Progress::Waiting => TemplateState::Waiting,
            Progress::Failed(_) => TemplateState::Failed,
            Progress::Rendered if job.changed_at.is_some() => TemplateState::Delayed,
            // Another member keeps the whole bundle back.
            Progress::Rendered
                if job.members.iter().any(|&it| self.jobs[it].progress != Progress::Rendered) =>
            {
                TemplateState::Waiting
            }
            Progress::Rendered => TemplateState::Rendered,
        }
    }

    fn describe(&self, id: ReaderId) -> Template {
        let (job, data) = (&self.jobs[id], &self.host.data);
        let knows_secrets = data.knows_secrets(id) || job.has_local_secret;
        let files = job.files.iter().map(|file| {
            let path = file.path().to_string_lossy();
            // What stands in the template did not come from a secret.
            let is_literal = || memchr::memmem::find(&job.text, path.as_bytes()).is_some();
            format!("file({})", if !knows_secrets || is_literal() { &path } else { "[withheld]" })
        });
        let waits =
            data.shortfalls(id).map(|it| Wait { query: it.name.into(), cause: it.cause().into() });
        let History { counts, last_render, last_change, last_error } = job.history.clone();
        Template {
            source: match &job.config.text {
                Text::File(path) => Some(path.to_string_lossy().into()),
                Text::Inline(_) => None,
            },
            destination: job.config.target().to_string_lossy().into(),
            bundle: job.config.rollout.bundle.clone(),
            state: self.state_of(id),
            reads: data.queries_of(id).map(String::from).chain(files).collect(),
            waits_for: waits.collect(),
            last_render,
            last_change,
            last_error,
            hold: job.hold.map(|hold| Failure {
                time: Time::ago(hold.since.elapsed()),
                message: hold.shrinkage.to_string(),
            }),
            command: self.commands.describe(id),
            counts,
        }
    }
}
