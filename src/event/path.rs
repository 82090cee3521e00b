//! Paths: the names by which `match` and filters read a delivery.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::base::limits::PATH_BYTES;

/// The name of one value in a delivery, such as `event.data.id`. Two spellings of one path are
/// equal.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Path(pub(super) Namespace);

/// A path's first segment, with what follows it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Namespace {
    /// The event itself, by which a filter reads a body that is text.
    WholeEvent,
    /// Keys joined by dots.
    Event(String),
    /// A lower-case name.
    Header(String),
    /// Keys joined by dots, of which the first is the name of a field in the URL's query.
    Query(String),
    Webhook(WebhookField),
}

/// In the order of their names, so that paths sort as their text does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "camelCase")]
pub(super) enum WebhookField {
    DeliveryId,
    ExternalRef,
    Id,
    Source,
    TenantId,
}

/// Why text is not a path that could match something.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PathError {
    /// It has more than [`PATH_BYTES`] bytes.
    TooLong,
    /// It does not start with `event.`, `header.`, `query.` or `webhook.`.
    NoNamespace,
    /// A dot has no name after it.
    EmptySegment,
    /// What follows `header.` has a character that no header name can.
    NotAHeaderName,
    /// What follows `webhook.` is none of its fields.
    UnknownWebhookField,
}

impl Path {
    /// `event` alone. Only a filter's `contains` takes it.
    pub(super) const WHOLE_EVENT: Self = Self(Namespace::WholeEvent);

    /// `webhook.deliveryId`.
    pub const DELIVERY_ID: Self = Self(Namespace::Webhook(WebhookField::DeliveryId));

    /// Reads a path, refusing one that could never match.
    pub fn parse(text: &str) -> Result<Self, PathError> {
        if text.len() > PATH_BYTES {
            return Err(PathError::TooLong);
        }
        let namespace = match text.split_once('.') {
            Some(("event", keys)) => Namespace::Event(Self::check_keys(keys)?.to_owned()),
            Some(("header", name)) => Namespace::Header(header_name(Self::check_keys(name)?)?),
            Some(("query", keys)) => Namespace::Query(Self::check_keys(keys)?.to_owned()),
            Some(("webhook", name)) => {
                Namespace::Webhook(name.parse().or(Err(PathError::UnknownWebhookField))?)
            }
            _ => return Err(PathError::NoNamespace),
        };
        Ok(Self(namespace))
    }

    /// Checks keys joined by dots: what follows a namespace, or a path within an array's element.
    pub(crate) fn check_keys(keys: &str) -> Result<&str, PathError> {
        if keys.len() > PATH_BYTES {
            Err(PathError::TooLong)
        } else if keys.split('.').any(str::is_empty) {
            Err(PathError::EmptySegment)
        } else {
            Ok(keys)
        }
    }

    /// The lower-case name, if this path reads a header.
    pub fn header_name(&self) -> Option<&str> {
        match &self.0 {
            Namespace::Header(name) => Some(name),
            _ => None,
        }
    }

    /// Whether it reads what hookwait knows of a delivery, and not what was sent.
    pub fn is_of_webhook(&self) -> bool {
        matches!(self.0, Namespace::Webhook(_))
    }

    /// What follows `event.`, if this path reads the event.
    pub fn event_keys(&self) -> Option<&str> {
        match &self.0 {
            Namespace::Event(keys) => Some(keys),
            _ => None,
        }
    }

    /// What follows `query.`, if this path reads the URL's query.
    pub fn query_keys(&self) -> Option<&str> {
        match &self.0 {
            Namespace::Query(keys) => Some(keys),
            _ => None,
        }
    }
}

fn header_name(name: &str) -> Result<String, PathError> {
    let is_token = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    name.chars().all(is_token).then(|| name.to_ascii_lowercase()).ok_or(PathError::NotAHeaderName)
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Namespace::WholeEvent => f.write_str("event"),
            Namespace::Event(keys) => write!(f, "event.{keys}"),
            Namespace::Header(name) => write!(f, "header.{name}"),
            Namespace::Query(keys) => write!(f, "query.{keys}"),
            Namespace::Webhook(field) => write!(f, "webhook.{field}"),
        }
    }
}

impl TryFrom<String> for Path {
    type Error = PathError;

    fn try_from(text: String) -> Result<Self, PathError> {
        Self::parse(&text)
    }
}

impl From<Path> for String {
    fn from(path: Path) -> Self {
        path.to_string()
    }
}

impl fmt::Display for PathError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::TooLong => return write!(f, "a path takes at most {PATH_BYTES} bytes"),
            Self::NoNamespace => "a path starts with `event.`, `header.`, `query.` or `webhook.`",
            Self::EmptySegment => "a path cannot have an empty segment: put a name after each dot",
            Self::NotAHeaderName => "no HTTP header can have that name",
            Self::UnknownWebhookField => {
                "the `webhook.` fields are id, source, deliveryId, tenantId and externalRef"
            }
        })
    }
}

impl std::error::Error for PathError {}
