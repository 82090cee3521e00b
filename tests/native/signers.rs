//! Providers' private keys, tokens and certificates, made with none of the product's code.

use data_encoding::{BASE64, BASE64URL_NOPAD};
use p256::ecdsa::signature::Signer as _;
use rsa::BoxedUint;
use rsa::pkcs8::EncodePublicKey;
use rsa::traits::PublicKeyParts;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use x509_cert::der::asn1::ObjectIdentifier;

use crate::world::hmac_sha256;

pub enum Signer {
    Secret(&'static str),
    P256(p256::ecdsa::SigningKey),
    Rsa(rsa::PrivateKey),
}

/// What a certificate says besides its key.
#[derive(Clone, Copy)]
pub struct Terms {
    pub is_authority: bool,
    pub extension: &'static str,
    /// As `YYMMDD`.
    pub until: &'static str,
}

pub const PLAIN: Terms = Terms { is_authority: false, extension: "1.2.3", until: "400101" };

pub fn sha256_hex(text: &str) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(text))
}

pub fn base64url(bytes: impl AsRef<[u8]>) -> String {
    BASE64URL_NOPAD.encode(bytes.as_ref())
}

pub fn pem(certificate: &str) -> String {
    format!("-----BEGIN CERTIFICATE-----\n{certificate}\n-----END CERTIFICATE-----\n")
}

impl Signer {
    pub fn p256(seed: u8) -> Self {
        Self::P256(p256::ecdsa::SigningKey::from_slice(&[seed; 32]).unwrap())
    }

    /// From two known primes, which spares a search.
    pub fn rsa() -> Self {
        let below = |by: u64| BoxedUint::one_with_precision(576).shl(521) - BoxedUint::from(by);
        let key = rsa::PrivateKey::from_p_q(below(1), below(115), 65_537_u64.into());
        Self::Rsa(key.unwrap())
    }

    /// With SHA-256. ECDSA's is `r‖s`.
    pub fn sign(&self, text: &str) -> Vec<u8> {
        match self {
            Self::Secret(secret) => hmac_sha256(secret.as_bytes(), text),
            Self::P256(key) => {
                let signature: p256::ecdsa::Signature = key.sign(text.as_bytes());
                signature.to_bytes().to_vec()
            }
            Self::Rsa(key) => key.pkcs1v15_sign::<Sha256>(text.as_bytes()).unwrap(),
        }
    }

    /// `header` adds to the `alg` that suits the key, or replaces it.
    pub fn token(&self, mut header: Value, claims: &Value) -> String {
        let algorithm = match self {
            Self::Secret(_) => "HS256",
            Self::P256(_) => "ES256",
            Self::Rsa(_) => "RS256",
        };
        header.as_object_mut().unwrap().entry("alg").or_insert(json!(algorithm));
        let signed = [&header, claims].map(|part| base64url(part.to_string())).join(".");
        format!("{signed}.{}", base64url(self.sign(&signed)))
    }

    pub fn jwk(&self, id: &str) -> Value {
        match self {
            Self::Secret(_) => panic!("a secret is not published"),
            Self::P256(key) => {
                let point = key.verifying_key().to_sec1_point(false);
                let [x, y] = [point.x(), point.y()].map(|it| base64url(it.unwrap()));
                json!({"kid": id, "kty": "EC", "crv": "P-256", "x": x, "y": y})
            }
            Self::Rsa(key) => {
                let n = base64url(key.n().to_be_bytes_trimmed_vartime());
                json!({"kid": id, "kty": "RSA", "n": n, "e": "AQAB"})
            }
        }
    }

    pub fn spki(&self) -> Vec<u8> {
        match self {
            Self::Secret(_) => panic!("a secret is not published"),
            Self::P256(key) => {
                let point = key.verifying_key().to_sec1_point(false);
                let kind = sequence(&[id("1.2.840.10045.2.1"), id("1.2.840.10045.3.1.7")]);
                sequence(&[kind, der(0x03, &[&[0], point.as_bytes()].concat())])
            }
            Self::Rsa(key) => key.to_public_key().to_public_key_der().unwrap().into_vec(),
        }
    }

    /// A certificate for `subject`'s key, in base64.
    pub fn certify(&self, subject: &Self, terms: Terms) -> String {
        let Self::P256(key) = self else { panic!("only P-256 keys issue certificates here") };
        let day = |day: &str| der(0x17, format!("{day}000000Z").as_bytes());
        let constraints = sequence(&Vec::from_iter(terms.is_authority.then(|| der(0x01, &[0xff]))));
        let extensions = sequence(&[
            sequence(&[id("2.5.29.19"), der(0x04, &constraints)]),
            sequence(&[id(terms.extension), der(0x04, &der(0x05, &[]))]),
        ]);
        let (algorithm, nobody) = (sequence(&[id("1.2.840.10045.4.3.2")]), sequence(&[]));
        let content = sequence(&[
            der(0xa0, &der(0x02, &[2])),
            der(0x02, &[1]),
            algorithm.clone(),
            nobody.clone(),
            sequence(&[day("200101"), day(terms.until)]),
            nobody,
            subject.spki(),
            der(0xa3, &extensions),
        ]);
        let signature: p256::ecdsa::Signature = key.sign(&content);
        let bits = der(0x03, &[&[0], signature.to_der().as_bytes()].concat());
        BASE64.encode(&sequence(&[content, algorithm, bits]))
    }
}

fn sequence(parts: &[Vec<u8>]) -> Vec<u8> {
    der(0x30, &parts.concat())
}

fn id(text: &str) -> Vec<u8> {
    der(0x06, ObjectIdentifier::new(text).unwrap().as_bytes())
}

fn der(tag: u8, value: &[u8]) -> Vec<u8> {
    let length = match u16::try_from(value.len()).unwrap().to_be_bytes() {
        [0, low @ ..0x80] => vec![low],
        [0, low] => vec![0x81, low],
        [high, low] => vec![0x82, high, low],
    };
    [&[tag], &length[..], value].concat()
}
