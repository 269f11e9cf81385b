//! The functions that read from Vault. No answer of theirs is shared with other instances.

mod pki;
mod request;
mod secret;

use liveconf_template::Functions;

pub use self::pki::{Certificates, Use as CertificateUse};

pub(super) fn register(functions: &mut Functions) {
    pki::register(functions);
    secret::register(functions);
}
