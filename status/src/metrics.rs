//! A report as Prometheus metrics. Labels come from the config and from fixed lists, never from
//! queries, errors or clients.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, MetricEncoder, text};
use prometheus_client::metrics::MetricType::{self, Counter, Gauge};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::{Report, Serving, Source, Template, TemplateState, Time};

/// A name, a type, the help, and the value if there is one.
type Metric<T> = (&'static str, MetricType, &'static str, fn(&T) -> Option<f64>);

#[rustfmt::skip]
const OF_TEMPLATES: &[Metric<Template>] = &[
    ("renders", Counter, "Times that the destination was found or made right", |it| Some(it.counts.renders as f64)),
    ("changes", Counter, "Renders that changed a file", |it| Some(it.counts.changes as f64)),
    ("failures", Counter, "Runs and writes that failed", |it| Some(it.counts.failures as f64)),
    ("checks", Counter, "Outputs given to check_command", |it| Some(it.counts.checks as f64)),
    ("check_failures", Counter, "Outputs that check_command did not pass", |it| Some(it.counts.check_failures as f64)),
    ("holds", Counter, "Times that max_shrink began to hold it back", |it| Some(it.counts.holds as f64)),
    ("commands", Counter, "Runs of its command", |it| Some(it.command.as_ref()?.runs as f64)),
    ("command_failures", Counter, "Runs of its command that failed", |it| Some(it.command.as_ref()?.failures as f64)),
    ("command_owed", Gauge, "Whether its command has yet to run or to be tried again", |it| Some(it.command.as_ref()?.owed.into())),
    ("reads", Gauge, "Queries and files that it reads", |it| Some(it.reads.len() as f64)),
    ("waits", Gauge, "Queries that it waits for", |it| Some(it.waits_for.len() as f64)),
    ("last_render_timestamp_seconds", Gauge, "When it last rendered", |it| it.last_render.map(Time::seconds)),
    ("last_change_timestamp_seconds", Gauge, "When it last changed a file", |it| it.last_change.map(Time::seconds)),
];

#[rustfmt::skip]
const OF_SOURCES: &[Metric<Source>] = &[
    ("age_seconds", Gauge, "For how long a fault has kept its data from being updated", |it| it.age_seconds),
    ("faults", Gauge, "Its present faults", |it| Some(it.fault_count as f64)),
    ("watches", Gauge, "Its subscriptions", |it| Some(it.watches as f64)),
    ("last_change_timestamp_seconds", Gauge, "When it last gave new data", |it| it.last_change.map(Time::seconds)),
    ("next_expiry_timestamp_seconds", Gauge, "When the first of its leases and certificates runs out", |it| it.next_expiry.map(Time::seconds)),
];

#[rustfmt::skip]
const OF_SERVING: &[Metric<Serving>] = &[
    ("clients", Gauge, "Open connections", |it| Some(it.clients as f64)),
    ("resources", Gauge, "Resources in the store", |it| Some(it.resources as f64)),
    ("responses", Counter, "Responses sent", |it| Some(it.responses as f64)),
    ("largest_response_bytes", Gauge, "The size of the largest response so far", |it| Some(it.largest_response_bytes as f64)),
];

const HEALTHS: [&str; 5] = ["live", "stale", "incomplete", "syncing", "stopped"];

#[derive(Debug)]
struct Metrics(Arc<Report>);

pub fn encode(report: Arc<Report>) -> Result<String, fmt::Error> {
    let (mut registry, mut page) = (Registry::with_prefix("liveconf"), String::new());
    registry.register_collector(Box::new(Metrics(report)));
    text::encode(&mut page, &registry).map(|()| page)
}

impl Collector for Metrics {
    fn encode(&self, mut page: DescriptorEncoder) -> fmt::Result {
        let (report, page) = (&*self.0, &mut page);
        let ready = page.encode_descriptor("ready", "Whether /readyz succeeds", None, Gauge)?;
        sample(ready, Gauge, report.ready.into())?;

        let templates = labelled(&report.templates, |it| &it.destination);
        families(page, "template", &templates, OF_TEMPLATES)?;
        let all = TemplateState::ALL.map(TemplateState::as_str);
        states(page, ("template", "state"), &templates, &all, |it| it.state.as_str())?;

        let sources = labelled(&report.sources, |it| &it.name);
        families(page, "source", &sources, OF_SOURCES)?;
        states(page, ("source", "health"), &sources, &HEALTHS, |it| &it.health)?;

        for &(name, kind, help, value) in OF_SERVING {
            if let Some(value) = report.serving.as_ref().and_then(value) {
                let name = format!("serve_{name}");
                sample(page.encode_descriptor(&name, help, None, kind)?, kind, value)?;
            }
        }
        Ok(())
    }
}

/// Templates may share a destination, and two samples may not share their labels.
fn labelled<T>(items: &[T], name: fn(&T) -> &str) -> Vec<(String, &T)> {
    let mut taken = HashSet::new();
    let label = |(position, item)| {
        let mut label = name(item).to_owned();
        while !taken.insert(label.clone()) {
            label += &format!("#{}", position + 1);
        }
        (label, item)
    };
    items.iter().enumerate().map(label).collect()
}

fn families<T>(
    page: &mut DescriptorEncoder,
    subject: &str,
    items: &[(String, &T)],
    metrics: &[Metric<T>],
) -> fmt::Result {
    for &(name, kind, help, value) in metrics.iter().filter(|_| !items.is_empty()) {
        let name = format!("{subject}_{name}");
        let mut family = page.encode_descriptor(&name, help, None, kind)?;
        for (label, value) in items.iter().filter_map(|(label, it)| Some((label, value(it)?))) {
            sample(family.encode_family(&[(subject, label.as_str())])?, kind, value)?;
        }
    }
    Ok(())
}

/// A sample for each possible state, so that none goes missing when the state changes.
fn states<T>(
    page: &mut DescriptorEncoder,
    (subject, aspect): (&str, &str),
    items: &[(String, &T)],
    all: &[&str],
    present: fn(&T) -> &str,
) -> fmt::Result {
    if items.is_empty() {
        return Ok(());
    }
    let (name, help) = (format!("{subject}_{aspect}"), format!("1 for its present {aspect}"));
    let mut family = page.encode_descriptor(&name, &help, None, Gauge)?;
    for (label, item) in items {
        for &state in all {
            let labels = [(subject, label.as_str()), (aspect, state)];
            sample(family.encode_family(&labels)?, Gauge, (present(item) == state).into())?;
        }
    }
    Ok(())
}

fn sample(encoder: MetricEncoder, kind: MetricType, value: f64) -> fmt::Result {
    match kind {
        Counter => ConstCounter::new(value as u64).encode(encoder),
        _ if value.fract() == 0.0 => ConstGauge::new(value as i64).encode(encoder),
        _ => ConstGauge::new(value).encode(encoder),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_escaped_and_unique() {
        let source = Source { name: "a\"\\\n".into(), watches: 2, ..Source::default() };
        let report = Report { sources: vec![source.clone(), source], ..Report::new("", None) };
        let page = encode(report.into()).unwrap();
        for line in [
            r#"liveconf_source_watches{source="a\"\\\n"} 2"#,
            r#"liveconf_source_watches{source="a\"\\\n#2"} 2"#,
            "liveconf_ready 1",
        ] {
            assert!(page.lines().any(|it| it == line), "{line} is not in {page}");
        }
    }
}
