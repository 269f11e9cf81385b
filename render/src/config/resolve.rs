//! From what the user said to the settings of a run: defaults, and keys that depend on others.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use super::environment::Lookup;
use super::load::Refusal;
use super::schema::{self, Account, Settings, SignalName, Words};
use super::vault::{self, VaultConfig};
use super::{
    Config, Deduplication, LogConfig, LogFileConfig, RolloutConfig, SyslogConfig, TemplateConfig,
    Text, Wait, consul, generated, nomad,
};
use crate::exit::Exit;
use crate::process::{ChildSettings, Command, Environment, Signal};

pub(super) const QUERY_WAIT: Duration = Duration::from_mins(1);

pub(super) fn config(settings: &Settings, lookup: Lookup) -> Result<Config, Refusal> {
    let templates = settings.template.0.iter().map(|(place, given)| {
        template(given, settings).map_err(|why| (format!("{place}: {why}"), Exit::RunFailed))
    });
    let built_in = [
        ("consul", consul::source(settings, lookup)),
        ("nomad", nomad::source(settings, lookup)),
        ("vault", vault::source(&settings.vault, lookup)),
    ];
    let named =
        settings.source.iter().map(|(name, given)| match super::sources::source(name, given) {
            Ok(source) => Ok((name.clone(), source)),
            Err(why) => Err((why, Exit::BadConfig)),
        });
    let query_wait = settings.block_query_wait.unwrap_or(QUERY_WAIT);
    Ok(Config {
        templates: templates.collect::<Result<_, _>>()?,
        once: settings.once.unwrap_or(false),
        dry: false,
        diff: false,
        show_secrets: settings.show_secrets.unwrap_or(false),
        timeout: lasting(settings.timeout),
        parse_only: settings.parse_only.unwrap_or(false),
        failed_lookup_patience: settings.err_on_failed_lookup.0.then_some(query_wait),
        reload_signal: signal(settings.reload_signal, Signal::HUP),
        kill_signal: signal(settings.kill_signal, Signal::INT),
        pid_file: path(&settings.pid_file),
        status_addr: text(&settings.status_addr),
        state_dir: path(&settings.state_dir),
        record: path(&settings.record),
        plugin_dirs: settings.plugin_dir.iter().filter(|it| *it != "").cloned().collect(),
        exec: child(&settings.exec),
        deduplicate: deduplication(&settings.deduplicate),
        sources: built_in
            .map(|(name, source)| Ok((name.into(), source)))
            .into_iter()
            .chain(named)
            .collect::<Result<_, _>>()?,
        named_sources: settings.source.keys().cloned().collect(),
        vault: VaultConfig::of(&settings.vault, lookup),
        generated: generated::variables(settings),
        log: log(settings),
    })
}

/// An empty string is as good as none.
pub(super) fn text(given: &Option<String>) -> Option<String> {
    given.clone().filter(|text| !text.is_empty())
}

pub(super) fn path(given: &Option<PathBuf>) -> Option<PathBuf> {
    given.clone().filter(|path| path != "")
}

pub(super) fn lasting(given: Option<Duration>) -> Option<Duration> {
    given.filter(|duration| !duration.is_zero())
}

fn template(given: &schema::Template, all: &Settings) -> Result<TemplateConfig, &'static str> {
    let contents = given.contents.as_ref().filter(|contents| !contents.0.is_empty());
    let source = match (path(&given.source), contents) {
        (Some(path), None) => Text::File(path),
        (None, Some(contents)) => Text::Inline(contents.0.clone()),
        (Some(_), Some(_)) => return Err("a template cannot have both source and contents"),
        (None, None) => return Err("a template needs source or contents"),
    };
    let delimiter = |own, default| text(own).or_else(|| text(default)).unwrap_or_default();
    let account = |name: &Option<Account>, id: &Option<Account>| {
        [name, id].into_iter().flatten().map(|it| it.0.clone()).find(|it| !it.is_empty())
    };
    let mut base = TemplateConfig::new(source, given.destination.clone().unwrap_or_default());
    let destination = &mut base.destination;
    destination.perms = given.perms.map(|mode| mode.0).filter(|mode| *mode != 0);
    destination.user = account(&given.user, &given.uid);
    destination.group = account(&given.group, &given.gid);
    destination.backup = given.backup.unwrap_or(false);
    destination.create_dirs = given.create_dest_dirs.unwrap_or(true);
    destination.in_place = given.in_place.unwrap_or(false);
    let timeout = given.exec.timeout.or(given.command_timeout);
    Ok(TemplateConfig {
        command: command(given.exec.command.as_ref().or(given.command.as_ref())),
        command_timeout: timeout.unwrap_or(base.command_timeout),
        command_environment: environment(&given.exec.env),
        error_fatal: given.error_fatal.or(all.template_error_fatal).unwrap_or(true),
        error_on_missing_key: given.error_on_missing_key.unwrap_or(false),
        left_delimiter: delimiter(&given.left_delimiter, &all.default_delimiters.left),
        right_delimiter: delimiter(&given.right_delimiter, &all.default_delimiters.right),
        function_denylist: given.function_denylist.clone(),
        sandbox_path: path(&given.sandbox_path),
        wait: wait(&given.wait).or_else(|| wait(&all.wait)),
        rollout: safeguards(given)?,
        ..base
    })
}

fn safeguards(given: &schema::Template) -> Result<RolloutConfig, &'static str> {
    if given.max_shrink.is_none() && given.max_shrink_hold.is_some() {
        return Err("max_shrink_hold needs max_shrink");
    }
    Ok(RolloutConfig {
        bundle: text(&given.bundle),
        check_command: command(given.check_command.as_ref()),
        check_timeout: lasting(given.check_timeout),
        destination_dir: path(&given.destination_dir),
        max_shrink: given.max_shrink.map(|share| share.0),
        max_shrink_hold: lasting(given.max_shrink_hold),
    })
}

fn wait(given: &schema::Wait) -> Option<Wait> {
    let min = given.min.unwrap_or_default();
    let wait = Wait { min, max: given.max.unwrap_or(min * 4) };
    given.enabled.unwrap_or(!min.is_zero()).then_some(wait)
}

fn command(given: Option<&Words>) -> Option<Command> {
    Command::from_words(given?.0.iter().map(|word| OsStr::from_bytes(word)))
}

fn signal(given: Option<SignalName>, default: Signal) -> Option<Signal> {
    given.map_or(Some(default), |name| name.0)
}

fn environment(given: &schema::ExecEnv) -> Environment {
    let schema::ExecEnv { pristine, custom, allowlist, denylist } = given.clone();
    Environment { pristine: pristine.unwrap_or(false), custom, allowlist, denylist }
}

fn child(given: &schema::Exec) -> Option<ChildSettings> {
    Some(ChildSettings {
        command: command(given.command.as_ref())?,
        reload_signal: given.reload_signal.map(|name| name.0),
        kill_signal: signal(given.kill_signal, Signal::INT),
        kill_timeout: given.kill_timeout.unwrap_or(Duration::from_secs(30)),
        splay: given.splay.unwrap_or_default(),
        environment: environment(&given.env),
    })
}

impl schema::Deduplicate {
    pub(super) fn is_on(&self) -> bool {
        let durations = [self.ttl, self.max_stale, self.block_query_wait];
        let implied =
            text(&self.prefix).is_some() || durations.into_iter().any(|it| lasting(it).is_some());
        self.enabled.unwrap_or(implied)
    }
}

fn deduplication(given: &schema::Deduplicate) -> Option<Deduplication> {
    given.is_on().then(|| Deduplication {
        prefix: text(&given.prefix).unwrap_or_else(|| "consul-template/dedup/".into()),
        ttl: lasting(given.ttl).unwrap_or(Duration::from_secs(15)),
    })
}

fn log(settings: &Settings) -> LogConfig {
    let Settings { log_level, log_file: file, syslog, .. } = settings;
    let file = path(&file.path).map(|path| LogFileConfig {
        path,
        max_bytes: file.log_rotate_bytes.filter(|most| *most > 0).map(i64::unsigned_abs),
        max_age: Some(file.log_rotate_duration.unwrap_or(Duration::from_hours(24)))
            .filter(|age| !age.is_zero()),
        max_files: (file.log_rotate_max_files.filter(|count| *count != 0))
            .map(|count| count.try_into().unwrap_or(0)),
    });
    let (facility, name) = (text(&syslog.facility), text(&syslog.name));
    let is_on = syslog.enabled.unwrap_or(facility.is_some() || name.is_some());
    let syslog = is_on.then(|| SyslogConfig {
        facility: facility.unwrap_or_else(|| "LOCAL0".into()),
        name: name.unwrap_or_else(|| "consul-template".into()),
    });
    LogConfig {
        level: text(log_level),
        format: text(&settings.log_format),
        file,
        syslog,
        warnings: Vec::new(),
    }
}
