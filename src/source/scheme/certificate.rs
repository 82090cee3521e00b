//! X.509 certificates: one that a provider publishes, or a chain that leads to a root we hold.

use std::ops::RangeInclusive;

use x509_cert::der::asn1::AnyRef;
use x509_cert::der::{Decode, Encode, Reader, SliceReader};
use x509_cert::ext::pkix::BasicConstraints;
use x509_cert::time::Time;

use super::encoding::Encoding;
use super::key::Key;
use super::public_key::PublicKey;
use crate::event::Json;

/// What is read of a certificate.
pub struct Certificate {
    pub key: PublicKey,
    /// When it may be relied on, in milliseconds since the epoch.
    pub valid: RangeInclusive<i64>,
    is_authority: bool,
    extensions: Vec<String>,
    signed_part: Vec<u8>,
    signature: Vec<u8>,
}

impl Certificate {
    pub fn from_der(der: &[u8]) -> Option<Self> {
        let certificate = x509_cert::Certificate::from_der(der).ok()?;
        let content = certificate.tbs_certificate();
        let ms = |time: Time| i64::try_from(time.to_unix_duration().as_millis()).ok();
        let constraints = content.get_extension::<BasicConstraints>().ok()?;
        let extensions = content.extensions().into_iter().flatten();
        // As it was sent, since writing it again need not give the bytes that were signed.
        let mut members = SliceReader::new(AnyRef::from_der(der).ok()?.value()).ok()?;
        Some(Self {
            key: PublicKey::from_any_der(&content.subject_public_key_info().to_der().ok()?)?,
            valid: ms(content.validity().not_before)?..=ms(content.validity().not_after)?,
            is_authority: constraints.is_some_and(|(_, constraints)| constraints.ca),
            extensions: extensions.map(|extension| extension.extn_id.to_string()).collect(),
            signed_part: members.tlv_bytes().ok()?.to_vec(),
            signature: certificate.signature().as_bytes()?.to_vec(),
        })
    }

    /// The first certificate of a token's `x5c`, if the chain leads to one of `roots`, and that
    /// root. It is valid only while the whole chain is.
    ///
    /// `marks` has an extension's id for each certificate below the root, the signer's first. A root
    /// vouches for many kinds of key, and the marks say which kind may sign.
    pub fn signer_of_chain<'k>(
        x5c: Json,
        marks: &[String],
        roots: &'k [Key],
    ) -> Option<(Self, &'k Key)> {
        let read = |(text, mark): (Json, &String)| {
            let certificate = Self::from_der(&Encoding::Base64.decode(&text.as_str()?)?)?;
            certificate.extensions.contains(mark).then_some(certificate)
        };
        let mut chain: Vec<Self> = x5c.elements()?.zip(marks).map(read).collect::<Option<_>>()?;
        if chain.len() < marks.len() {
            return None;
        }
        let mut issuer = chain.pop()?;
        let root = roots.iter().find(|root| root.public().is_some_and(|it| issuer.is_from(it)))?;
        while let Some(mut next) = chain.pop() {
            if !issuer.is_authority || !next.is_from(&issuer.key) {
                return None;
            }
            let (own, issuers) = (next.valid, issuer.valid);
            next.valid = *own.start().max(issuers.start())..=*own.end().min(issuers.end());
            issuer = next;
        }
        Some((issuer, root))
    }

    /// The issuer's key decides the algorithm, and never the certificate that is being checked.
    fn is_from(&self, issuer: &PublicKey) -> bool {
        let signatures = std::slice::from_ref(&self.signature);
        issuer.signed(issuer.algorithm(), &[&self.signed_part], signatures)
    }
}
