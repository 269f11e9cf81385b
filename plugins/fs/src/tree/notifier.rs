//! Kernel notification, translated into signals about places.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Instant;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::names::{DATA_LINK, is_config, is_transfer, is_visible};
use crate::place::Place;
use crate::settings::{GRACE, PATIENCE};

/// What is known to have happened at a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    /// A name appeared. If it is a plain file, its writer is probably not done.
    Created,
    /// A writer changed it, and has not closed it.
    Written,
    /// Its writer closed it.
    Closed,
    /// It arrived whole, or left.
    Moved,
    /// Anything may have happened, and a writer may be at work.
    Unknown,
}

/// Why a place cares about a watched inode.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    /// It is the folder that the place lists.
    Contents,
    /// It is the file that the place's link leads to.
    File,
    /// It is a folder on the way to the place.
    Passage,
    /// It has an entry that decides where the place leads.
    Entry(OsString),
}

/// One interest in one inode. Give it back with [`Notifier::release`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Watch(i32, Interest, Place);

const ENTRY_EVENTS: WatchFlags =
    WatchFlags::CREATE.union(WatchFlags::DELETE).union(WatchFlags::MOVE);
const FILE_EVENTS: WatchFlags =
    WatchFlags::MODIFY.union(WatchFlags::CLOSE_WRITE).union(WatchFlags::ATTRIB);

#[derive(Default)]
pub struct Notifier {
    /// `None` when polling.
    inotify: Option<OwnedFd>,
    /// Counted, because a place takes its new watches before it gives back the old ones.
    watches: BTreeMap<Watch, usize>,
    /// Why notification ended, until the worker takes it.
    pub failure: Option<Errno>,
    /// Until when rsync counts as being at work under the root.
    pub transfer_until: Option<Instant>,
}

impl Notifier {
    pub fn start() -> Self {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK);
        Self { failure: inotify.as_ref().err().copied(), inotify: inotify.ok(), ..Self::default() }
    }

    pub fn descriptor(&self) -> Option<&OwnedFd> {
        self.inotify.as_ref()
    }

    pub fn watch(&mut self, path: &Path, interest: Interest, place: &Place) -> Option<Watch> {
        // Folders such as /tmp are busy, so ask for no more than each interest needs.
        let events = match interest {
            Interest::Contents => ENTRY_EVENTS | FILE_EVENTS | WatchFlags::EXCL_UNLINK,
            Interest::File => FILE_EVENTS,
            Interest::Passage => WatchFlags::MOVE_SELF | WatchFlags::DELETE_SELF,
            Interest::Entry(_) => ENTRY_EVENTS,
        };
        match inotify::add_watch(self.inotify.as_ref()?, path, events | WatchFlags::MASK_ADD) {
            Ok(descriptor) => {
                let watch = Watch(descriptor, interest, place.clone());
                *self.watches.entry(watch.clone()).or_default() += 1;
                Some(watch)
            }
            Err(error @ (Errno::NOSPC | Errno::NOMEM)) => {
                *self = Self { failure: Some(error), ..Self::default() };
                None
            }
            // It is gone or closed to us, which reading it will find and report.
            Err(_) => None,
        }
    }

    pub fn release(&mut self, watch: &Watch) {
        let Some((count, inotify)) = self.watches.get_mut(watch).zip(self.inotify.as_ref()) else {
            return;
        };
        *count -= 1;
        if *count == 0 {
            self.watches.remove(watch);
            if self.watches_from(watch.0, Interest::Contents).next().is_none() {
                // This fails if the inode is gone, and the watch with it.
                let _ = inotify::remove_watch(inotify, watch.0);
            }
        }
    }

    /// Passes on every waiting event, and says whether any were lost.
    pub fn drain(&mut self, mut signal: impl FnMut(Place, Signal)) -> bool {
        let Some(inotify) = &self.inotify else { return false };
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut events = inotify::Reader::new(inotify, &mut buffer);
        let mut overflowed = false;
        while let Ok(event) = events.next() {
            overflowed |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
            self.translate(event.wd(), event.events(), name, &mut signal);
            let first = || self.watches_from(event.wd(), Interest::Contents).next();
            if name.is_some_and(is_transfer) && first().is_some_and(|it| it.1 == Interest::Contents)
            {
                // It buffers what it receives, so an open file can be quiet for long.
                self.transfer_until = match classify(event.events()) {
                    Signal::Created | Signal::Written => Some(Instant::now() + PATIENCE),
                    Signal::Closed | Signal::Moved => Some(Instant::now() + GRACE),
                    Signal::Unknown => self.transfer_until,
                };
            }
        }
        overflowed
    }

    fn translate(
        &self,
        descriptor: i32,
        events: ReadFlags,
        name: Option<&OsStr>,
        signal: &mut impl FnMut(Place, Signal),
    ) {
        let what = classify(events);
        let Some(name) = name else {
            let on_inode = self.watches_from(descriptor, Interest::Contents);
            return on_inode.for_each(|watch| signal(watch.2.clone(), what));
        };
        let interested = |interest: Interest| {
            let watches = self.watches_from(descriptor, interest.clone());
            watches.take_while(move |watch| watch.1 == interest).map(|watch| &watch.2)
        };

        // Any name may be a folder or a link to one, but only a config file's writes matter.
        let written = matches!(what, Signal::Written | Signal::Closed);
        for folder in interested(Interest::Contents) {
            if name == DATA_LINK {
                signal(folder.clone(), Signal::Moved);
            } else if is_visible(name) && (!written || is_config(name)) {
                signal(folder.child(name), what);
            }
        }
        if events.bits() & ENTRY_EVENTS.bits() != 0 {
            // Writes to a new target show only once it is watched, so it must be looked at now.
            let what = if what == Signal::Created { Signal::Unknown } else { what };
            interested(Interest::Entry(name.into())).for_each(|place| signal(place.clone(), what));
        }
    }

    fn watches_from(&self, descriptor: i32, first: Interest) -> impl Iterator<Item = &Watch> {
        let from = self.watches.range(Watch(descriptor, first, Place::default())..);
        from.map(|(watch, _)| watch).take_while(move |watch| watch.0 == descriptor)
    }
}

fn classify(events: ReadFlags) -> Signal {
    let moves = ReadFlags::MOVED_TO | ReadFlags::MOVED_FROM | ReadFlags::MOVE_SELF;
    if events.intersects(moves | ReadFlags::DELETE) {
        Signal::Moved
    } else if events.contains(ReadFlags::ISDIR) {
        Signal::Unknown
    } else if events.contains(ReadFlags::CLOSE_WRITE) {
        Signal::Closed
    } else if events.contains(ReadFlags::MODIFY) {
        Signal::Written
    } else if events.contains(ReadFlags::CREATE) {
        Signal::Created
    } else {
        Signal::Unknown
    }
}
