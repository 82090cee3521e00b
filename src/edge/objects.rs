//! Asking an endpoint's object or the registry.

use futures_util::{StreamExt, stream};
use serde::de::DeserializeOwned;

use super::context::RequestContext;
use super::routing::API_PATH;
use super::runtime::{Address, EdgeRuntime};
use crate::base::codec::{MessageWriter, decode_reply};
use crate::base::error::{Code, Error, Result};
use crate::base::limits::{FETCHES_IN_FLIGHT, RIDER_MESSAGE_BYTES};
use crate::model::ids::ObjectName;
use crate::model::messages::endpoint::{Command, Message};
use crate::model::messages::registry;

/// A second is needed only if a DELETE was retiring the entry at that moment.
const REGISTRATIONS: usize = 3;

/// The endpoint that a command is for, and how the caller came by it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Addressee {
    pub object: ObjectName,
    id_nonce: Option<Vec<u8>>,
    across_all: bool,
    ticket: i64,
    tenant_id: Option<String>,
    /// As the caller wrote it, for errors.
    name: Option<String>,
}

impl Addressee {
    /// Whatever endpoint this object holds.
    pub fn object(object: ObjectName) -> Self {
        Self { object, id_nonce: None, across_all: false, ticket: 0, tenant_id: None, name: None }
    }

    /// Whatever endpoint has this declared id.
    pub fn declared(declared_id: &str) -> Self {
        Self::object(ObjectName::of(declared_id))
    }

    /// The same endpoint, as a caller named it. A `wh_` id brings the nonce to check.
    pub fn named(self, name: &str, id_nonce: Option<Vec<u8>>) -> Self {
        Self { name: Some(name.to_owned()), id_nonce, ..self }
    }

    /// One of all the endpoints, which may turn out to have been deleted.
    pub fn listed(declared_id: &str) -> Self {
        Self::among_all(ObjectName::of(declared_id)).named(declared_id, None)
    }

    /// The same, when only its object is known.
    pub fn among_all(object: ObjectName) -> Self {
        Self { across_all: true, ..Self::object(object) }
    }

    /// The same endpoint, which with a `tenant_id` is as if missing unless it is that tenant's.
    pub fn if_of_tenant(self, tenant_id: Option<String>) -> Self {
        Self { tenant_id, ..self }
    }

    /// Whether it is asked as one of all, and not because the caller named it.
    pub fn is_among_all(&self) -> bool {
        self.across_all
    }

    /// The id that the caller or the registry gave for it.
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }
}

/// The error for an id, as the caller wrote it, that no endpoint has.
pub fn no_endpoint_named(id: &str) -> Error {
    Code::WebhookEndpointNotFound.error(format!("No endpoint is named {id}."))
}

/// Runs up to six at a time, as production would, and keeps their order.
pub async fn pooled<T>(work: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    stream::iter(work).buffered(FETCHES_IN_FLIGHT).collect().await
}

/// The object's answer as it came, for when that is already the API's.
pub async fn relay(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    to: &Addressee,
    command: Command,
) -> Result<Vec<u8>> {
    relay_with(cx, to, command, MessageWriter::default()).await
}

/// Registers the endpoint and asks again, if its object says that it must be listed first.
pub async fn relay_listed(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    mut to: Addressee,
    command: impl Fn() -> Command,
) -> Result<Vec<u8>> {
    let mut registrations = 0..REGISTRATIONS;
    loop {
        match relay(cx, &to, command()).await {
            Err(Error { unlisted: Some(declared_id), .. }) if registrations.next().is_some() => {
                let keys = cx.fingerprints().cloned();
                let register = registry::Command::Register { declared_id, keys };
                // Boxed, so that a held poll does not carry its state.
                to.ticket = Box::pin(async move { ask_registry(cx, &register).await }).await?;
            }
            answer => return answer.map_err(|error| Error { unlisted: None, ..error }),
        }
    }
}

/// As [`relay`], for a command that names `payloads` by range.
pub async fn relay_with(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    to: &Addressee,
    command: Command,
    payloads: MessageWriter,
) -> Result<Vec<u8>> {
    let (repeatable, can_share) = (command.is_repeatable(), command.can_share_a_call());
    let is_create = matches!(command, Command::Create { .. } | Command::CreateExtended { .. });
    let message = Message {
        id_nonce: to.id_nonce.clone(),
        across_all: to.across_all,
        ticket: to.ticket,
        origin: cx.origin()?.to_owned(),
        master_key: cx.fingerprints().filter(|_| command.seals()).map(|it| it.current.clone()),
        access: None,
        tenant_id: to.tenant_id.clone(),
        command,
    };
    let message = payloads.finish(&message.restricted(cx.access()))?;
    let answer = if can_share && message.len() <= RIDER_MESSAGE_BYTES {
        cx.count_call()?;
        // A rider can die unnoticed, and its body must then keep no other out.
        let on_riding = || cx.set_body_aside();
        let reply = cx.shared_calls.call(cx.runtime, to.object, message, repeatable, on_riding);
        Box::pin(reply).await.and_then(decode_reply)
    } else {
        call(cx, Address::Endpoint(to.object), message, repeatable).await
    };
    answer.map_err(|error| match (&to.name, error.code) {
        // Anyone else more likely mistyped the name, or took an order id for one.
        (Some(name), code @ Code::WebhookEndpointNotFound) if is_create => code.error(format!(
            "No endpoint is named {name}. PUT {API_PATH}/endpoints/{{id}} creates one."
        )),
        (Some(name), Code::WebhookEndpointNotFound) => no_endpoint_named(name),
        _ => error,
    })
}

/// The object's answer, parsed.
pub async fn ask<T: DeserializeOwned>(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    to: &Addressee,
    command: Command,
) -> Result<T> {
    Ok(serde_json::from_slice(&relay(cx, to, command).await?)?)
}

/// The registry's answer, parsed. All of its commands can be repeated.
pub async fn ask_registry<T: DeserializeOwned>(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    command: &registry::Command,
) -> Result<T> {
    let answer =
        call(cx, Address::Registry, MessageWriter::default().finish(command)?, true).await?;
    Ok(serde_json::from_slice(&answer)?)
}

async fn call(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    to: Address,
    message: Vec<u8>,
    repeatable: bool,
) -> Result<Vec<u8>> {
    cx.count_call()?;
    decode_reply(cx.runtime.call(to, message, repeatable).await?)
}
