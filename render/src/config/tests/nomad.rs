//! What the Nomad backend is given.

use super::*;

#[test]
fn each_key_reaches_the_backend() {
    let it = with_client_blocks(
        r#"block_query_wait = "1ns"
        nomad {
            address = "a" namespace = "b" token = "c" auth_username = "d" auth_password = "e"
        "#,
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
