use std::sync::{Arc, Condvar, Mutex};

use liveconf_core::{FaultCode, Selector};
use liveconf_testkit::PATIENCE;
use liveconf_testkit::mock::{Mock, Request, Response};
use serde_json::{Value, json};

use crate::scene::{Scene, at};

#[derive(Default)]
struct State {
    index: u64,
    /// Each as `SERVICE/ID`.
    instances: Vec<String>,
    /// In place of any answer.
    trouble: Option<Response>,
    edits: u64,
}

/// The service endpoints, with blocking and with one instance a page.
struct Catalog {
    mock: Mock,
    shared: Arc<(Mutex<State>, Condvar)>,
}

impl Catalog {
    fn with(index: u64, instances: &str) -> Self {
        let shared = Arc::<(Mutex<State>, Condvar)>::default();
        let served = shared.clone();
        let mock = Mock::start(move |request| {
            let state = served.0.lock().unwrap();
            let (edits, blocks) =
                (state.edits, request.parameter("index") == Some(&state.index.to_string()));
            let (state, _) = served
                .1
                .wait_timeout_while(state, PATIENCE, |it| {
                    blocks && it.trouble.is_none() && it.edits == edits
                })
                .unwrap();
            state
                .trouble
                .clone()
                .unwrap_or_else(|| state.answer(request).header("x-nomad-index", state.index))
        });
        let catalog = Self { mock, shared };
        catalog.set(index, instances);
        catalog
    }

    fn set(&self, index: u64, instances: &str) {
        let instances = instances.split_whitespace().map(String::from).collect();
        self.edit(|state| (state.index, state.instances, state.trouble) = (index, instances, None));
    }

    fn edit(&self, edit: impl FnOnce(&mut State)) {
        let mut state = self.shared.0.lock().unwrap();
        edit(&mut state);
        state.edits += 1;
        self.shared.1.notify_all();
    }
}

impl State {
    fn answer(&self, request: &Request) -> Response {
        let all = self.instances.iter().map(|it| it.split_once('/').unwrap());
        let Some(wanted) = request.path.strip_prefix("/v1/service/") else {
            let mut services: Vec<_> = all.map(|(name, _)| json!({"ServiceName": name})).collect();
            services.dedup();
            return Response::json(&json!([{"Namespace": "default", "Services": services}]));
        };
        let is_there = request.parameter("namespace") == Some("default");
        let ids = all.filter(|(name, _)| is_there && *name == wanted).map(|(_, id)| id);
        let mut ids =
            ids.skip_while(|id| request.parameter("next_token").is_some_and(|it| it != *id));
        let page: Value =
            ids.next().iter().map(|id| json!({"ID": id, "Namespace": "default"})).collect();
        Response::json(&page).header("x-nomad-nexttoken", ids.next().unwrap_or_default())
    }
}

fn instances(service: &str) -> Selector {
    Selector::kind("instance").name_prefix(format!("{service}/"))
}

fn three_kinds() -> [Selector; 3] {
    [instances("web"), Selector::kind("services"), Selector::kind("instance")]
}

#[test]
fn instances_keep_the_servers_order_as_indexes_jump() {
    let catalog = Catalog::with(100, "web/z web/a db/1");
    let scene = Scene::load(at(catalog.mock.address()), three_kinds());
    scene.becomes(&["web/z web/a", "db web", "db/1 web/a web/z"]);
    for index in [40, 0, 41] {
        let only = format!("web/{index}");
        catalog.set(index, &only);
        scene.becomes(&[&*only, "web", &only]);
    }
    catalog.set(42, "");
    scene.becomes(&[""; 3]);
}

#[test]
fn no_bad_answer_empties_a_set() {
    let indexed =
        |status, body: &str, index| Response::new(status, body).header("x-nomad-index", index);
    let troubles = [
        (Response::new(403, "Permission denied"), FaultCode::Denied),
        (Response::new(500, "No cluster leader"), FaultCode::Unavailable),
        (Response::new(429, "slow down"), FaultCode::Unavailable),
        (Response::new(404, "a proxy's"), FaultCode::Invalid),
        (Response::new(200, "[]"), FaultCode::Unavailable),
        (Response::hang_up(), FaultCode::Unavailable),
        (indexed(200, "[{", 101), FaultCode::Unavailable),
        (indexed(200, "null", 101), FaultCode::Unavailable),
        (indexed(200, "[]", 101).header("x-nomad-nexttoken", "same"), FaultCode::Unavailable),
        (indexed(200, "[]", 100), FaultCode::Denied),
        (indexed(200, "[]", 3), FaultCode::Stale),
    ];
    for (trouble, code) in troubles {
        let catalog = Catalog::with(100, "web/1");
        let scene = Scene::load(at(catalog.mock.address()), three_kinds());
        catalog.edit(|state| state.trouble = Some(trouble));
        scene.keeps(code, &["web/1", "web", "web/1"]);
        catalog.set(102, "web/2");
        scene.becomes(&["web/2", "web", "web/2"]);
    }
}

#[test]
fn many_services_share_a_signal() {
    let all = |id: u8| (0..300).map(|n| format!("s{n}/{id}")).collect::<Vec<_>>();
    let catalog = Catalog::with(1, &all(1).join(" "));
    let builder = at(catalog.mock.address()).option("max-connections", "4");
    let scene = Scene::load(builder, (0..300).map(|n| instances(&format!("s{n}"))));
    catalog.set(2, &all(2).join(" "));
    scene.becomes(&all(2));
    let requests = catalog.mock.requests();
    assert!(requests.iter().all(|it| it.parameter("index").is_none() || it.path == "/v1/services"));
    assert!(requests.len() <= 610, "{}", requests.len());
}

#[test]
fn a_malformed_choice_is_never_sent() {
    let catalog = Catalog::with(1, "web/1");
    let selectors = ["-1|a", "2", "2|", "x|a"].map(|it| instances("web").param("choose", it));
    let scene = Scene::open(at(catalog.mock.address()), selectors);
    scene.keeps(FaultCode::Invalid, &[""; 4]);
    assert!(catalog.mock.requests().is_empty());
}

#[test]
fn one_service_is_found_in_every_namespace() {
    let catalog = Catalog::with(1, "web/1 web2/1 db/1");
    let scene =
        Scene::load(at(catalog.mock.address()).option("namespace", "*"), [instances("web")]);
    scene.becomes(&["web/1"]);
    let reads =
        catalog.mock.requests().into_iter().filter(|it| it.path.starts_with("/v1/service/"));
    assert_eq!(Vec::from_iter(reads.map(|it| it.path)), ["/v1/service/web"]);
}
