//! What the Vault backend is given.

use super::*;

fn given(config: &Config) -> String {
    given_to(&config.sources["vault"])
}

#[test]
fn by_default_only_the_address_and_verification_are_set() {
    assert_eq!(given(&config("")), "address=https://127.0.0.1:8200 env=false verify=true");
}

#[test]
fn each_key_reaches_the_backend() {
    let it = with_client_blocks(
        r#"vault {
            address = "a" namespace = "b" token = "c" vault_agent_token_file = "d"
            renew_token = true unwrap_token = true client_user_agent = "e"
            default_lease_duration = "1ns" lease_renewal_threshold = 0.5
            k8s_auth_role_name = "f" k8s_service_account_token = "g"
            k8s_service_account_token_path = "h" k8s_service_mount_path = "i"
        "#,
    );
    assert_eq!(
        given(&it),
        "!ca=n !jwt=g !token=c address=https://a backoff=2ns ca-file=l ca-path=m cert-file=j \
         default-lease-duration=1ns dial-keep-alive=5ns dial-timeout=6ns disable-keep-alives=true \
         env=false idle-conn-timeout=7ns k8s-auth-role-name=f k8s-service-account-token-path=h \
         k8s-service-mount-path=i key-file=k lease-renewal-threshold=0.5 max-backoff=3ns \
         max-conns-per-host=10 max-idle-conns-per-host=9 max-idle-conns=8 namespace=b \
         renew-token=true server-name=o tls-handshake-timeout=11ns token-file=d unwrap-token=true \
         user-agent=e verify=false"
    );
    assert_eq!(it.sources["vault"].retry.attempts, Some(4));
}

#[test]
fn so_do_the_variables_that_have_no_key() {
    let variables = [
        ("VAULT_ADDR", "a"),
        ("VAULT_AGENT_ADDR", "http://b"),
        ("VAULT_CLIENT_TIMEOUT", "1"),
        ("VAULT_MAX_RETRIES", "2"),
        ("VAULT_RATE_LIMIT", "3:4"),
        ("VAULT_WRAP_TTL", "5m"),
        ("VAULT_HEADERS", "{}"),
        ("VAULT_DISABLE_REDIRECTS", "1"),
        ("VAULT_SRV_LOOKUP", "1"),
        ("VAULT_K8S_SERVICE_ACCOUNT_TOKEN", "c"),
        ("VAULT_K8S_SERVICE_ACCOUNT_TOKEN_PATH", "d"),
        ("VAULT_K8S_SERVICE_MOUNT_PATH", "e"),
    ];
    assert_eq!(
        given(&load("", &variables).unwrap()),
        "!headers={} !jwt=c address=http://b disable-redirects=1 env=false \
         k8s-service-account-token-path=d k8s-service-mount-path=e max-retries=2 rate-limit=3:4 \
         srv-lookup=1 timeout=1s verify=true wrap-ttl=5m"
    );
}

#[test]
fn the_token_comes_last_from_the_home_folder() {
    let home = tempfile::TempDir::new().unwrap();
    std::fs::write(home.path().join(".vault-token"), "\u{feff}saved\r\n").unwrap();
    let with = |flags| given(&load(flags, &[("HOME", home.path().to_str().unwrap())]).unwrap());
    assert!(with("").starts_with("!token=saved "));
    assert!(with("-vault-token a").starts_with("!token=a "));
}

#[test]
fn a_token_is_kept_alive_if_its_vault_is_named_and_no_agent_does_so() {
    for (flags, expected) in [
        ("-vault-addr a -vault-token b", true),
        ("-vault-addr a", false),
        ("-vault-token b", false),
        ("-vault-addr a -vault-token b -vault-renew-token=false", false),
        ("-vault-addr a -vault-agent-token-file b", false),
        ("-vault-addr a -vault-agent-token-file b -vault-renew-token", true),
    ] {
        assert_eq!(load(flags, &[]).unwrap().vault.keeps_token_alive, expected, "{flags}");
    }
}
