//! Private keys: making them, reading and writing them as Go does, and signing with them.

use getrandom::SysRng;
use ring::rand::SystemRandom;
use ring::signature::{self as curves, EcdsaKeyPair, Ed25519KeyPair, KeyPair as _};
use rsa::pkcs1::{DecodeRsaPrivateKey, EncodeRsaPrivateKey, EncodeRsaPublicKey};
use rsa::pkcs8::PrivateKeyInfoRef;
use rsa::rand_core::UnwrapErr;
use rsa::signature::{RandomizedSigner, SignatureEncoding};
use sec1::{EcParameters, EcPrivateKey};
use x509_cert::der::asn1::{BitString, OctetStringRef, Uint};
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::{rfc5912, rfc8410};
use x509_cert::der::{Any, Decode, Encode};
use x509_cert::spki::{
    AlgorithmIdentifierOwned, AlgorithmIdentifierRef, SubjectPublicKeyInfoOwned,
};

use super::{SLOW_WORK, failure, pem, random_bytes};
use crate::{Context, Error, Functions, Result};

pub(super) fn register(functions: &mut Functions) {
    declare! { functions:
        "genPrivateKey" => generate,
    }
}

/// The result of work that several libraries share, each with its own errors.
pub(super) type Attempt<T> = Result<T, Box<dyn std::error::Error>>;

const DSA_UNSUPPORTED: &str = "certificates cannot use DSA keys";

pub(super) enum Key {
    Rsa(rsa::PrivateKey),
    Ecdsa {
        curve: ObjectIdentifier,
        private: Vec<u8>,
        public: Vec<u8>,
    },
    /// The seed.
    Ed25519([u8; 32]),
    /// A version of zero, then p, q, g, y and x.
    Dsa(Vec<Uint>),
}

fn generate(run: &mut Context, kind: &[u8]) -> Result<Vec<u8>> {
    run.spend(SLOW_WORK)?;
    let key = match kind {
        b"" | b"rsa" => Key::new_rsa(4096),
        b"dsa" => Key::new_dsa(),
        b"ecdsa" => Key::new_ecdsa(),
        b"ed25519" => Ok(Key::Ed25519(random_bytes()?)),
        _ => return Err(Error::new("the kind must be rsa, dsa, ecdsa or ed25519")),
    };
    key.and_then(|key| key.to_pem()).map(String::into_bytes).map_err(failure("cannot make the key"))
}

impl Key {
    pub fn new_rsa(bits: usize) -> Attempt<Self> {
        Ok(Self::Rsa(rsa::PrivateKey::new(&mut UnwrapErr(SysRng), bits)?))
    }

    fn new_dsa() -> Attempt<Self> {
        let size = dsa::KeySize::DSA_2048_256;
        let group = dsa::Components::try_generate_from_rng_with_key_size(&mut SysRng, size)?;
        let key =
            dsa::SigningKey::try_generate_from_rng_with_components(&mut SysRng, group.clone())?;
        let numbers: [&dsa::BoxedUint; 5] =
            [group.p(), group.q(), group.g(), key.verifying_key().y(), key.x()];
        let [p, q, g, y, x] = numbers.map(|number| Uint::new(&number.to_be_bytes()));
        Ok(Self::Dsa(vec![Uint::new(&[0])?, p?, q?, g?, y?, x?]))
    }

    fn new_ecdsa() -> Attempt<Self> {
        let algorithm = &curves::ECDSA_P256_SHA256_ASN1_SIGNING;
        Self::from_pkcs8(EcdsaKeyPair::generate_pkcs8(algorithm, &SystemRandom::new())?.as_ref())
    }

    pub fn from_pem(text: &[u8]) -> Result<Self> {
        let (label, der) = pem::decode(text).ok_or_else(|| Error::new("the key is not PEM"))?;
        Self::from_der(label, &der).map_err(failure("cannot read the private key"))
    }

    fn from_der(label: &[u8], der: &[u8]) -> Attempt<Self> {
        match label {
            b"PRIVATE KEY" => Self::from_pkcs8(der),
            b"RSA PRIVATE KEY" => Ok(Self::Rsa(rsa::PrivateKey::from_pkcs1_der(der)?)),
            b"EC PRIVATE KEY" => Self::from_sec1(der, None),
            b"DSA PRIVATE KEY" => Ok(Self::Dsa(Decode::from_der(der)?)),
            _ => Err("the first PEM block holds something else".into()),
        }
    }

    fn from_pkcs8(der: &[u8]) -> Attempt<Self> {
        let info = PrivateKeyInfoRef::from_der(der)?;
        let inner = info.private_key.as_bytes();
        match info.algorithm.oid {
            rfc5912::RSA_ENCRYPTION => Ok(Self::Rsa(rsa::PrivateKey::from_pkcs1_der(inner)?)),
            rfc5912::ID_EC_PUBLIC_KEY => {
                Self::from_sec1(inner, info.algorithm.parameters_oid().ok())
            }
            rfc8410::ID_ED_25519 => {
                Ok(Self::Ed25519(<&OctetStringRef>::from_der(inner)?.as_bytes().try_into()?))
            }
            _ => Err("its algorithm is not supported".into()),
        }
    }

    fn from_sec1(der: &[u8], curve: Option<ObjectIdentifier>) -> Attempt<Self> {
        let key = EcPrivateKey::from_der(der)?;
        let curve = curve.or(key.parameters.and_then(EcParameters::named_curve));
        Ok(Self::Ecdsa {
            curve: curve.ok_or("it names no curve")?,
            private: key.private_key.to_vec(),
            public: key.public_key.ok_or("it lacks its public half")?.to_vec(),
        })
    }

    /// The form is fixed for each algorithm, whichever the key was read from.
    pub fn to_pem(&self) -> Attempt<String> {
        let (label, der) = match self {
            Self::Rsa(key) => ("RSA PRIVATE KEY", key.to_pkcs1_der()?.as_bytes().to_vec()),
            Self::Ecdsa { curve, private, public } => {
                let parameters = Some(EcParameters::NamedCurve(*curve));
                let key =
                    EcPrivateKey { private_key: private, parameters, public_key: Some(public) };
                ("EC PRIVATE KEY", key.to_der()?)
            }
            Self::Ed25519(seed) => {
                let algorithm =
                    AlgorithmIdentifierRef { oid: rfc8410::ID_ED_25519, parameters: None };
                let inner = OctetStringRef::new(seed)?.to_der()?;
                (
                    "PRIVATE KEY",
                    PrivateKeyInfoRef::new(algorithm, OctetStringRef::new(&inner)?).to_der()?,
                )
            }
            Self::Dsa(numbers) => ("DSA PRIVATE KEY", numbers.to_der()?),
        };
        Ok(pem::encode(label, &der)?)
    }

    pub fn public(&self) -> Attempt<SubjectPublicKeyInfoOwned> {
        let (oid, parameters, bytes) = match self {
            Self::Rsa(key) => {
                let der = key.to_public_key().to_pkcs1_der()?;
                (rfc5912::RSA_ENCRYPTION, Some(Any::null()), der.into_vec())
            }
            Self::Ecdsa { curve, public, .. } => {
                (rfc5912::ID_EC_PUBLIC_KEY, Some(Any::encode_from(curve)?), public.clone())
            }
            Self::Ed25519(seed) => {
                let pair = Ed25519KeyPair::from_seed_unchecked(seed)?;
                (rfc8410::ID_ED_25519, None, pair.public_key().as_ref().to_vec())
            }
            Self::Dsa(_) => return Err(DSA_UNSUPPORTED.into()),
        };
        let algorithm = AlgorithmIdentifierOwned { oid, parameters };
        Ok(SubjectPublicKeyInfoOwned {
            algorithm,
            subject_public_key: BitString::from_bytes(&bytes)?,
        })
    }

    pub fn signature_algorithm(&self) -> Attempt<AlgorithmIdentifierOwned> {
        let (oid, parameters) = match self {
            Self::Rsa(_) => (rfc5912::SHA_256_WITH_RSA_ENCRYPTION, Some(Any::null())),
            Self::Ecdsa { curve, .. } => (ecdsa_on(*curve)?.0, None),
            Self::Ed25519(_) => (rfc8410::ID_ED_25519, None),
            Self::Dsa(_) => return Err(DSA_UNSUPPORTED.into()),
        };
        Ok(AlgorithmIdentifierOwned { oid, parameters })
    }

    pub fn sign(&self, message: &[u8]) -> Attempt<Vec<u8>> {
        Ok(match self {
            Self::Rsa(key) => {
                let key = rsa::pkcs1v15::SigningKey::<rsa::sha2::Sha256>::new(key.clone());
                key.try_sign_with_rng(&mut SysRng, message)?.to_vec()
            }
            Self::Ecdsa { curve, private, public } => {
                let ((_, algorithm), random) = (ecdsa_on(*curve)?, SystemRandom::new());
                let pair = EcdsaKeyPair::from_private_key_and_public_key(
                    algorithm, private, public, &random,
                )?;
                pair.sign(&random, message)?.as_ref().to_vec()
            }
            Self::Ed25519(seed) => {
                Ed25519KeyPair::from_seed_unchecked(seed)?.sign(message).as_ref().to_vec()
            }
            Self::Dsa(_) => return Err(DSA_UNSUPPORTED.into()),
        })
    }
}

fn ecdsa_on(
    curve: ObjectIdentifier,
) -> Attempt<(ObjectIdentifier, &'static curves::EcdsaSigningAlgorithm)> {
    match curve {
        rfc5912::SECP_256_R_1 => {
            Ok((rfc5912::ECDSA_WITH_SHA_256, &curves::ECDSA_P256_SHA256_ASN1_SIGNING))
        }
        rfc5912::SECP_384_R_1 => {
            Ok((rfc5912::ECDSA_WITH_SHA_384, &curves::ECDSA_P384_SHA384_ASN1_SIGNING))
        }
        _ => Err("only P-256 and P-384 keys can sign".into()),
    }
}
