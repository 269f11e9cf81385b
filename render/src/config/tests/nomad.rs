//! What the Nomad backend is given.

use super::*;

#[test]
fn each_key_reaches_the_backend() {
    let it = config(
        r#"block_query_wait = "1ns"
        nomad {
            address = "a" namespace = "b" token = "c" auth_username = "d" auth_password = "e"
            retry { backoff = "2ns" max_backoff = "3ns" attempts = 4 }
            ssl { verify = false cert = "j" key = "k" ca_cert = "l" ca_path = "m"
                  ca_cert_bytes = "n" server_name = "o" }
            transport { dial_keep_alive = "5ns" dial_timeout = "6ns" disable_keep_alives = true
                        idle_conn_timeout = "7ns" max_idle_conns = 8 max_idle_conns_per_host = 9
                        max_conns_per_host = 10 tls_handshake_timeout = "11ns" }
        }"#,
    );
    assert_eq!(
        given_to(&it.sources["nomad"]),
        "!auth=d:e !ca=n !token=c address=a backoff=2ns ca-file=l ca-path=m cert-file=j \
         dial-keep-alive=5ns dial-timeout=6ns disable-keep-alives=true env=false \
         idle-conn-timeout=7ns key-file=k max-backoff=3ns max-conns-per-host=10 \
         max-idle-conns-per-host=9 max-idle-conns=8 namespace=b server-name=o \
         tls-handshake-timeout=11ns verify=false wait=1ns"
    );
    assert_eq!(it.sources["nomad"].retry.attempts, Some(4));
}
