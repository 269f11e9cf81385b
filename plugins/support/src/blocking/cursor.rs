//! Which index to block on.

/// The index for a query's next request.
///
/// A query that blocks on too high an index sleeps through changes, so whenever the index is in
/// doubt the next request does not block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor(Option<u64>);

impl Cursor {
    /// None if the next request must not block.
    pub fn index(self) -> Option<u64> {
        self.0
    }

    /// Notes the reply to a request that did not block.
    pub fn read(&mut self, index: u64) {
        // Blocking on 0 returns at once.
        self.0 = Some(index.max(1));
    }

    /// Notes the reply to a request that blocked on `sent`, and whether its whole wait passed.
    pub fn woke(&mut self, sent: u64, index: u64, timed_out: bool) {
        let index = index.max(1);
        // Restoring a snapshot wakes queries with their old index; the lower one shows only later.
        self.0 = (index > sent || (index == sent && timed_out)).then_some(index);
    }

    /// Notes a failure, during which the server may have lost its state.
    pub fn reset(&mut self) {
        self.0 = None;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[derive(Clone, Debug)]
    enum Event {
        Write(u64),
        Timeout,
        Restart(u64),
        Restore(u64),
    }

    fn event() -> impl Strategy<Value = Event> {
        prop_oneof![
            (2..9u64).prop_map(Event::Write),
            Just(Event::Timeout),
            (0..30u64).prop_map(Event::Restart),
            (0..30u64).prop_map(Event::Restore),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn always_blocks_on_the_servers_own_index(events in prop::collection::vec(event(), 0..40)) {
            let (mut cursor, mut server) = (Cursor::default(), 0u64);
            for event in events {
                if cursor.index().is_none() {
                    cursor.read(server);
                }
                let sent = cursor.index().unwrap();
                prop_assert_eq!(sent, server.max(1));
                match event {
                    Event::Write(step) => {
                        server += step;
                        cursor.woke(sent, server, false);
                        prop_assert!(cursor.index().is_some(), "a change costs one request");
                    }
                    Event::Timeout => {
                        cursor.woke(sent, server, true);
                        prop_assert_eq!(cursor.index(), Some(sent));
                    }
                    Event::Restart(index) => {
                        server = index;
                        cursor.reset();
                    }
                    Event::Restore(index) => {
                        cursor.woke(sent, server, false);
                        server = index;
                    }
                }
            }
        }
    }

    #[test]
    fn a_lower_index_starts_again() {
        let mut cursor = Cursor::default();
        cursor.woke(100, 40, true);
        assert_eq!(cursor.index(), None);
    }
}
