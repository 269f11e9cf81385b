//! The variables that are read, and those that are given to commands.

use super::*;

/// `VARIABLE=VALUE`, and the config that means the same.
const SAME: &str = r#"
CT_LOG=a log_level = "a"
CONSUL_TEMPLATE_LOG=a log_level = "a"
CONSUL_TEMPLATE_LOG_LEVEL=a log_level = "a"
CONSUL_HTTP_ADDR=a consul { address = "a" }
CONSUL_NAMESPACE=a consul { namespace = "a" }
CONSUL_TOKEN=a consul { token = "a" }
CONSUL_HTTP_TOKEN=a consul { token = "a" }
CONSUL_TOKEN_FILE=a consul { token_file = "a" }
CONSUL_HTTP_TOKEN_FILE=a consul { token_file = "a" }
CONSUL_HTTP_AUTH=a:b:c consul { auth { username = "a" password = "b:c" } }
CONSUL_HTTP_SSL=1 consul { ssl { enabled = true } }
VAULT_ADDR=a vault { address = "a" }
VAULT_NAMESPACE=a vault { namespace = "a" }
VAULT_TOKEN=a vault { token = "a" }
VAULT_RENEW_TOKEN=true vault { renew_token = true }
VAULT_UNWRAP_TOKEN=true vault { unwrap_token = true }
VAULT_CACERT=a vault { ssl { ca_cert = "a" } }
VAULT_CACERT_BYTES=a vault { ssl { ca_cert_bytes = "a" } }
VAULT_CAPATH=a vault { ssl { ca_path = "a" } }
VAULT_CLIENT_CERT=a vault { ssl { cert = "a" } }
VAULT_CLIENT_KEY=a vault { ssl { key = "a" } }
VAULT_TLS_SERVER_NAME=a vault { ssl { server_name = "a" } }
VAULT_SKIP_VERIFY=true vault { ssl { verify = false } }
VAULT_K8S_AUTH_ROLE_NAME=a vault { k8s_auth_role_name = "a" }
NOMAD_ADDR=a nomad { address = "a" }
NOMAD_NAMESPACE=a nomad { namespace = "a" }
NOMAD_CACERT=a nomad { ssl { ca_cert = "a" } }
NOMAD_SKIP_VERIFY=1 nomad { ssl { verify = false } }
NOMAD_TOKEN=a nomad { token = "a" }
NOMAD_HTTP_AUTH=a:b nomad { auth_username = "a" auth_password = "b" }
"#;

/// `variables` is `NAME=VALUE` pairs between spaces.
#[track_caller]
fn with(variables: &str, text: &str) -> Config {
    let pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
    load("", &pairs.chain([("CT_LOCAL_CONFIG", text)]).collect::<Vec<_>>()).unwrap()
}

#[test]
fn each_variable_does_what_its_key_does_and_yields_to_it() {
    for (variable, text) in SAME.trim().lines().filter_map(|line| line.split_once(' ')) {
        assert!(with(variable, "") == config(text) && config(text) != config(""), "{variable}");
        let other = format!("{}=0", variable.split('=').next().unwrap());
        assert!(with(&other, text) == config(text), "{variable}");
    }
}

#[test]
fn the_first_variable_wins_and_fills_an_empty_string() {
    let it = with("CONSUL_HTTP_TOKEN=b CONSUL_TOKEN=a", r#"consul { token = "" }"#);
    assert_eq!(credential(&it, "token").unwrap(), "a");
}

#[test]
fn a_token_file_beats_a_token() {
    let it = config(r#"consul { token_file = "a" token = "b" }"#);
    assert_eq!(credential(&it, "token").unwrap(), "@a");
}

#[test]
fn consuls_tls_variables_count_only_while_the_block_is_off() {
    let variables = "CONSUL_CACERT=a CONSUL_CAPATH=b CONSUL_CLIENT_CERT=c CONSUL_CLIENT_KEY=d \
                     CONSUL_TLS_SERVER_NAME=e CONSUL_HTTP_SSL_VERIFY=false";
    let it = with(variables, "");
    let names = ["ca-file", "ca-path", "cert-file", "key-file", "server-name", "verify"];
    assert_eq!(names.map(|name| option(&it, name).unwrap()), ["a", "b", "c", "d", "e", "false"]);
    assert!(generated(&it).contains(&"CONSUL_HTTP_SSL=false".into()));
    let on = "consul { ssl { enabled = true } }";
    assert!(with(variables, on) == config(on));
}

#[test]
fn some_variables_have_no_key() {
    let it = with("NOMAD_REGION=f CONSUL_PARTITION=g", "");
    assert_eq!(
        (option_of(&it.sources["nomad"], "region"), option(&it, "partition")),
        (Some("f"), Some("g"))
    );
}

#[test]
fn a_senseless_variable_is_a_warning() {
    let warnings = with("VAULT_RENEW_TOKEN=hush", "").log.warnings;
    assert_eq!(warnings, ["VAULT_RENEW_TOKEN: expected true or false; it is ignored"]);
}

#[test]
fn commands_are_told_how_to_connect_but_not_vaults_token() {
    let it = config(
        r#"consul { address = "a" token = "b" token_file = "c" ssl { verify = false }
                    auth { username = "d" password = "e" } }
           vault { address = "f" token = "hush" ssl { verify = false cert = "g" key = "h"
                   ca_path = "i" ca_cert = "j" ca_cert_bytes = "k" server_name = "l" } }"#,
    );
    assert_eq!(
        generated(&it).join(" "),
        "CONSUL_HTTP_ADDR=a CONSUL_HTTP_SSL=true CONSUL_HTTP_SSL_VERIFY=false VAULT_ADDR=f \
         VAULT_SKIP_VERIFY=true VAULT_CLIENT_CERT=g VAULT_CLIENT_KEY=h VAULT_CAPATH=i \
         VAULT_CACERT=j VAULT_CACERT_BYTES=k VAULT_TLS_SERVER_NAME=l \
         !CONSUL_HTTP_AUTH=d:e !CONSUL_HTTP_TOKEN=b !CONSUL_HTTP_TOKEN_FILE=c"
    );
}
