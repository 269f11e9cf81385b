//! Checks of a server's certificate that differ from rustls's own.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};

use crate::provider;

/// Whatever it accepts, the server must hold the certificate's key.
#[derive(Debug)]
pub enum Verifier {
    /// For users who switch verification off.
    AnyServer,
    /// The usual checks against these authorities, which may also be a server's own certificate.
    /// `openssl req -x509` makes one of that sort, and the services' own clients accept it.
    Trusting(Arc<WebPkiServerVerifier>, Vec<CertificateDer<'static>>),
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Self::Trusting(usual, authorities) = self else {
            return Ok(ServerCertVerified::assertion());
        };
        match usual.verify_server_cert(leaf, intermediates, name, ocsp, now) {
            // Its dates have been checked by then, but not its names.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if cause.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity)
                    && authorities.contains(leaf) =>
            {
                verify_server_name(&ParsedCertificate::try_from(leaf)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(
            message,
            certificate,
            signature,
            &provider().signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(
            message,
            certificate,
            signature,
            &provider().signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        provider().signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};

    use super::*;
    use crate::Text;

    fn self_signed(last_year: i32) -> rcgen::Certificate {
        let mut params = CertificateParams::new(["vault.test".into()]).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.not_after = date_time_ymd(last_year, 1, 1);
        params.self_signed(&KeyPair::generate().unwrap()).unwrap()
    }

    #[test]
    fn an_authority_may_be_the_server_only_under_its_own_name_and_within_its_dates() {
        let [current, expired, stranger] = [3000, 2000, 3000].map(self_signed);
        let pem = (current.pem() + &expired.pem()).into();
        let verifier = Text { name: "the CA".into(), pem }.verifier().unwrap();
        let accepts = |leaf: &rcgen::Certificate, name: &str| {
            let name = ServerName::try_from(name).unwrap();
            verifier.verify_server_cert(leaf.der(), &[], &name, &[], UnixTime::now()).is_ok()
        };
        assert!(accepts(&current, "vault.test"));
        assert!(!accepts(&current, "other.test"));
        assert!(!accepts(&expired, "vault.test"));
        assert!(!accepts(&stranger, "vault.test"));
    }
}
