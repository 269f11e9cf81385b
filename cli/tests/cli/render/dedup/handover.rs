//! Changes of leader.

use rustix::process::Signal;

use super::*;

/// A leader and two followers, which have each rendered once.
fn three(consul: &Consul) -> (Instance, [Instance; 2]) {
    let leader = Instance::leader(consul, NESTED, "");
    let followers = [(); 2].map(|()| Instance::start(consul, NESTED, ""));
    for follower in &followers {
        follower.daemon.logs("following");
        follower.scratch.becomes("runs", "x");
        follower.shows("1 80");
    }
    (leader, followers)
}

/// One of them takes over, and both go on with no write but that of the next change.
fn assert_takeover(consul: &Consul, followers: &[Instance; 2], end_leader: impl FnOnce()) {
    let (old, inodes) = (lock(consul), followers.each_ref().map(Instance::inode));
    end_leader();
    wait_for("a new leader's data", || {
        let new = lock(consul);
        new["Session"] != old["Session"] && new["Value"] == old["Value"]
    });
    assert_eq!(followers.each_ref().map(Instance::inode), inodes);
    assert_eq!(followers.iter().map(|it| it.said("leading")).sum::<usize>(), 1);
    consul.put_key("a", "2");
    for follower in followers {
        follower.shows("2 80");
        follower.scratch.becomes("runs", "xx");
    }
}

#[test]
fn followers_take_over_from_a_killed_leader() {
    let consul = consul(Options::default());
    let (leader, followers) = three(&consul);
    assert_takeover(&consul, &followers, || {
        drop(leader);
        destroy_session(&consul);
    });
}

#[test]
fn a_killed_leaders_session_runs_out_by_itself() {
    let consul = consul(Options::default());
    let (leader, followers) = three(&consul);
    assert_takeover(&consul, &followers, || leader.daemon.signal(Signal::KILL));
}

#[test]
fn a_clean_stop_hands_over_at_once_and_a_reload_does_not() {
    let consul = consul(Options::default());
    let (mut leader, followers) = three(&consul);
    let session = lock(&consul)["Session"].clone();
    leader.daemon.signal(Signal::HUP);
    leader.daemon.logs("reloaded");
    assert_eq!(lock(&consul)["Session"], session);
    assert_takeover(&consul, &followers, || {
        leader.daemon.signal(Signal::TERM);
        assert_eq!(leader.daemon.exit_code(), Some(0));
        assert_ne!(lock(&consul)["Session"], session);
    });
}

#[test]
fn a_new_leader_that_is_behind_takes_no_file_back() {
    let consul = consul(Options::default());
    let leader = Instance::leader(&consul, KEY, "");
    let old = lock(&consul);
    consul.put_key("a", "2");
    wait_for("the new value", || lock(&consul)["Value"] != old["Value"]);
    let follower = Instance::start(&consul, KEY, "");
    follower.daemon.logs("following");
    follower.scratch.becomes("runs", "x");

    // In one step, so that the follower cannot take the key.
    drop(leader);
    let successor = consul.put("/v1/session/create", &json!({}));
    let key = &old["Key"];
    let steps = json!([
        {"KV": {"Verb": "unlock", "Key": key, "Session": lock(&consul)["Session"]}},
        {"KV": {"Verb": "lock", "Key": key, "Session": successor["ID"], "Value": old["Value"]}},
    ]);
    consul.put("/v1/txn", &steps);
    follower.daemon.logs(OWN_QUERIES);
    consul.put_key("a", "3");
    follower.shows("3");
    follower.daemon.logs_times("rendered", 2);
    assert_eq!(follower.said("rendered"), 2);
}

#[test]
fn a_leader_mends_its_key() {
    let consul = consul(Options::default());
    let _leader = Instance::leader(&consul, KEY, "");
    let (before, whole) = (lock(&consul), value(&consul));
    let key = before["Key"].as_str().unwrap();
    let is_mended = || lock(&consul)["Value"] == before["Value"];
    consul.put_key(key, &whole[1..]);
    wait_for("the value", is_mended);
    consul.delete_key(key);
    wait_for("the key", is_mended);
    destroy_session(&consul);
    wait_for("a new session", is_mended);
}

#[test]
fn a_restart_of_consul_is_survived() {
    let consul = consul(Options { durable: true, ..Options::default() });
    let (leader, followers) = three(&consul);
    consul.kill();
    leader.daemon.logs("no session can be held");
    consul.revive();
    consul.put_key("a", "2");
    for instance in followers.iter().chain([&leader]) {
        instance.shows("2 80");
        instance.scratch.becomes("runs", "xx");
    }
    let everyone = || followers.iter().chain([&leader]);
    wait_for("a new leader", || everyone().map(|it| it.said("leading")).sum::<usize>() > 1);
    assert!(everyone().all(|it| it.said("withheld") == 0));
}

#[test]
fn no_file_goes_back_in_time_while_leaders_come_and_go() {
    const KEYS: usize = 6;
    let consul = consul(Options::default());
    let mut values = [0; KEYS];
    consul.put_keys((0..KEYS).map(|key| (format!("k{key}"), "0")));
    // Each template reads its own key and the next, so a query has several would-be lenders.
    let template = |id| {
        let text = format!(r#"{{{{ key `k{id}` }}}} {{{{ key `k{}` }}}}"#, (id + 1) % KEYS);
        let command = format!("(cat out{id}; echo) >> history{id}");
        format!(
            r#"template {{ contents = "{text}" destination = "out{id}" command = "{command}" }}"#
        )
    };
    let config = Vec::from_iter((0..KEYS).map(template)).join("\n");
    let hosts = [(); 3].map(|()| Scratch::with(&[("c.hcl", &config)]));
    let flags = format!("-config c.hcl -dedup -consul-addr {}", consul.address());
    let mut daemons = hosts.each_ref().map(|host| host.daemon(&flags, &[]));
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..9 {
        for _ in 0..20 {
            let key = random.usize(..KEYS);
            values[key] += 1;
            consul.put_key(&format!("k{key}"), values[key].to_string());
            let sessions = consul.get("/v1/session/list");
            let session = random.choice(sessions.as_array().unwrap());
            if let Some(id) = session.filter(|_| random.u8(..30) == 0).map(|it| &it["ID"]) {
                consul.put(&format!("/v1/session/destroy/{}", id.as_str().unwrap()), &json!({}));
            }
        }
        for (host, id) in hosts.iter().flat_map(|host| (0..KEYS).map(move |id| (host, id))) {
            let expected = format!("{} {}", values[id], values[(id + 1) % KEYS]);
            host.becomes(&format!("out{id}"), &expected);
        }
        daemons[round % 3].signal(Signal::TERM);
        assert_eq!(daemons[round % 3].exit_code(), Some(0));
        // Each life is judged alone, as the next may begin with a publication that is a moment old.
        let history = (0..KEYS).map(|id| hosts[round % 3].path(format!("history{id}")));
        for path in history.filter(|path| path.exists()) {
            let text = fs::read_to_string(&path).unwrap();
            let numbers =
                Vec::from_iter(text.split_whitespace().map(|it| it.parse::<u32>().unwrap()));
            assert!(numbers.windows(3).all(|it| it[0] <= it[2]), "{text}");
            fs::remove_file(path).unwrap();
        }
        daemons[round % 3] = hosts[round % 3].daemon(&flags, &[]);
    }
}
