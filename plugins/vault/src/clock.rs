//! Time that goes on while the machine is suspended, as a lease's does.
//!
//! The runtime's timers stand still then, and would wake long after a credential had ended.

use std::collections::BTreeMap;
use std::io;
use std::ops::{Add, Sub};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use rustix::time::{
    ClockId, Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, clock_gettime,
    timerfd_create, timerfd_settime,
};
use tokio::sync::oneshot;

use crate::signal::Signal;

/// A time since boot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(Duration);

impl Moment {
    pub fn now() -> Self {
        Self(clock_gettime(ClockId::Boottime).try_into().unwrap_or_default())
    }

    /// Zero once it has passed.
    pub fn left(self) -> Duration {
        self - Self::now()
    }

    pub fn on_the_wall(self) -> SystemTime {
        let now = Self::now();
        SystemTime::now() + (self - now) - (now - self)
    }
}

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, time: Duration) -> Self {
        Self(self.0.saturating_add(time))
    }
}

impl Sub<Duration> for Moment {
    type Output = Self;

    fn sub(self, time: Duration) -> Self {
        Self(self.0.saturating_sub(time))
    }
}

impl Sub for Moment {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }
}

/// Any number of alarms on one kernel timer, which is set for the first.
pub struct Clock {
    timer: Signal,
    alarms: Mutex<BTreeMap<(Moment, u64), oneshot::Sender<()>>>,
    serial: AtomicU64,
}

/// Takes an alarm back when its sleeper stops waiting.
struct Alarm<'a>(&'a Clock, (Moment, u64));

impl Drop for Alarm<'_> {
    fn drop(&mut self) {
        self.0.alarms.lock().remove(&self.1);
    }
}

impl Clock {
    /// Must be called within the runtime.
    pub fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
        let timer = Signal::new(timerfd_create(TimerfdClockId::Boottime, flags)?)?;
        Ok(Self { timer, alarms: Mutex::default(), serial: AtomicU64::new(0) })
    }

    /// Rings the alarms.
    pub async fn run(&self) {
        loop {
            self.timer.wait().await;
            let mut alarms = self.alarms.lock();
            let later = alarms.split_off(&(Moment::now(), u64::MAX));
            // Dropping a sender wakes its sleeper.
            *alarms = later;
            if let Some((next, _)) = alarms.keys().next() {
                self.set(*next);
            }
        }
    }

    /// Sleeps until a moment, or with none for ever.
    pub async fn until(&self, moment: Option<Moment>) {
        let Some(moment) = moment else { return std::future::pending().await };
        if moment <= Moment::now() {
            return;
        }
        let (sender, rung) = oneshot::channel();
        let alarm = Alarm(self, (moment, self.serial.fetch_add(1, Relaxed)));
        {
            let mut alarms = self.alarms.lock();
            alarms.insert(alarm.1, sender);
            if alarms.keys().next() == Some(&alarm.1) {
                self.set(moment);
            }
        }
        let _ = rung.await;
    }

    fn set(&self, Moment(at): Moment) {
        let it_value = at.try_into().unwrap_or(Timespec { tv_sec: i64::MAX, tv_nsec: 0 });
        let setting = Itimerspec { it_interval: Timespec::default(), it_value };
        // It fails only for a closed timer or a malformed time.
        let _ = timerfd_settime(&self.timer, TimerfdTimerFlags::ABSTIME, &setting);
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::{AsFd, AsRawFd};

    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn alarms_ring_on_the_boot_clock_and_never_early() {
        let (clock, start) = (Clock::new().unwrap(), Moment::now());
        let details = format!("/proc/self/fdinfo/{}", clock.timer.as_fd().as_raw_fd());
        let details = std::fs::read_to_string(details).unwrap();
        assert!(details.contains(&format!("clockid: {}", ClockId::Boottime as u32)), "{details}");
        let sleepers = [40, 10, 10, 0, 25].map(|millis| {
            let (clock, moment) = (&clock, start + Duration::from_millis(millis));
            async move {
                clock.until(Some(moment)).await;
                assert!(Moment::now() >= moment);
            }
        });
        tokio::select! {
            biased;
            () = clock.run() => unreachable!(),
            () = clock.until(Some(start + Duration::from_hours(1))) => unreachable!(),
            _ = join_all(sleepers) => assert!(clock.alarms.lock().is_empty()),
        }
    }
}
