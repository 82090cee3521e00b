//! What a callback says. A [`Letter`] is fixed when it is queued and names only rows that never
//! change, so every attempt and every redelivery has the same bytes.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::deliveries::{Delivery, EndpointSnapshot};
use super::settle::Cause;
use super::{Tx, WaiterStatus};
use crate::base::error::Result;
use crate::base::http::Headers;
use crate::model::messages::endpoint::RawJson;
use crate::model::settings::Settings;
use crate::model::target::Target;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Letter {
    pub target: Target,
    pub subject: Subject,
    pub delivery_id: Option<String>,
    pub omit_event: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    Waiters { status: WaiterStatus, waiters: Vec<i64>, batch: bool },
    Subscriber(String),
}

impl Letter {
    pub fn new(
        target: &Target,
        subject: Subject,
        cause: Option<&Cause>,
        settings: &Settings,
    ) -> Self {
        Self {
            target: target.clone(),
            subject,
            delivery_id: cause.map(|cause| cause.id.to_owned()),
            omit_event: cause.is_some_and(|cause| cause.is_omitted_for(target, settings)),
        }
    }
}

impl Subject {
    pub fn type_name(&self) -> String {
        match self {
            Self::Waiters { status, .. } => format!("waiter.{}", status.as_str()),
            Self::Subscriber(_) => "delivery".into(),
        }
    }

    pub fn waiters(&self) -> &[i64] {
        match self {
            Self::Waiters { waiters, .. } => waiters,
            Self::Subscriber(_) => &[],
        }
    }

    pub fn subscriber(&self) -> Option<&str> {
        match self {
            Self::Waiters { .. } => None,
            Self::Subscriber(id) => Some(id),
        }
    }
}

#[derive(Serialize)]
pub struct Failure {
    name: &'static str,
    message: &'static str,
}

impl Failure {
    pub fn of(status: WaiterStatus) -> Option<Self> {
        let (name, message) = match status {
            WaiterStatus::TimedOut => {
                ("WaitpointTimeoutError", "The waiter timed out: no matching webhook arrived")
            }
            WaiterStatus::Cancelled => ("WebhookWaiterCancelledError", "The waiter was cancelled"),
            WaiterStatus::Waiting | WaiterStatus::Resumed => return None,
        };
        Some(Self { name, message })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Output<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    event: Option<&'a RawValue>,
    headers: &'a Headers,
    delivery_id: &'a str,
    endpoint: &'a EndpointSnapshot,
}

impl<'a> Output<'a> {
    pub fn new(
        delivery_id: &'a str,
        delivery: &'a Delivery,
        event: Option<&'a str>,
    ) -> Result<Self> {
        Ok(Self {
            event: event.map(serde_json::from_str).transpose()?,
            headers: &delivery.details.headers,
            delivery_id,
            endpoint: &delivery.details.endpoint,
        })
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    waiter_id: String,
    tags: Vec<String>,
    context: Option<RawJson>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Recipient<'a> {
    Waiter(&'a Member),
    Batch { waiters: &'a [Member] },
    Subscriber { subscriber_id: &'a str },
}

/// All of a body but its `output`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Head<'a> {
    r#type: String,
    #[serde(flatten)]
    recipient: Recipient<'a>,
    ok: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    event_omitted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Failure>,
}

pub struct Opening {
    pub bytes: Vec<u8>,
    pub waiter_id: Option<String>,
}

impl Tx<'_> {
    /// The start of the body. If the letter has a delivery, [`Tx::closing`] follows it. That part
    /// is the same for every waiter, so a fan-out builds it and hands it to a sender once.
    pub(super) fn opening(&self, letter: &Letter) -> Result<Opening> {
        let members = letter.subject.waiters().iter().map(|seq| {
            let waiter = self.kept_waiter(*seq)?;
            Ok(Member {
                waiter_id: self.waiter_id(&waiter)?,
                tags: waiter.details.tags,
                context: waiter.details.context,
            })
        });
        let members = members.collect::<Result<Vec<_>>>()?;
        let (recipient, error) = match (&letter.subject, members.as_slice()) {
            (Subject::Subscriber(id), _) => (Recipient::Subscriber { subscriber_id: id }, None),
            (Subject::Waiters { status, batch: false, .. }, [member]) => {
                (Recipient::Waiter(member), Failure::of(*status))
            }
            (Subject::Waiters { status, .. }, waiters) => {
                (Recipient::Batch { waiters }, Failure::of(*status))
            }
        };
        let mut bytes = serde_json::to_vec(&Head {
            r#type: letter.subject.type_name(),
            recipient,
            ok: error.is_none(),
            event_omitted: letter.omit_event,
            error,
        })?;
        if letter.delivery_id.is_some() {
            bytes.pop();
            bytes.extend(br#","output":"#);
        }
        Ok(Opening { bytes, waiter_id: members.into_iter().next().map(|member| member.waiter_id) })
    }

    pub(super) fn closing(&self, delivery: i64, omit_event: bool) -> Result<Vec<u8>> {
        let delivery = self.kept_delivery(delivery)?;
        let event = (!omit_event).then(|| self.event(&delivery)).transpose()?;

        let id = self.delivery_id(&delivery)?;
        let mut bytes =
            crate::base::exact_alloc::to_vec(&Output::new(&id, &delivery, event.as_deref())?)?;
        bytes.push(b'}');
        Ok(bytes)
    }
}
