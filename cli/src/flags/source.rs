//! Which source to open, and which part of it to mirror.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{NonEmptyStringValueParser, OsStringValueParser, TypedValueParser};
use clap::{ArgAction, ValueHint};
use liveconf_core::{LabelSelector, Selector, SourceUrl, Store, StoreBuilder, duration};
use log::LevelFilter;

use super::PluginFlags;
use crate::output::messages;
use crate::source::Source;

pub const DEFAULT_URL: &str = "k8s://";

/// The arguments of a command that reads one source.
#[derive(clap::Args)]
pub struct SourceArgs {
    /// The source: a URL, or the path of a file or folder
    #[arg(default_value = DEFAULT_URL, value_parser = url_parser(), value_hint = ValueHint::AnyPath)]
    pub url: SourceUrl,
    #[command(flatten)]
    pub flags: SourceFlags,
}

impl SourceArgs {
    pub fn open(&self, span: Span) -> anyhow::Result<Source> {
        self.flags.open(&self.url, span)
    }
}

/// How much of a source's life a command needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    FirstLoad,
    Live,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Source options")]
pub struct SourceFlags {
    /// Only this kind; may be repeated or comma-separated [default: every kind]
    #[arg(short, long = "kind", value_name = "KIND", value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    kinds: Vec<String>,

    /// As --kind, and wait for the source to define it
    #[arg(long = "critical-kind", value_name = "KIND", value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    critical_kinds: Vec<String>,

    /// Only this API group; `core` is the group with no name
    #[arg(long)]
    group: Option<String>,

    /// Only this API version, as VERSION or GROUP/VERSION
    #[arg(long, value_name = "VERSION")]
    api_version: Option<String>,

    /// Only this namespace [default: every namespace]
    #[arg(short, long)]
    namespace: Option<String>,

    /// Only resources whose labels match, such as 'app=web,tier in (a,b),!old'
    #[arg(short = 'l', long)]
    selector: Option<LabelSelector>,

    /// How long to wait for the first load, such as 500ms, 30s or 1m30s
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration::parse)]
    timeout: Duration,

    /// Give the source the secret in a file; may be repeated
    #[arg(long = "credential", value_name = "NAME=FILE", value_parser = credential_parser())]
    credentials: Vec<(String, PathBuf)>,

    #[command(flatten)]
    plugins: PluginFlags,

    /// Log more than warnings on stderr; repeat for more still
    #[arg(short, long, action = ArgAction::Count)]
    verbose: u8,
}

impl SourceFlags {
    pub fn names_kinds(&self) -> bool {
        !(self.kinds.is_empty() && self.critical_kinds.is_empty())
    }

    pub fn log_level(&self) -> LevelFilter {
        match self.verbose {
            0 => LevelFilter::Warn,
            1 => LevelFilter::Info,
            2 => LevelFilter::Debug,
            _ => LevelFilter::Trace,
        }
    }

    /// Every kind, narrowed by namespace and labels.
    pub fn scope(&self) -> Selector {
        Selector::all()
            .namespace(self.namespace.clone().unwrap_or_default())
            .labels(self.selector.clone().unwrap_or_default())
    }

    /// The kinds that were named, or else every kind.
    pub fn selectors(&self) -> Vec<Selector> {
        if !self.names_kinds() {
            return vec![self.scope()];
        }
        let of_kind = |kind: &String| Selector { kind: kind.clone(), ..self.scope() };
        let critical = self.critical_kinds.iter().map(of_kind).map(Selector::critical);
        self.kinds.iter().map(of_kind).chain(critical).collect()
    }

    pub fn open(&self, url: &SourceUrl, span: Span) -> anyhow::Result<Source> {
        self.open_selected(url, self.selectors(), span)
    }

    pub fn open_selected(
        &self,
        url: &SourceUrl,
        selectors: Vec<Selector>,
        span: Span,
    ) -> anyhow::Result<Source> {
        self.open_built(Store::builder(url.clone()).select(selectors), span)
    }

    /// Opens a store whose URL, selectors and checks are set already.
    pub fn open_built(&self, builder: StoreBuilder, span: Span) -> anyhow::Result<Source> {
        let level = self.log_level();
        let mut builder = builder
            .group(self.group.clone().unwrap_or_default())
            .api_version(self.api_version.as_deref().unwrap_or_default())
            .logger(move |record| messages::log(record, level));
        if span == Span::FirstLoad {
            builder = builder.once();
        }
        for (name, file) in &self.credentials {
            builder = builder.credential_file(name, file);
        }
        Ok(Source::new(builder.open(&self.plugins.registry()?)?, self.timeout))
    }
}

/// Takes any bytes: what is not UTF-8 can only be a path.
pub fn source_url(text: &OsStr) -> SourceUrl {
    text.to_str().map_or_else(|| Path::new(text).into(), SourceUrl::from)
}

pub fn url_parser() -> impl TypedValueParser<Value = SourceUrl> {
    OsStringValueParser::new().map(|text| source_url(&text))
}

pub fn credential_parser() -> impl TypedValueParser<Value = (String, PathBuf)> {
    OsStringValueParser::new().try_map(credential)
}

fn credential(text: OsString) -> Result<(String, PathBuf), &'static str> {
    let mut parts = text.as_bytes().splitn(2, |&byte| byte == b'=').filter(|part| !part.is_empty());
    match (parts.next().map(str::from_utf8), parts.next()) {
        (Some(Ok(name)), Some(file)) => Ok((name.into(), OsStr::from_bytes(file).into())),
        _ => Err("expected NAME=FILE"),
    }
}
