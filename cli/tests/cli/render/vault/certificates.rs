//! `pkiCert`: what is shared, what is reused, and what is issued anew.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use liveconf_testkit::wait_for;
use rustix::process::Signal;
use serde_json::json;

use super::{ENDLESS_RETRIES, Site};

const ISSUE: &str = "PUT /v1/pki/issue";
const WEB: &str = "`pki/issue/a` `common_name=web.test`";

/// With the roles `a` and `b`.
fn site(key_type: &str) -> Site {
    let site = Site::with(&[]);
    site.vault.put("sys/mounts/pki", &json!({"type": "pki"}));
    let root = json!({"common_name": "Root", "key_type": "ec", "ttl": "700h"});
    site.vault.put("pki/root/generate/internal", &root);
    let role = json!({
        "allow_any_name": true, "allowed_uri_sans": "*", "allowed_other_sans": "*",
        "key_type": key_type, "ttl": "24h", "not_before_duration": "1s",
    });
    for name in ["a", "b"] {
        site.vault.put(&format!("pki/roles/{name}"), &role);
    }
    site
}

fn with(arguments: &str, body: &str) -> String {
    format!("{{{{ with pkiCert {arguments} }}}}{body}{{{{ end }}}}")
}

impl Site {
    /// How many certificates a single run issues. It has no state, as after consul-template.
    #[track_caller]
    fn issues(&self, templates: &[&str]) -> usize {
        let _ = fs::remove_dir_all(self.scratch.outside("state"));
        let before = self.count(ISSUE);
        self.once(templates);
        self.count(ISSUE) - before
    }
}

#[test]
fn a_certificate_and_its_key_in_two_files_are_one_pair_and_are_reused() {
    for key_type in ["ec", "rsa", "ed25519"] {
        let site = site(key_type);
        site.scratch.write("key.in", &with(WEB, "{{ .Key }}"));
        site.scratch.write("cert.in", &with(WEB, "tls:\r\n{{ .Data.Cert | indent 2 }}"));
        let both = ["key.in:key", "cert.in:cert"];
        let files = || ["key", "cert"].map(|name| site.scratch.read(name));
        assert_eq!(site.issues(&both), 1);
        let first = files();
        assert_eq!((site.issues(&both), files()), (0, first.clone()), "{key_type}");

        fs::remove_file(site.scratch.path("key")).unwrap();
        assert_eq!(site.issues(&both), 1);
        let second = files();
        assert!(second[0] != first[0] && second[1] != first[1]);

        site.scratch.write("key", &first[0]);
        assert_eq!(site.issues(&both), 1, "the key is another certificate's");
        assert_eq!(site.issues(&both), 0);
    }
}

#[test]
fn a_good_certificate_that_is_not_reused_gets_a_warning() {
    let site = site("ec");
    site.scratch.write("in", &with(WEB, "{{ .Cert }}"));
    for _ in 0..2 {
        assert!(!site.once(&["in:out"]).stderr.contains("not reused"));
    }
    site.scratch.write("in", &with(WEB, "{{ .Cert }}{{ .Key }}"));
    site.attempt(&["in:out"]).fails(0, "not reused: a template uses its key");
    site.scratch
        .write("in", &with(&format!("{WEB} `remove_roots_from_chain=true`"), "{{ .Cert }}"));
    site.attempt(&["in:out"]).fails(0, "not reused: an argument");
}

#[test]
fn parts_that_write_to_file_wrote_are_found() {
    let site = site("ec");
    let key = "{{ .Key | writeToFile (print `tls` `.key`) `` `` `0600` }}";
    let bundle = "{{ .Cert | writeToFile `bundle` `` `` `0644` }}\
                  {{ .CA | writeToFile `bundle` `` `` `0644` `append` }}";
    for body in [format!("{{{{ .Cert }}}}{key}"), format!("{key}{bundle}")] {
        site.scratch.write("in", &with(WEB, &body));
        assert_eq!(site.issues(&["in:out"]), 1);
        let key = site.scratch.read("tls.key");
        assert_eq!((site.issues(&["in:out"]), site.scratch.read("tls.key")), (0, key));
    }
    assert_eq!(site.scratch.read("bundle").matches("BEGIN CERTIFICATE").count(), 2);
}

#[test]
fn a_part_that_the_file_lacks_is_never_rendered_empty() {
    let site = site("ec");
    for (body, blocks) in [
        ("{{ .Cert }}{{ .CA }}", 2),
        ("{{ .Cert }}{{ range .CAChain }}{{ . }}{{ end }}", 2),
        ("{{ .Cert }}{{ .Key | base64Encode | base64Decode }}", 2),
        ("{{ toJSON . }}", 4),
        ("{{ toYAML . }}", 4),
        ("{{ . }}", 4),
    ] {
        site.scratch.write("in", &with(WEB, "{{ .Cert }}"));
        site.issues(&["in:out"]);
        site.scratch.write("in", &with(WEB, body));
        assert_eq!(site.issues(&["in:out"]), 1, "{body}");
        assert_eq!(site.scratch.read("out").matches("-----BEGIN").count(), blocks, "{body}");
        assert_eq!(site.issues(&["in:out"]), 0, "{body}");
    }
}

#[test]
fn a_certificate_is_reused_only_if_it_fits() {
    let site = site("ec");
    let mut arguments = WEB.to_owned();
    for change in [
        "`ttl=2h`",
        "`common_name=other.test`",
        "`alt_names=a.test,B.test`",
        "`alt_names=a.test`",
        "`ip_sans=10.0.0.1,::1`",
        "`uri_sans=spiffe://test/a`",
        "`other_sans=1.3.6.1.4.1.311.20.2.3;utf8:a@test`",
        "`exclude_cn_from_sans=true`",
        "`private_key_format=pkcs8`",
        "`ttl=1800`",
    ] {
        arguments = format!("{arguments} {change}");
        site.scratch.write("in", &with(&arguments, "{{ .Cert }}{{ .Key }}"));
        assert_eq!([(); 2].map(|()| site.issues(&["in:out"])), [1, 0], "{change}");
    }
    site.scratch.write("in", &with(&format!("{arguments} `unknown=1`"), "{{ .Cert }}"));
    assert_eq!([(); 2].map(|()| site.issues(&["in:out"])), [1, 1]);
}

#[test]
fn calls_that_differ_have_their_own_certificates_in_one_file() {
    let site = site("ec");
    let calls =
        [WEB, "`pki/issue/b` `common_name=web.test`", "`pki/issue/a` `common_name=db.test`"];
    let mut calls = calls.map(|arguments| with(arguments, "{{ .Key }}{{ .Cert }}{{ .CA }}|"));
    let parts = || Vec::from_iter(site.scratch.read("out").split('|').map(String::from));
    site.scratch.write("in", &calls.concat());
    assert_eq!(site.issues(&["in:out"]), 3);
    let mut first = parts();
    assert!(first[0] != first[1] && first[1] != first[2] && first[0] != first[2]);
    assert_eq!((site.issues(&["in:out"]), parts()), (0, first.clone()));

    // Only the state tells which role a certificate is from.
    calls.swap(0, 1);
    first.swap(0, 1);
    site.scratch.write("in", &calls.concat());
    site.once(&["in:out"]);
    assert_eq!((site.count(ISSUE), parts()), (3, first));
    site.scratch.write("in", &calls[2].replace("issue/a", "issue/b"));
    site.once(&["in:out"]);
    assert_eq!(site.count(ISSUE), 4);
}

#[test]
fn a_reused_certificate_is_replaced_when_due_in_all_its_templates() {
    let site = site("ec");
    let arguments = format!("{WEB} `ttl=20s`");
    site.scratch.write("cert.in", &with(&arguments, "{{ .Cert }}"));
    site.scratch.write("both.in", &with(&arguments, "{{ .Cert }}{{ .Key }}"));
    site.scratch.write("c.hcl", "vault { lease_renewal_threshold = 0.5 }");
    let templates = ["cert.in:cert", "both.in:both"];
    site.once(&templates);
    let old = site.scratch.read("cert");

    let daemon = site.daemon("-config c.hcl", &templates);
    daemon.logs_times("is unchanged", 2);
    daemon.signal(Signal::HUP);
    daemon.logs("replacing a certificate");
    wait_for("a new pair", || {
        let new = site.scratch.read("cert");
        new != old && site.scratch.read("both").starts_with(&new)
    });
    daemon.signal(Signal::HUP);
    daemon.logs_times("reloaded", 2);
    assert_eq!(site.count(ISSUE), 2);
}

#[test]
fn a_reused_certificate_needs_no_vault_and_is_still_a_secret() {
    let site = site("ec");
    let side =
        "{{ .Cert | writeToFile `cert` `` `` `0644` }}{{ .Key | writeToFile `key` `` `` `0600` }}";
    site.scratch.write("in", &with(WEB, &format!("{side}{{{{ .Key }}}}")));
    site.once(&["in:out"]);
    site.proxy.refuse();
    site.once(&["in:new"]);
    assert_eq!(site.scratch.read("new"), site.scratch.read("out"));
    assert_eq!(site.scratch.path("new").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn emitted_certificates_are_reused_through_a_check() {
    let site = site("ec");
    let emit = "{{ emit (print $name `.crt`) .Cert }}{{ emit (print `keys/` $name) .Key }}";
    let each = with("`pki/issue/a` (print `common_name=` $name)", emit);
    site.scratch
        .write("in", &format!("{{{{ range $name := split `,` `a,b` }}}}{each}{{{{ end }}}}"));
    let config = r#"template { source = "in" destination_dir = "tls" check_command = "true" }"#;
    site.scratch.write("c.hcl", config);
    let issued = || {
        let run = site.scratch.render(&site.flags("-once -config c.hcl"), &[]);
        assert_eq!(run.code, 0, "{}", run.stderr);
        (site.count(ISSUE), ["tls/a.crt", "tls/keys/b"].map(|name| site.scratch.read(name)))
    };
    let first = issued();
    assert_eq!((first.0, issued()), (2, first.clone()));
    fs::remove_file(site.scratch.path("tls/keys/b")).unwrap();
    let (count, [a, b]) = issued();
    assert!(count == 3 && a == first.1[0] && b != first.1[1] && b.contains("PRIVATE KEY"));
}

#[test]
fn a_reused_certificate_that_falls_due_in_an_outage_says_how_long_it_has_left() {
    let site = site("ec");
    site.scratch.write("in", &with(&format!("{WEB} `ttl=30s`"), "{{ .Cert }}{{ .Key }}"));
    site.scratch.write("c.hcl", "vault { lease_renewal_threshold = 0.5 }");
    site.once(&["in:out"]);
    let old = site.scratch.read("out");
    site.proxy.refuse();
    let daemon = site.daemon("-config c.hcl", &["in:out"]);
    let words = ["WARN", "has not replaced a certificate", "s left"];
    let is_warning = |line: &&str| words.iter().all(|it| line.contains(it));
    wait_for("two warnings", || daemon.log().lines().filter(is_warning).count() >= 2);
    assert_eq!(site.scratch.read("out"), old);
    site.proxy.forward();
    wait_for("a new certificate", || site.scratch.read("out") != old);
}

#[test]
fn a_start_in_an_outage_says_how_long_a_due_certificate_has_left() {
    let site = site("ec");
    site.scratch.write("in", &with(WEB, "{{ .Cert }}{{ .Key }}"));
    site.scratch.write("c.hcl", "vault { lease_renewal_threshold = 0.000001 }");
    site.once(&["in:out"]);
    for flags in ["-config c.hcl -once", "-config c.hcl"] {
        let old = site.scratch.read("out");
        site.proxy.refuse();
        let daemon = site.daemon(&format!("{flags} {ENDLESS_RETRIES}"), &["in:out"]);
        daemon.logs("[WARN] (view) Vault has not replaced a certificate");
        daemon.logs("out\", which has 23h left");
        assert_eq!(site.scratch.read("out"), old);
        site.proxy.forward();
        wait_for("a new certificate", || site.scratch.read("out") != old);
    }
}
