//! Why a request was not taken.

use strum::{EnumString, IntoStaticStr, VariantArray};

/// Why a source did not take a request. Ordered from the least telling cause to the most, to choose
/// among several proofs' failures.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    /// There is no proof where the source looks for one.
    MissingSignature,
    /// There is a proof, and none of the endpoint's keys made it.
    SignatureMismatch,
    /// The signature would hold with the text of a secret that the source decodes.
    SecretNotDecoded,
    /// The request names a key or certificate that is not where the provider keeps its own.
    UntrustedKey,
    /// The signature holds, but its time is missing or unreadable.
    BadTimestamp,
    /// The signature holds, but its time is outside the tolerance.
    StaleTimestamp,
    /// The signature holds, but for another of the provider's customers, or another URL.
    WrongAccount,
    /// The endpoint has no key to check with.
    NoSecret,
    /// A GET handshake, or a URL that must hold the verify token, showed the wrong one.
    VerifyTokenMismatch,
    /// The body does not inflate as its `Content-Encoding` says.
    BadEncoding,
    /// The body's JSON is nested past the limit.
    TooDeep,
    /// A batch has too many elements, or a form too many fields.
    TooManyElements,
    /// The body is past a size limit: as sent, inflated or written as JSON.
    TooLarge,
    /// The method is not one that carries events, and the request is no handshake.
    MethodNotAllowed,
    /// The body was cut short, or had not all come by its deadline.
    UnfinishedBody,
    /// Other requests' bodies left no memory for this one.
    TooBusy,
}

impl Refusal {
    /// The `reason` that senders are told and endpoints count by, such as `signature_mismatch`.
    pub fn code(self) -> &'static str {
        self.into()
    }

    /// The refusal that has this [`code`](Self::code).
    pub fn from_code(code: &str) -> Option<Self> {
        code.parse().ok()
    }

    /// The cause, and how to mend it.
    pub fn message(self) -> &'static str {
        match self {
            Self::MissingSignature => {
                "The request has no signature where this endpoint's source expects one. Check that \
                 the source names the right provider, and that the provider has a secret to sign with."
            }
            Self::SignatureMismatch => {
                "The signature does not match. Check that the endpoint holds this webhook's secret, \
                 that no proxy alters the body, and that PUBLIC_URL is the origin the sender calls."
            }
            Self::SecretNotDecoded => {
                "The secret is right, but the sender signs with its text, where this source first \
                 decodes it from base64. Use the sender's own preset, such as polar. If it has none, \
                 encode the whole secret in base64, and set that as the secret."
            }
            Self::UntrustedKey => {
                "The request names a key or certificate that is not where this source's provider \
                 keeps its own, so it was not fetched. Check that the source names the right \
                 provider and account."
            }
            Self::BadTimestamp => {
                "The signature is right, but its timestamp is missing or in another format than the \
                 source describes."
            }
            Self::StaleTimestamp => {
                "The signature is right, but its timestamp is too far from now. Send the event \
                 again, check the sender's clock, or raise the source's toleranceSeconds."
            }
            Self::WrongAccount => {
                "The signature is right, but for another account or another URL. Check the source's \
                 option that names your account, and that PUBLIC_URL is the origin the sender calls."
            }
            Self::NoSecret => {
                "This endpoint has no secret yet. Set one, then send the event again."
            }
            Self::VerifyTokenMismatch => {
                "The verify token does not match. Give the source a verifyToken, and the provider \
                 the same one. Unless the provider asks for it, end the webhook's URL in \
                 `?token=` and the token."
            }
            Self::BadEncoding => {
                "The body cannot be inflated as its Content-Encoding says. Send it whole, as gzip, \
                 as deflate or uncompressed."
            }
            Self::TooDeep => {
                "The body's JSON is nested over 128 levels deep. Send a flatter event."
            }
            Self::TooManyElements => {
                "The body has over 10,000 batch elements or form fields. Send fewer at a time."
            }
            Self::TooLarge => {
                "The body is over 5 MiB as sent or inflated, or over 14 MiB once written as JSON. \
                 Send a smaller event, or a link to the data."
            }
            Self::MethodNotAllowed => "Send webhooks to this URL with POST, PUT or PATCH.",
            Self::UnfinishedBody => {
                "The body was cut short, or took over 30 seconds to arrive. Send it again."
            }
            Self::TooBusy => "Too many large or slow bodies were arriving at once. Send it again.",
        }
    }
}
