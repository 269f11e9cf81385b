//! Clients that are slow, greedy or wrong.

use std::time::Duration;

use liveconf_testkit::wait_for;
use liveconf_wire::Protocol::Mcp;
use liveconf_wire::mcp::Resources;
use tonic::Code;

use crate::sink::{RULES, Sink, decoded};
use crate::support::{Served, next_changes, rule, synced};

#[track_caller]
fn ending_of(sink: &mut Sink) -> Code {
    std::iter::repeat_with(|| sink.receive::<Resources>()).find_map(Result::err).unwrap().into()
}

#[test]
fn a_stalled_client_holds_up_no_other_and_then_skips_to_the_newest_state() {
    // More than the client's window and the server's send buffer together.
    let large = (0..16).map(|n| rule(&format!("large{n}"), &"x".repeat(200 << 10)));
    let served = Served::new(&large.collect::<String>());
    let mut stalled = Sink::new(served.address(), Mcp);
    stalled.subscribe(RULES, true);
    wait_for("the subscription", || {
        stalled.flush();
        served.log().contains("subscribed to")
    });

    let client = served.client("mcp", &["rule"]);
    synced(&client);
    let (_, watcher) = client.watch();
    for edit in 0..20 {
        served.apply(&rule("small", &edit.to_string()));
        assert_eq!(next_changes(&watcher).len(), 1);
    }

    // The publisher takes orders between updates, so after this it has finished the last edit.
    Sink::new(served.address(), Mcp).assert_quiet(Mcp);
    let first = stalled.mcp();
    assert_eq!(first.resources.len(), 16);
    stalled.ack(&first, true);
    let last = stalled.mcp();
    assert_eq!((last.incremental, last.resources.len()), (true, 1));
    assert_eq!(decoded(Mcp, &last.resources)["shop/small"]["spec"]["match"], "19");
}

#[test]
fn endless_types_end_only_that_stream() {
    let served = Served::new(&rule("a", "1"));
    let mut greedy = Sink::new(served.address(), Mcp);
    (0..600).for_each(|n| greedy.subscribe(&format!("g{n}/v1/rule"), false));
    assert_eq!(ending_of(&mut greedy), Code::ResourceExhausted);

    let mut wordy = Sink::new(served.address(), Mcp);
    wordy.subscribe(&"x".repeat(10_000), false);
    assert_eq!(ending_of(&mut wordy), Code::ResourceExhausted);
    assert_eq!(synced(&served.client("mcp", &[])).len(), 1);
}

#[test]
fn a_request_is_read_only_up_to_its_limit() {
    let served = Served::new(&rule("a", "1"));
    // The first is read whole, and refused for its name.
    for (size, ending) in
        [((16 << 20) - 1000, Code::ResourceExhausted), (16 << 20, Code::OutOfRange)]
    {
        let mut sink = Sink::new(served.address(), Mcp);
        sink.subscribe(&"x".repeat(size), false);
        assert_eq!(ending_of(&mut sink), ending);
    }
}

#[test]
fn frequent_pings_are_tolerated() {
    let served = Served::new(&rule("a", "1"));
    let mut sink = Sink::open(served.address(), Mcp.method(), Some(Duration::from_millis(2)));
    assert_eq!(sink.receive_within::<Resources>(Duration::from_millis(300)), None);
    sink.subscribe(RULES, false);
    assert_eq!(sink.mcp().resources.len(), 1);
}

#[test]
fn each_end_of_a_stream_has_its_status() {
    let served = Served::new(&rule("a", "1"));
    let mut garbled = Sink::new(served.address(), Mcp);
    garbled.send_bytes(b"\xff\xff\xff");
    assert_eq!(ending_of(&mut garbled), Code::Internal);

    let delta = "/envoy.service.discovery.v3.AggregatedDiscoveryService/DeltaAggregatedResources";
    assert_eq!(ending_of(&mut Sink::open(served.address(), delta, None)), Code::Unimplemented);

    let mut brief = Sink::new(served.address(), Mcp);
    brief.subscribe(RULES, false);
    brief.finish();
    assert_eq!(brief.mcp().resources.len(), 1);
    assert_eq!(ending_of(&mut brief), Code::Ok);

    let mut lasting = Sink::new(served.address(), Mcp);
    lasting.assert_quiet(Mcp);
    let stopping = std::thread::spawn(move || drop(served));
    assert_eq!(ending_of(&mut lasting), Code::Unavailable);
    stopping.join().unwrap();
}
