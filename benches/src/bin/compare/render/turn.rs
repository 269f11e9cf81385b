//! What is measured of one renderer.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use liveconf_benches::process::{Process, cpu_time_of};
use liveconf_benches::samples::Samples;
use liveconf_benches::table::{Bytes, Count};
use liveconf_testkit::consul::Consul;

use super::Options;
use super::renderer::{Folder, Renderer, Servers};
use super::site::Site;

#[derive(Default)]
pub struct Measurements {
    pub once_wall: Samples<Duration>,
    pub once_cpu: Samples<Duration>,
    pub delay: Samples<Duration>,
    pub change_cpu: Option<Duration>,
    pub consul_cpu: Option<Duration>,
    pub memory: Option<Bytes>,
    pub connections: Option<Count>,
}

/// A Consul, and the settings of every turn on it.
pub struct Bench<'a> {
    pub consul: &'a Consul,
    pub servers: Servers,
    pub options: &'a Options,
}

impl Bench<'_> {
    /// Starts afresh, since Consul goes on serving the blocked queries of a client that has gone.
    pub fn reset(&self, site: &Site) {
        self.consul.restart();
        site.populate(self.consul);
        self.settle();
    }

    /// One run with `-once`, which must write exactly `files`.
    pub fn once(
        &self,
        renderer: &Renderer,
        texts: (&[String], &[String]),
        into: &mut Measurements,
    ) -> Result<()> {
        let (wall, cpu) = renderer.once(texts, self.servers, self.timeout())?;
        into.once_wall.push(wall);
        into.once_cpu.push(cpu);
        Ok(())
    }

    /// Follows single changes, and then steady churn.
    pub fn watch(
        &self,
        renderer: &Renderer,
        mut site: Site,
        into: &mut Measurements,
    ) -> Result<()> {
        self.reset(&site);
        let folder = Folder::create(&site.templates())?;
        let process = renderer.start(&folder, self.servers, false)?;
        let mut measure = || {
            folder.await_files(&site.files(), self.timeout())?;
            self.settle();
            self.single_changes(&process, &folder, &mut site, into)?;
            into.consul_cpu = Some(self.churn(&mut site, Some(&folder))?);
            into.connections = Some(Count(process.connections_to(self.consul.address())?));
            into.memory = Some(Bytes(process.peak_memory()?));
            Ok(())
        };
        folder.explain(renderer, measure())
    }

    /// What a renderer uses with one template that reads nothing.
    pub fn idle(&self, renderer: &Renderer) -> Result<Measurements> {
        let (text, mut idle) = (["idle".to_owned()], Measurements::default());
        for _ in 0..self.options.runs.get() {
            self.once(renderer, (&text, &text), &mut idle)?;
        }
        let folder = Folder::create(&text)?;
        let process = renderer.start(&folder, self.servers, false)?;
        folder.explain(renderer, folder.await_files(&text, self.timeout()))?;
        self.settle();
        Ok(Measurements { memory: Some(Bytes(process.peak_memory()?)), ..idle })
    }

    /// Each change waits for the file of the one before, so that none are merged.
    fn single_changes(
        &self,
        process: &Process,
        folder: &Folder,
        site: &mut Site,
        into: &mut Measurements,
    ) -> Result<()> {
        let (changes, before) = (self.options.changes.get(), process.cpu_time()?);
        for _ in 0..changes {
            let change = site.change();
            let (expected, sent) = (site.file(change.template), Instant::now());
            change.send(self.consul);
            into.delay.push(folder.await_file(change.template, &expected, self.timeout())? - sent);
            thread::sleep(self.pause());
        }
        into.change_cpu = Some((process.cpu_time()? - before) / changes);
        Ok(())
    }

    /// Consul's CPU time per change, when changes keep to a schedule whoever is watching.
    pub fn churn(&self, site: &mut Site, watched: Option<&Folder>) -> Result<Duration> {
        let (changes, period) = (self.options.churn.get(), Duration::from_secs(1));
        let (before, started) = (cpu_time_of(self.consul.pid())?, Instant::now());
        for sent in 1..=changes {
            site.change().send(self.consul);
            let next = started + period * sent / self.options.rate.get();
            thread::sleep(next.duration_since(Instant::now()));
        }
        if let Some(folder) = watched {
            folder.await_files(&site.files(), self.timeout())?;
        }
        Ok((cpu_time_of(self.consul.pid())? - before) / changes)
    }

    /// Keeps the tail of a load out of what is measured next.
    fn settle(&self) {
        thread::sleep(self.pause() * 5);
    }

    fn pause(&self) -> Duration {
        Duration::from_millis(self.options.pause)
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.options.timeout)
    }
}
