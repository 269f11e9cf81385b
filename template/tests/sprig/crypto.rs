//! Keys, certificates and hashes, judged by OpenSSL and by what sprig itself made.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::render;

/// A folder in which to run `openssl` on what templates write.
struct Bench(TempDir);

impl Bench {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Renders `source`, and writes the parts between its `|`s to `files`.
    fn write(&self, files: &[&str], source: &str) {
        let output = render(source).unwrap_or_else(|error| panic!("{}", error.revealed()));
        for (file, content) in files.iter().zip(output.split('|')) {
            fs::write(self.0.path().join(file), content).unwrap();
        }
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    #[track_caller]
    fn openssl(&self, arguments: &str) -> String {
        let mut command = Command::new("openssl");
        let output = command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", output.stderr.escape_ascii());
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn check_leaf(&self) {
        self.openssl(
            "verify -CAfile ca -purpose sslserver -verify_hostname a.test -verify_ip ::1 cert",
        );
        assert_eq!(
            self.openssl("x509 -in cert -noout -pubkey"),
            self.openssl("pkey -in key -pubout")
        );
    }
}

const LEAF: &str = r#""leaf é" (sprig_list "10.0.0.1" "::1") (sprig_list "a.test") 1"#;

#[test]
fn keys_of_every_type_are_valid() {
    let bench = Bench::new();
    for (kind, label, description) in [
        ("rsa", "RSA PRIVATE KEY", "4096 bit"),
        ("dsa", "DSA PRIVATE KEY", "2048 bit"),
        ("ecdsa", "EC PRIVATE KEY", "P-256"),
        ("ed25519", "PRIVATE KEY", "ED25519"),
    ] {
        bench.write(&["key"], &format!("{{{{ sprig_genPrivateKey {kind:?} }}}}"));
        assert!(bench.read("key").starts_with(&format!("-----BEGIN {label}-----\n")), "{kind}");
        assert!(bench.openssl("pkey -in key -check -noout -text").contains(description), "{kind}");
    }
}

#[test]
fn authorities_sign_certificates() {
    let bench = Bench::new();
    for ca in [
        r#"sprig_genCA "ca" 2"#,
        r#"sprig_genPrivateKey "ecdsa" | sprig_genCAWithKey "ca" 2"#,
        r#"sprig_genPrivateKey "ed25519" | sprig_genCAWithKey "ca" 2"#,
    ] {
        let leaf = format!("{{{{ $ca := {ca} }}}}{{{{ with sprig_genSignedCert {LEAF} $ca }}}}");
        bench.write(
            &["ca", "cert", "key"],
            &(leaf + "{{ $ca.Cert }}|{{ .Cert }}|{{ .Key }}{{ end }}"),
        );
        bench.check_leaf();
    }
}

#[test]
fn a_self_signed_certificate_verifies_against_itself_and_ends_on_time() {
    let bench = Bench::new();
    let leaf = format!("{{{{ with sprig_genSelfSignedCert {LEAF} }}}}");
    bench.write(&["ca", "cert", "key"], &(leaf + "{{ .Cert }}|{{ .Cert }}|{{ .Key }}{{ end }}"));
    bench.check_leaf();
    let end = bench.openssl("x509 -in cert -noout -enddate");
    let layout = "notAfter=Jan _2 15:04:05 2006 MST\n";
    let hours_left = format!("{{{{ sprig_mustToDate {layout:?} {end:?} | sprig_durationRound }}}}");
    assert_eq!(render(&hours_left).unwrap(), "23h");
}

#[test]
fn an_authority_made_elsewhere_signs_with_its_own_key_only() {
    let bench = Bench::new();
    for key in ["rsa:2048", "ec -pkeyopt ec_paramgen_curve:P-384", "ed25519"] {
        bench.openssl(&format!(
            "req -x509 -newkey {key} -nodes -subj /DC=a/DC=b/CN=c -keyout ca.key -out ca"
        ));
        let source = |ca_key: &str| {
            format!(
                r#"{{{{ $ca := sprig_buildCustomCert (sprig_b64enc `{}`)
                    (sprig_b64enc {ca_key}) -}}}}
                {{{{ with sprig_genPrivateKey "ecdsa" | sprig_genSignedCertWithKey {LEAF} $ca -}}}}
                {{{{ .Cert }}}}|{{{{ .Key }}}}{{{{ end }}}}"#,
                bench.read("ca")
            )
        };
        bench.write(&["cert", "key"], &source(&format!("`{}`", bench.read("ca.key"))));
        bench.check_leaf();
        let error = render(&source(r#"(sprig_genPrivateKey "ed25519")"#)).unwrap_err();
        assert_eq!(error.detail(), Some("the authority's key is not that of its certificate"));
    }
}

#[test]
fn a_bcrypt_hash_matches_its_password() {
    let line = render(r#"{{ sprig_htpasswd "ada" "secret" }}"#).unwrap();
    let hash = line.strip_prefix("ada:").unwrap();
    assert!(bcrypt::verify("secret", hash).unwrap());
    assert!(!bcrypt::verify("other", hash).unwrap());
}

#[test]
fn it_decrypts_what_sprig_encrypted() {
    let text = "6UXUjBqBCec+aYWgoPecZMIgr+Y3Hxvsz7eytEIIMU5qCGh4lRf9sGgtKIJkLdQF";
    let plain = render(&format!(r#"{{{{ sprig_decryptAES "pw" "{text}" }}}}"#));
    assert_eq!(plain.unwrap(), "exactly 16 bytes");
}
