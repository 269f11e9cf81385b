//! One template's key: winning it, publishing in it, or following whoever has it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use log::{info, warn};

use super::consul::{Lock, Put, Session};
use super::format::{self, Unusable};
use super::{Post, SeatPlan};
use crate::data::{Answers, Publication, Role};

/// How long data that is on its way is waited for, by a leader and by a follower.
const LEADER_PATIENCE: Duration = Duration::from_secs(2);
const FOLLOWER_PATIENCE: Duration = Duration::from_secs(3);
/// Each write goes to every Consul server and every follower, so changes within this time merge.
const WRITE_GAP: Duration = Duration::from_millis(100);
/// The pause before another try for a free key, and before a leader believes its view of its own.
const RECHECK: Duration = Duration::from_millis(500);
/// Consul's default limit.
const MOST_BYTES: usize = 512 << 10;

pub struct Seat {
    id: usize,
    key: String,
    name: String,
    post: Arc<Post>,
    due: Option<Instant>,
    lead: Option<Lead>,
    standing: Standing,
    /// Since when a follower has had nothing new to rely on.
    waiting_since: Option<Instant>,
    /// The session that was last followed, and what the runner was given of its answers.
    followed: Option<(String, Arc<Answers>)>,
    /// Whether that was the first from a new leader, which the runner must not skip.
    is_changing_leaders: bool,
    /// Lowered when Consul refuses a value.
    most_bytes: usize,
}

/// What the runner and the log were last told.
#[derive(PartialEq)]
enum Standing {
    Undecided,
    Leader,
    Follower,
    Alone(String),
}

#[derive(Default)]
struct Lead {
    written: Vec<u8>,
    written_at: Option<Instant>,
    /// What is still to be written, and since when that has been so.
    offered: Option<(Publication, Instant)>,
    /// When to see whether the key is still as it was written.
    check_at: Option<Instant>,
}

impl Seat {
    pub fn new(id: usize, plan: &SeatPlan, post: Arc<Post>) -> Self {
        Self {
            id,
            key: plan.key.clone(),
            name: plan.name.clone(),
            post,
            due: None,
            lead: None,
            standing: Standing::Undecided,
            waiting_since: None,
            followed: None,
            is_changing_leaders: false,
            most_bytes: MOST_BYTES,
        }
    }

    /// Begins under a new session.
    pub fn start(&mut self, now: Instant) {
        (self.lead, self.waiting_since, self.due) = (None, None, Some(now));
    }

    /// Leaves the template alone, for a reason that has been logged for all.
    pub fn withdraw(&mut self) {
        let alone = Standing::Alone(String::new());
        if self.standing != alone {
            (self.lead, self.standing) = (None, alone);
            self.post.roles.post(self.id, Role::Alone);
        }
    }

    pub fn due(&self) -> Option<Instant> {
        match &self.lead {
            Some(lead) => lead.write_at().into_iter().chain(lead.check_at).min(),
            None => self.due,
        }
    }

    pub fn note_key_changed(&mut self, now: Instant) {
        match &mut self.lead {
            Some(lead) => drop(lead.check_at.get_or_insert(now + RECHECK)),
            None => self.due = Some(now),
        }
    }

    pub fn offer(&mut self, publication: Publication, now: Instant) {
        if let Some(lead) = &mut self.lead {
            let since = lead.offered.take().map_or(now, |(_, since)| since);
            lead.offered = Some((publication, since));
        }
    }

    /// Does what is due. An error means that the session is of no more use.
    pub fn act(&mut self, lock: &Lock, session: &Session, now: Instant) -> Result<(), String> {
        self.due = None;
        if let Some(lead) = self.lead.take() {
            return self.go_on_leading(lead, lock, session, now);
        }
        match lock {
            Lock::Unknown => self.wait("Consul has not answered", now),
            Lock::Failing(cause) => self.stand_alone(format!("its key cannot be read: {cause}")),
            Lock::Held { by, value } if !session.is(by) => self.follow(by, value, now),
            Lock::Free | Lock::Held { .. } => match session.put(&self.key, &[])? {
                Put::Written => self.take_lead(),
                Put::Refused | Put::TooLarge => {
                    self.wait("it has no leader", now);
                    // The end of a lock delay is no event.
                    self.due = Some(now + RECHECK);
                }
            },
        }
        Ok(())
    }

    fn take_lead(&mut self) {
        info!(target: "dedup", "leading {}", self.name);
        (self.lead, self.standing, self.waiting_since) =
            (Some(Lead::default()), Standing::Leader, None);
        self.post.roles.post(self.id, Role::Leader);
    }

    fn go_on_leading(
        &mut self,
        mut lead: Lead,
        lock: &Lock,
        session: &Session,
        now: Instant,
    ) -> Result<(), String> {
        let is_disturbed = lead.check_at.take_if(|at| *at <= now).is_some()
            && match lock {
                Lock::Held { by, value } => !session.is(by) || *value != lead.written,
                _ => true,
            };
        let is_write_due = lead.write_at().is_some_and(|at| at <= now);
        let offered = lead.offered.take_if(|_| is_write_due);
        let mut value = offered.map_or_else(|| lead.written.clone(), |(it, _)| self.encode(&it));
        if is_disturbed || value != lead.written {
            let mut put = session.put(&self.key, &value)?;
            if put == Put::TooLarge {
                // With a margin, or each size just below would be tried in turn.
                self.most_bytes = value.len() - value.len() / 10;
                value = format::TOO_LARGE.into();
                put = session.put(&self.key, &value)?;
            }
            if put != Put::Written {
                info!(target: "dedup", "no longer leading {}", self.name);
                self.due = Some(now);
                return Ok(());
            }
            if value == format::TOO_LARGE && lead.written != value {
                let (name, cause) = (&self.name, Unusable::TooLarge);
                warn!(target: "dedup", "the followers of {name} use their own queries: {cause}");
            }
            (lead.written, lead.written_at) = (value, Some(Instant::now()));
        }
        self.lead = Some(lead);
        Ok(())
    }

    fn encode(&self, publication: &Publication) -> Vec<u8> {
        let value = format::encode(&publication.answers);
        value.filter(|it| it.len() <= self.most_bytes).unwrap_or_else(|| format::TOO_LARGE.into())
    }

    fn follow(&mut self, leader: &str, value: &[u8], now: Instant) {
        match format::decode(value) {
            Ok(_) if self.is_changing_leaders && self.post.roles.holds(self.id) => {
                self.due = Some(now + WRITE_GAP);
            }
            Ok(mut answers) => {
                if self.standing != Standing::Follower {
                    info!(target: "dedup", "following the leader of {}", self.name);
                }
                (self.standing, self.waiting_since) = (Standing::Follower, None);
                // A new leader may be behind the old one. So an answer that differs is left out
                // once, and the runner asks for it itself until the two agree.
                let former = self.followed.take().filter(|(former, _)| former != leader);
                self.is_changing_leaders = former.is_some();
                if let Some((_, known)) = former {
                    answers.retain(|query, answer| known.get(query) == Some(answer));
                    self.due = Some(now);
                }
                let answers = Arc::new(answers);
                self.followed = Some((leader.into(), answers.clone()));
                self.post.roles.post(self.id, Role::Follower(answers));
            }
            Err(cause @ Unusable::Empty) => self.wait(cause, now),
            Err(cause) => self.stand_alone(cause.to_string()),
        }
    }

    /// Keeps the present role for a while, so that a handover does not set off everyone's queries.
    fn wait(&mut self, cause: impl ToString, now: Instant) {
        let end = *self.waiting_since.get_or_insert(now) + FOLLOWER_PATIENCE;
        if now < end {
            self.due = Some(end);
        } else if !matches!(self.standing, Standing::Alone(_)) {
            self.stand_alone(cause.to_string());
        }
    }

    fn stand_alone(&mut self, cause: String) {
        if !matches!(&self.standing, Standing::Alone(said) if *said == cause) {
            warn!(target: "dedup", "{} uses its own queries: {cause}", self.name);
            self.standing = Standing::Alone(cause);
            self.post.roles.post(self.id, Role::Alone);
        }
    }
}

impl Lead {
    fn write_at(&self) -> Option<Instant> {
        let (publication, since) = self.offered.as_ref()?;
        let ready = if publication.is_whole { *since } else { *since + LEADER_PATIENCE };
        Some(self.written_at.map_or(ready, |last| ready.max(last + WRITE_GAP)))
    }
}
