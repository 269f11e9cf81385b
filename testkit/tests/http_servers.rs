//! Each option and helper of the HTTP servers does what other tests count on.

use liveconf_testkit::Http;
use liveconf_testkit::consul::{Consul, Options, ROOT_TOKEN, instance};
use liveconf_testkit::mock::{Mock, Response};
use liveconf_testkit::vault::Vault;
use serde_json::json;

#[test]
fn a_durable_consul_keeps_data_and_tokens_across_a_restart() {
    let all = Options { durable: true, acls: true, tls: true, socket: true, ..Options::default() };
    let consul = Consul::start(all);
    consul.put_keys((0..100).map(|n| (format!("many/{n}"), "x")));
    consul.put_key("odd/a b?", [0xff]);
    consul.register(&instance("web", "w1", 80, "warning"));
    let token = consul.create_token(r#"key_prefix "odd/" { policy = "read" }"#);
    consul.restart();

    assert_eq!(consul.get("/v1/kv/many?keys").as_array().unwrap().len(), 100);
    assert_eq!(consul.get("/v1/health/service/web")[0]["Checks"][0]["Status"], "warning");
    assert!(consul.socket().exists());
    let (url, authority) = (format!("https://{}", consul.tls_address()), &consul.authority);
    let [root, user] = [ROOT_TOKEN, &token.secret]
        .map(|token| Http::new(url.clone(), Some(&authority.certificate()), token));
    assert_eq!(root.send("GET", "/v1/kv/odd?keys", None), Ok(json!(["odd/a b?"])));
    let status = |key| user.request("GET", &format!("/v1/kv/{key}"), &[]).unwrap().status;
    assert_eq!((status("odd/a%20b%3F"), status("many/1")), (200, 403));
    consul.set_rules(&token, r#"key_prefix "many/" { policy = "read" }"#);
    assert_eq!((status("odd/a%20b%3F"), status("many/1")), (403, 200));
    consul.revoke(&token);
    assert_eq!(status("many/1"), 403);
}

#[test]
fn a_development_consul_takes_configuration_and_forgets_its_data() {
    let hcl = r#"datacenter = "west""#.into();
    let consul = Consul::start(Options { connect: true, hcl, ..Options::default() });
    assert_eq!(consul.get("/v1/catalog/datacenters"), json!(["west"]));
    assert!(consul.get("/v1/connect/ca/roots")["Roots"][0].is_object());
    consul.put_key("a", "b");
    consul.restart();
    assert_eq!(consul.admin.request("GET", "/v1/kv/a", &[]).unwrap().status, 404);
}

#[test]
fn vault_takes_a_secret_at_once() {
    let vault = Vault::start(&[]);
    let written = vault.admin.send("POST", "/v1/secret/data/a", Some(&json!({"data": {"k": "v"}})));
    assert_eq!(written.unwrap()["data"]["version"], 1);
}

#[test]
fn a_mock_follows_its_script_and_records_requests() {
    let mock = Mock::start(|request| match request.parameter("q") {
        Some(text) => Response::json(&json!(text)).header("x-index", 7),
        None => Response::hang_up(),
    });
    let client = Http::new(format!("http://{}", mock.address()), None, "t");
    let answer = client.request("PUT", "/a?q=b%20c", b"body").unwrap();
    assert_eq!(answer.json(), Ok(json!("b c")));
    assert_eq!(answer.headers["x-index"], "7");
    assert!(client.request("GET", "/a", &[]).is_err());
    let first = &mock.requests()[0];
    assert_eq!((&*first.path, &*first.body), ("/a", &b"body"[..]));
    assert_eq!(first.header("Authorization"), Some("Bearer t"));
}
