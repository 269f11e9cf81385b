//! Resources in each format of `list` and `get`.

use std::io::Write;

use itertools::{Itertools, Position};
use liveconf_core::Resource;

use super::text::origin;
use super::{HIDDEN, Output, Secrecy, document, table, yaml};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Aligned columns
    Table,
    /// A whole document on each line
    Jsonl,
    /// Indented JSON
    Json,
    /// YAML documents that kubectl reads to the same values
    Yaml,
}

/// JSON is only ever asked for by name, so `secrecy` bears on tables and YAML alone.
pub fn write_all<'a>(
    out: &mut Output,
    mut resources: impl Iterator<Item = &'a Resource>,
    format: Format,
    secrecy: Secrecy,
) -> anyhow::Result<()> {
    match format {
        Format::Table => write_table(out, resources, secrecy),
        Format::Jsonl => Ok(resources.try_for_each(|each| out.write_json_line(&each.to_json()))?),
        Format::Json => write_array(out, resources),
        Format::Yaml => write_yaml(out, resources, secrecy),
    }
}

/// As a list of one, except that JSON is the object itself.
pub fn write_one(
    out: &mut Output,
    resource: &Resource,
    format: Format,
    secrecy: Secrecy,
) -> anyhow::Result<()> {
    match format {
        Format::Json => write_object(out, resource, "", ""),
        _ => write_all(out, std::iter::once(resource), format, secrecy),
    }
}

fn write_table<'a>(
    out: &mut Output,
    resources: impl Iterator<Item = &'a Resource>,
    secrecy: Secrecy,
) -> anyhow::Result<()> {
    let rows = resources.map(|resource| {
        let shown = |value| if secrecy.hides(resource) { HIDDEN } else { value };
        let labels = resource.labels().format_with(",", |(name, value), write| {
            write(&format_args!("{name}={}", shown(value)))
        });
        let (kind, namespace, name) = (resource.kind(), resource.namespace(), resource.name());
        [kind.into(), namespace.into(), name.into(), origin(resource), labels.to_string().into()]
    });
    Ok(table::write(out, ["KIND", "NAMESPACE", "NAME", "ORIGIN", "LABELS"], rows)?)
}

fn write_array<'a>(
    out: &mut Output,
    resources: impl Iterator<Item = &'a Resource>,
) -> anyhow::Result<()> {
    let mut resources = resources.with_position().peekable();
    if resources.peek().is_none() {
        return Ok(writeln!(out, "[]")?);
    }
    writeln!(out, "[")?;
    while let Some((position, resource)) = resources.next().filter(|_| !out.is_closed()) {
        let is_last = matches!(position, Position::Last | Position::Only);
        write_object(out, resource, "  ", if is_last { "" } else { "," })?;
    }
    Ok(writeln!(out, "]")?)
}

fn write_object(
    out: &mut Output,
    resource: &Resource,
    indent: &str,
    separator: &str,
) -> anyhow::Result<()> {
    let json = serde_json::to_string_pretty(&document::tree(resource)?)? + separator;
    for line in json.lines() {
        out.write_all(indent.as_bytes())?;
        out.write_json_line(line)?;
    }
    Ok(())
}

fn write_yaml<'a>(
    out: &mut Output,
    resources: impl Iterator<Item = &'a Resource>,
    secrecy: Secrecy,
) -> anyhow::Result<()> {
    let mut resources = resources.enumerate();
    while let Some((index, resource)) = resources.next().filter(|_| !out.is_closed()) {
        if index > 0 {
            writeln!(out, "---")?;
        }
        let mut tree = document::tree(resource)?;
        if secrecy.hides(resource) {
            writeln!(out, "# This resource is sensitive; --show-secrets shows its values.")?;
            document::hide_values(&mut tree);
        }
        out.write_all(yaml::to_string(tree)?.as_bytes())?;
    }
    Ok(())
}
