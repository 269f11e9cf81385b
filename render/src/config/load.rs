//! Merges the sources: files from left to right, `CT_LOCAL_CONFIG`, flags, and then the environment
//! for what is still unset.

use std::path::PathBuf;

use liveconf_template::nearest;

use super::environment::{self, Lookup};
use super::schema::{Reader, Setting, Settings, Source};
use super::syntax::{self, Node, Value};
use super::{Config, SERVERS, files, resolve};
use crate::exit::Exit;

const LOCAL_CONFIG: &str = "CT_LOCAL_CONFIG";

/// What the command line says about the config. It can be loaded again and again.
#[derive(Clone, Default)]
pub struct Flags {
    pub paths: Vec<PathBuf>,
    pub dry: bool,
    pub diff: bool,
    /// The names and URLs of `-source`.
    sources: Vec<(String, String)>,
    /// Each flag, and the tree that it stands for.
    trees: Vec<(String, Node)>,
    /// Those trees, merged with nothing else.
    alone: Settings,
}

/// Why there is no config, with place and cause, and the exit code for that.
pub(super) type Refusal = (String, Exit);

impl Flags {
    /// Takes the value of a flag that sets the dotted `key`.
    pub fn set(&mut self, flag: String, key: &str, value: &[u8]) -> Result<(), String> {
        let node = Node::at_key(key, Value::Word(value.into()));
        self.alone.merge(&node, &mut Reader::new(&flag))?;
        self.trees.push((flag, node));
        Ok(())
    }

    /// Takes `NAME=URL`, which replaces any block of that name, credentials and all.
    pub fn set_source(&mut self, flag: &str, value: &[u8]) -> Result<(), String> {
        let given = str::from_utf8(value).ok().and_then(|text| text.split_once('='));
        let (name, url) = given.ok_or_else(|| format!("{flag}: expected NAME=URL"))?;
        // Taken as a new source, it would leave the templates reading the real server.
        if let Some(server) = nearest(name, SERVERS).filter(|server| !name.starts_with(server)) {
            return Err(format!(
                "{flag}: did you mean {server}? A source called {name:?} needs a source block"
            ));
        }
        self.sources.push((name.into(), url.into()));
        Ok(())
    }

    /// Reads the files and the environment afresh.
    pub fn load(&self) -> Result<Config, Refusal> {
        self.load_with(&environment::setting)
    }

    pub(super) fn load_with(&self, lookup: Lookup) -> Result<Config, Refusal> {
        let mut warnings = Vec::new();
        let mut settings = self.merge(lookup, &mut warnings)?;
        environment::fill(&mut settings, lookup, &mut warnings);
        // Unlike the key, which is only a default, the flag overrides each template.
        for (_, template) in &mut settings.template.0 {
            template.error_fatal = self.alone.template_error_fatal.or(template.error_fatal);
        }
        for (name, url) in self.sources.iter().cloned() {
            settings.source.insert(name, Source { url: Some(url), ..Source::default() });
        }
        let mut config = resolve::config(&settings, lookup)?;
        (config.dry, config.diff) = (self.dry || self.diff, self.diff);
        // Fixtures have no token to renew, and their answers must not be lent to other instances.
        for (name, _) in config.sources.iter().filter(|(name, source)| source.stands_in(name)) {
            config.vault.keeps_token_alive &= name != "vault";
            config.deduplicate = None;
        }
        config.log.warnings = warnings;
        Ok(config)
    }

    pub(super) fn merge(
        &self,
        lookup: Lookup,
        warnings: &mut Vec<String>,
    ) -> Result<Settings, Refusal> {
        let (bad_config, bad_usage) = (|why| (why, Exit::BadConfig), |why| (why, Exit::BadUsage));
        let mut settings = Settings::default();
        let mut merge = |origin: &str, node: &Node| {
            let mut reader = Reader::new(origin);
            settings.merge(node, &mut reader).map(|()| warnings.extend(reader.warnings))
        };
        let mut merge_text = |origin: &str, text: &[u8]| match syntax::read(text) {
            Ok(node) => merge(origin, &node),
            Err(error) => Err(format!("{origin}:{}: {}", error.line, error.cause)),
        };
        for path in &self.paths {
            for file in files::list(path).map_err(bad_config)? {
                let text = files::read(&file).map_err(bad_config)?;
                merge_text(&file.to_string_lossy(), &text).map_err(bad_config)?;
            }
        }
        if let Some(text) = lookup(LOCAL_CONFIG) {
            merge_text(LOCAL_CONFIG, text.as_bytes()).map_err(bad_usage)?;
        }
        for (flag, node) in &self.trees {
            merge(flag, node).map_err(bad_usage)?;
        }
        Ok(settings)
    }
}
