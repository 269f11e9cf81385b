//! Time that goes on while the machine is suspended, as a lease's does.
//!
//! The runtime's timers stand still then, and would wake long after a credential had ended.

#![allow(unsafe_code, reason = "system calls for the boot clock and its timer")]

use std::collections::BTreeMap;
use std::io;
use std::ops::{Add, Sub};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::signal::Signal;

const ZERO: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 0 };

/// A time since boot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(Duration);

impl Moment {
    pub fn now() -> Self {
        let mut time = ZERO;
        // SAFETY: `time` is valid for the write.
        unsafe { libc::clock_gettime(libc::CLOCK_BOOTTIME, &raw mut time) };
        Self(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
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
        let flags = libc::TFD_NONBLOCK | libc::TFD_CLOEXEC;
        // SAFETY: the call takes no pointer.
        let raw = unsafe { libc::timerfd_create(libc::CLOCK_BOOTTIME, flags) };
        if raw < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, and has no other owner.
        let timer = unsafe { OwnedFd::from_raw_fd(raw) };
        let timer = Signal::new(timer)?;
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
        let tv_sec = at.as_secs().try_into().unwrap_or(i32::MAX.into());
        let it_value = libc::timespec { tv_sec, tv_nsec: at.subsec_nanos() as _ };
        let setting = libc::itimerspec { it_interval: ZERO, it_value };
        let (timer, no_old) = (self.timer.as_fd().as_raw_fd(), std::ptr::null_mut());
        // SAFETY: the timer is open, `setting` outlives the call, and the old value may be null.
        unsafe { libc::timerfd_settime(timer, libc::TFD_TIMER_ABSTIME, &setting, no_old) };
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;

    use super::*;

    #[tokio::test]
    async fn alarms_ring_on_the_boot_clock_and_never_early() {
        let (clock, start) = (Clock::new().unwrap(), Moment::now());
        let details = format!("/proc/self/fdinfo/{}", clock.timer.as_fd().as_raw_fd());
        let details = std::fs::read_to_string(details).unwrap();
        assert!(details.contains(&format!("clockid: {}", libc::CLOCK_BOOTTIME)), "{details}");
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
