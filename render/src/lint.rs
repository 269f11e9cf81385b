//! `liveconf lint`: the mistakes in templates that show without data.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use liveconf_core::Registry;
use liveconf_template::{Error, Functions, Options, Template, Usage, Value};

use crate::config::{Config, TemplateConfig, Text};
use crate::data::Data;
use crate::flags::{self, Request};
use crate::functions::server_functions;
use crate::host::Host;
use crate::runner::compiling;

/// Lints the files and the configured templates that `arguments` name, and gives a line for each
/// finding. `None` asks for help, and an error is one of usage.
pub fn lint(arguments: Vec<OsString>) -> Result<Option<Vec<String>>, String> {
    let (given, files) = flags::apart_from_files(arguments);
    let Request::Render(mut flags) = flags::parse(given)? else { return Ok(None) };
    for file in &files {
        flags.set("a template's name".into(), "template.source", file.as_bytes())?;
    }
    let config = match flags.load() {
        Ok(config) if config.templates.is_empty() => {
            return Err("there is no template to lint; give a file, -template or -config".into());
        }
        Ok(config) => config,
        Err((problem, _)) => return Ok(Some(vec![problem])),
    };
    let (functions, queries) = (crate::functions(), server_functions());
    let configured = config.templates.len().saturating_sub(files.len());
    let linter = Linter { config: &config, functions, queries };
    let all = config.templates.iter().enumerate();
    let mut seen = foldhash::HashSet::default();
    let findings = all.flat_map(|(index, template)| linter.findings(template, index < configured));
    Ok(Some(findings.filter(|finding| seen.insert(finding.clone())).collect()))
}

struct Linter<'a> {
    config: &'a Config,
    functions: Functions,
    /// Those that do nothing but ask a server.
    queries: Functions,
}

impl Linter<'_> {
    /// Of a bare file it is not known whether it has a `destination_dir`.
    fn findings(&self, template: &TemplateConfig, is_configured: bool) -> Vec<String> {
        let (name, text) = match &template.text {
            Text::Inline(text) => {
                (format!("(contents for {})", template.target().display()), text.clone())
            }
            Text::File(path) => match fs::read(path) {
                Ok(text) => (path.display().to_string(), text),
                Err(error) => return vec![format!("{}: cannot read it: {error}", path.display())],
            },
        };
        let (functions, options) = compiling(template, &self.functions);
        let mut judge = |usage: &Usage| match usage.name {
            "emit" if is_configured && template.rollout.destination_dir.is_none() => {
                Some(Error::new("the template has no destination_dir"))
            }
            name if self.queries.names().any(|it| it == name) => self.try_query(usage),
            _ => None,
        };
        let errors = liveconf_template::lint(&name, &text, &functions, &options, &mut judge);
        errors.into_iter().map(|error| error.without_excerpt().revealed().to_string()).collect()
    }

    /// The function reads its query. No store is opened, as the data is never settled.
    fn try_query(&self, usage: &Usage) -> Option<Error> {
        let call = Template::compile("", usage.alone.as_ref()?, &self.queries, &Options::default())
            .ok()?;
        let data = Data::new(Registry::new(), &self.config.sources, true);
        let mut host = Host { data, ..Host::default() };
        let error = call.run(&Value::Nil, &mut host, &mut Vec::new()).err()?;
        let cause =
            error.message().strip_prefix(&format!("{}: ", usage.name)).unwrap_or(error.message());
        let unplaced = Error::new(cause.to_owned());
        Some(match error.detail().filter(|_| !host.run.has_secret_arguments) {
            Some(detail) => unplaced.with_detail(detail),
            None => unplaced,
        })
    }
}
