use liveconf_testkit::Scratch;

use super::*;

fn read(url: &str, variables: &[(&str, &str)]) -> Result<Settings, BoxError> {
    let variable = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.into());
    Settings::new(&Config { url: url.into(), ..Config::default() }, variable)
}

fn source(settings: &Settings) -> String {
    match settings.token_source() {
        Source::Nothing => "none".into(),
        Source::Given(Text::File(file)) => format!("in {}", file.display()),
        Source::Given(text) => text.read().unwrap(),
        Source::Login(login) => format!("as {}", login.role),
    }
}

#[test]
fn the_environments_credentials_go_only_to_the_environments_server() {
    let home = Scratch::default();
    home.write(".vault-token", "\u{feff}ambient\r\n");
    let home = home.path("");
    let credentials = [
        (("VAULT_TOKEN", "ambient"), "ambient"),
        (("HOME", home.to_str().unwrap()), "ambient"),
        (("VAULT_K8S_AUTH_ROLE_NAME", "web"), "as web"),
    ];
    for (variable, ambient) in credentials {
        let cases = [
            ("vault://", "https://vault.test:8200", ambient),
            ("vault+https://Vault.test/app", "https://vault.test:8200", ambient),
            ("vault://?token=own", "https://vault.test:8200", "own"),
            ("vault://?token=own&token-file=/t", "https://vault.test:8200", "in /t"),
            ("vault://vault.test", "http://vault.test:8200", "none"),
            ("vault+https://other.test", "https://other.test:8200", "none"),
            ("vault://?env=false", "https://127.0.0.1:8200", "none"),
        ];
        for (url, endpoint, token) in cases {
            let settings =
                read(url, &[("VAULT_ADDR", "https://vault.test:8200"), variable]).unwrap();
            assert_eq!(
                (&*settings.endpoint.to_string(), &*source(&settings)),
                (endpoint, token),
                "{url}"
            );
        }
    }
}

#[test]
fn variables_are_read_as_vault_reads_them() {
    let variables = [
        ("VAULT_ADDR", "http://far.test:1"),
        ("VAULT_AGENT_ADDR", "http://near.test:2"),
        ("VAULT_CLIENT_TIMEOUT", "60"),
        ("VAULT_RATE_LIMIT", "2.5"),
        ("VAULT_RENEW_TOKEN", "0"),
        ("VAULT_MFA", "duo"),
        ("VAULT_SRV_LOOKUP", "true"),
    ];
    let settings = read("vault://", &variables).unwrap();
    assert_eq!(settings.endpoint.to_string(), "http://near.test:2");
    assert_eq!((settings.rate_limit, settings.renews_token()), (Some((2.5, 2)), false));
    assert!(settings.headers["x-vault-mfa"] == "duo" && settings.srv_lookup);
    assert!(read("vault://", &[]).unwrap().renews_token());
    assert!(!read("vault://?token-file=/t", &[]).unwrap().renews_token());
}

#[test]
fn an_error_names_the_option() {
    let options = [
        "lease-renewal-threshold=NaN",
        "rate-limit=0",
        "namespace=a%0Ab",
        "colour=red",
        "renew-token=2",
    ];
    for option in options {
        let error = read(&format!("vault://?{option}"), &[]).err().unwrap().to_string();
        assert!(error.contains(option.split('=').next().unwrap()), "{error}");
    }
    let error = read("vault://", &[("VAULT_SKIP_VERIFY", "maybe")]).err().unwrap();
    assert!(error.to_string().starts_with("VAULT_SKIP_VERIFY"));
    for name in ["VAULT_PROXY_ADDR", "VAULT_HTTP_PROXY"] {
        let error =
            read("vault://other.test", &[(name, "socks5://me:marker@a.test")]).err().unwrap();
        assert_eq!(error.to_string(), format!("{name}: expected an http:// URL"));
    }
}

#[test]
fn the_environments_headers_go_only_to_the_environments_server() {
    let with = |url, json| read(url, &[("VAULT_HEADERS", json)]);
    let json = r#"{"X-Gate": "open"}"#;
    assert_eq!(with("vault://", json).unwrap().headers["x-gate"], "open");
    assert!(!with("vault://other.test", json).unwrap().headers.contains_key("x-gate"));
    for json in ["marker", r#"{"a": 1}"#, r#"{"a b": "marker"}"#, r#"{"X-Vault-Token": "marker"}"#]
    {
        let error = with("vault://", json).err().unwrap().to_string();
        assert!(error.starts_with("VAULT_HEADERS") && !error.contains("marker"), "{error}");
    }
}
