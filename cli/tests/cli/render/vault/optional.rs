//! `secretExists` and `secretOrDefault`.

use serde_json::json;

use super::Site;

const SOURCE: &str = "{{ secretExists `secret/db` }} {{ secretOrDefault `secret/db` `password` `none` }} \
    {{ with secretOrDefault `secret/db` nil }}{{ .Data.data.password }}{{ else }}nil{{ end }}";

#[test]
fn absent_gives_the_default_and_is_followed() {
    let site = Site::with(&[("in", SOURCE)]);
    let _daemon = site.daemon("-vault-default-lease-duration 1s", &["in:out"]);
    site.scratch.becomes("out", "false none nil");
    assert_eq!(site.scratch.mode("out"), 0o600);
    site.vault.put("secret/data/db", &json!({"data": {"password": "p"}}));
    site.scratch.becomes("out", "true p p");
    site.vault.put("secret/delete/db", &json!({"versions": [1]}));
    site.scratch.becomes("out", "false none nil");
}

#[test]
fn a_field_is_found_in_version_one_and_may_be_missing() {
    let source =
        "{{ secretOrDefault `old/db` `user` `none` }} {{ secretOrDefault `old/db` `port` 5432 }}";
    let site = Site::with(&[("in", source)]);
    site.vault.mount_kv("old", 1);
    site.vault.put("old/db", &json!({"user": "u"}));
    site.once(&["in:out"]);
    assert_eq!(site.scratch.read("out"), "u 5432");
}

#[test]
fn denied_and_down_are_not_absent() {
    let mut site = Site::with(&[("in", SOURCE)]);
    let attempt =
        |site: &Site| site.scratch.render(&site.flags("-once -vault-retry=false"), &["in:out"]);
    site.token = site.vault.token(&json!({"policies": ["default"]}));
    attempt(&site).fails(14, "gave up on vault.read(secret/db)");
    site.vault.seal();
    attempt(&site).fails(14, "sealed");
    assert_eq!(site.scratch.names(), "in");
}
