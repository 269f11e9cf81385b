//! Opening, stopping, and backends that misbehave.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use liveconf_core::backend::{Backend, BoxError, Config, Host, Level, Subscription};
use liveconf_core::{Error, Fault, FaultCode, Registry, Selector, Status, Store, SubscriptionId};

use crate::script::{Idle, Script};

/// Panics where its URL says, and reports what it was given.
struct Probe(Config, Host, Mutex<Vec<Selector>>);

fn open(config: Config, host: Host) -> Result<Probe, BoxError> {
    let probe = Probe(config, host, Mutex::default());
    probe.panic_in("open");
    Ok(probe)
}

impl Probe {
    fn panic_in(&self, step: &str) {
        assert!(!self.0.url.ends_with(step), "on purpose");
    }
}

impl Backend for Probe {
    fn subscribe(&self, subscriptions: Vec<Subscription>) {
        self.panic_in("subscribe");
        if self.0.url.ends_with("thread") {
            let secret = String::from("hunter2");
            self.1.spawn("probe", move || panic!("{secret}")).unwrap().join().unwrap();
        }
        self.2.lock().unwrap().extend(subscriptions.into_iter().map(|s| s.selector));
    }

    fn unsubscribe(&self, _: SubscriptionId) {}

    fn call(&self, action: &str, input: &[u8]) -> Result<Vec<u8>, BoxError> {
        self.panic_in("call");
        let selectors = self.2.lock().unwrap();
        let Selector { group, version, params, critical, .. } = &selectors[0];
        let credential = self.0.credential("token").ok_or("no token")?;
        let (token, options) = (String::from_utf8(credential.value.clone())?, &self.0.options);
        let seen = format!("{selectors:?} {group}/{version} {params:?} {critical} {options:?}");
        Ok(format!("{action} {input:?} {seen} {token} {}", credential.file.is_some()).into())
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.panic_in("close");
        }
    }
}

liveconf_core::export_backend!(probe, open);

fn probe(url: &str) -> Result<Store, Error> {
    Store::builder(url).open(&Registry::new().link(&PLUGIN))
}

#[test]
fn everything_that_the_host_gives_crosses_the_abi() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "t0ken").unwrap();
    let selector = Selector::kind("rule").namespace("shop").labels("a in (1,2)".parse().unwrap());
    let store = Store::builder("PROBE+tls://")
        .select([selector.clone().param("dc", "1"), selector.param("dc", "1").critical()])
        .api_version("example.test/v1")
        .option("wait", "1s")
        .credential_file("token", file.path())
        .open(&Registry::new().link(&PLUGIN))
        .unwrap();
    assert_eq!(
        String::from_utf8(store.call("echo", &[0, 255]).unwrap()).unwrap(),
        r#"echo [0, 255] [rule in shop with a in (1,2)] example.test/v1 [("dc", "1")] true [("wait", "1s")] t0ken true"#
    );
}

#[test]
fn a_panic_in_a_plugin_is_an_error_or_a_fault() {
    let error = probe("probe://open").unwrap_err().to_string();
    assert!(error.starts_with("cannot open probe://open: the backend panicked at "), "{error}");
    assert!(error.ends_with(": on purpose"));

    for url in ["probe://subscribe", "probe://thread"] {
        let error = probe(url).unwrap().wait_for_sync(Duration::MAX).unwrap_err().to_string();
        assert!(error.contains("backend: panicked at ") && !error.contains("hunter2"), "{error}");
    }
    assert!(probe("probe://call").unwrap().call("", b"").is_err());
    probe("probe://close").unwrap().stop();
}

#[test]
fn an_unknown_scheme_lists_the_known_ones() {
    let registry = Registry::new().link(&PLUGIN).register("k8s", |_, _| Ok(Idle));
    let error = Store::builder("etcd://x").open(&registry).unwrap_err();
    let Error::UnknownScheme { known, .. } = &error else { panic!("{error}") };
    assert!(["k8s", "kube", "probe"].iter().all(|scheme| known.contains(&scheme.to_string())));
    assert!(Store::builder("kubernetes://").open(&registry).is_ok());
}

#[test]
fn a_file_that_is_not_a_plugin_gives_one_line_and_only_when_it_is_needed() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("libliveconf_plugin_junk.so"), "junk").unwrap();
    let registry = Registry::new().plugin_dir(folder.path()).link(&PLUGIN);
    assert!(Store::builder("probe://").open(&registry).is_ok());
    let error = Store::builder("junk://").open(&registry).unwrap_err().to_string();
    assert!(error.contains("libliveconf_plugin_junk.so: ") && !error.contains('\n'), "{error}");
}

#[test]
fn credentials_in_the_url_reach_no_error_fault_or_log() {
    let url = "script://me:hunter2@host/x?dc=1&acl_token=hunter3";
    let logged = Arc::new(Mutex::new(String::new()));
    let log = logged.clone();
    let builder =
        Store::builder(url).logger(move |r| *log.lock().unwrap() += &r.args().to_string());
    let script = Script::with(builder);
    script.host.log(Level::Info, url);
    script.send(|batch, id| batch.raise(id, &Fault::new(FaultCode::Unavailable, url, url)));
    let timeout = script.store.wait_for_sync(Duration::ZERO).unwrap_err();
    let failing = Registry::new().register("script", |c: Config, _| Err::<Idle, _>(c.url.into()));
    let refusal = Store::builder(url).open(&failing).unwrap_err();

    for shown in [timeout.to_string(), refusal.to_string(), logged.lock().unwrap().clone()] {
        assert!(shown.contains("script://***@host/x?dc=1&acl_token=***"), "{shown}");
        assert!(!shown.contains("hunter"), "{shown}");
    }
    script.send(|batch, id| batch.clear(id, url));
    assert!(script.faults().is_empty());
}

#[test]
fn a_credential_that_starts_like_another_is_hidden_whole() {
    let url = liveconf_core::SourceUrl::from("a://host?key=hun&apikey=hunter2");
    assert_eq!(url.to_string(), "a://host?key=***&apikey=***");
}

#[test]
fn stopping_wakes_everyone_and_keeps_the_data() {
    let script = Script::of(["rule", "never"].map(Selector::kind));
    let (_, watcher) = script.store.watch();
    script.load(&[("a", "{}")]);
    let unfinished = script.host.batch();
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| script.store.wait_for_sync(Duration::MAX));
        let reader = scope.spawn(|| (&watcher).last());
        script.store.stop();
        assert!(matches!(waiter.join().unwrap(), Err(Error::Stopped)));
        assert_eq!(reader.join().unwrap().unwrap().snapshot().health().status, Status::Stopped);
    });
    script.store.stop();

    unfinished.replace(script.id);
    unfinished.commit();
    script.load(&[]);
    assert_eq!(script.store.snapshot().len(), 1);
    assert!(matches!(script.store.subscribe(Selector::all()), Err(Error::Stopped)));
    assert!(script.store.watch().1.recv().is_err());
}

#[test]
fn sigpipe_is_blocked_on_a_backends_threads_and_on_those_that_they_start() {
    let is_blocked = || {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigBlk:\t")).unwrap();
        u64::from_str_radix(mask, 16).unwrap() >> (libc::SIGPIPE - 1) & 1 == 1
    };
    let (tell, hear) = std::sync::mpsc::channel();
    let nested = move || tell.send(std::thread::spawn(is_blocked).join().unwrap()).unwrap();
    Script::new().host.spawn("outer", nested).unwrap().join().unwrap();
    assert!(hear.recv().unwrap() && !is_blocked());
}
