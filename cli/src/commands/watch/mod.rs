//! `liveconf watch`

mod event;
mod feed;
mod idle;

use std::io::Write;
use std::process::ExitCode;

use liveconf_core::{Status, TryRecvError};

use self::event::Format;
use self::feed::Feed;
use self::idle::{Idle, Wake};
use crate::flags::{SecretFlags, SourceArgs, Span};
use crate::output::{Output, messages};

const EXAMPLES: &str = "\
Examples:
  liveconf watch ./config
  liveconf watch ./config -k VirtualService --changes-only
  liveconf watch ./config -o jsonl | jq -r 'select(.type == \"update\") | .key'";

/// Print the resources, then each change as it happens
///
/// Faults are printed as they are raised and cleared, and do not end it. It runs until it is
/// interrupted or its reader closes the pipe.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Watch {
    /// How to print the events
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Leave out the resources that are there at the start
    #[arg(long)]
    changes_only: bool,
    #[command(flatten)]
    secrets: SecretFlags,
    #[command(flatten)]
    source: SourceArgs,
}

impl Watch {
    pub fn run(self, out: &mut Output) -> anyhow::Result<ExitCode> {
        let idle = Idle::new()?;
        let source = self.source.open(Span::Live)?;
        let mut progress = Some(source.progress());
        let mut feed = Feed::new(self.changes_only);
        let secrecy = self.secrets.secrecy(None);

        let (first, watcher) = source.store.watch();
        let mut next = Some((first, None));
        loop {
            if let Some((snapshot, update)) = next.take() {
                messages::clear_status();
                for event in feed.events(&snapshot, update.as_ref()) {
                    event.write(out, self.output, secrecy)?;
                }
                out.flush()?;
            }
            progress.take_if(|_| feed.health().status != Status::Syncing);
            let patience = progress.as_mut().map(|progress| progress.tick(feed.health()));
            if out.is_closed() || idle.wait(&watcher, patience.transpose()?)? == Wake::Stop {
                return Ok(ExitCode::SUCCESS);
            }
            match watcher.try_recv() {
                Ok(update) => next = Some((update.snapshot().clone(), Some(update))),
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => Err(liveconf_core::Error::Stopped)?,
            }
        }
    }
}
