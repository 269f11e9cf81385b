//! Which feeds share a stream.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::{FeedId, Mirror};
use crate::Order;
use crate::lane::{MAX_FEEDS, Route};
use crate::target::Target;

type Group = Vec<(FeedId, Arc<Target>)>;

impl Mirror {
    /// Feeds that are new together travel together. They never join a running stream, which one
    /// unknown collection would end.
    pub(super) fn route_new_feeds(&mut self) {
        let mut shared = Vec::<Group>::new();
        for id in std::mem::take(&mut self.unrouted) {
            let Some(target) = self.feeds.get(&id).map(|feed| feed.target.clone()) else {
                continue;
            };
            let has_room = |group: &&mut Group| {
                group.len() < MAX_FEEDS
                    && group.iter().all(|(_, other)| other.collection != target.collection)
            };
            if target.travels_alone(self.settings.protocol) {
                self.open(vec![(id, target)], false);
            } else if let Some(group) = shared.iter_mut().find(has_room) {
                group.push((id, target));
            } else {
                shared.push(vec![(id, target)]);
            }
        }
        shared.into_iter().for_each(|group| self.open(group, false));
    }

    /// Gives a feed a lane of its own.
    pub fn reroute(&mut self, id: FeedId, pause_first: bool) {
        if let Some(feed) = self.feeds.get(&id) {
            self.open(vec![(id, feed.target.clone())], pause_first);
        }
    }

    fn open(&mut self, feeds: Group, pause_first: bool) {
        let (lane, wanted) = mpsc::channel(1);
        for (id, _) in &feeds {
            self.feeds.entry(*id).and_modify(|feed| feed.lane = Some(lane.clone()));
        }
        // The receiver is the task that is running this.
        let _ = self.orders.send(Order::Open(Route { feeds, wanted, pause_first }));
    }
}
