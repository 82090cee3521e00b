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
use crate::model::place::LocationHint;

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
    /// Which partition `object` is, once the edge knows to ask for one.
    partition: Option<u8>,
    near: Option<LocationHint>,
}

impl Addressee {
    /// Whatever endpoint this object holds.
    pub fn object(object: ObjectName) -> Self {
        Self {
            object,
            id_nonce: None,
            across_all: false,
            ticket: 0,
            tenant_id: None,
            name: None,
            partition: None,
            near: None,
        }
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
        Self { across_all: true, partition: Some(0), ..Self::object(object) }
    }

    /// One that a key's scope names. The registry has not listed its partitions.
    pub fn in_scope(declared_id: &str) -> Self {
        Self { partition: None, ..Self::listed(declared_id) }
    }

    /// This partition of the same endpoint.
    pub fn partition(&self, partition: u8) -> Self {
        let object = self.object.partition(self.partition_number()).partition(partition);
        Self { object, partition: Some(partition), ..self.clone() }
    }

    /// 0, unless [`Addressee::partition`] gave another.
    pub fn partition_number(&self) -> u8 {
        self.partition.unwrap_or(0)
    }

    /// The same, under another name.
    pub fn renamed(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    /// The same, whose object is to be made in this region if it is new.
    pub fn near(self, near: Option<LocationHint>) -> Self {
        Self { near, ..self }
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
    let message = message(cx, to, command, payloads)?;
    let answer = if can_share && message.len() <= RIDER_MESSAGE_BYTES {
        cx.count_call()?;
        // A rider can die unnoticed, and its body must then keep no other out.
        let on_riding = || cx.set_body_aside();
        let reply = cx.shared_calls.call(cx.runtime, to.object, message, repeatable, on_riding);
        Box::pin(reply).await.and_then(decode_reply)
    } else {
        call_alone(cx, to, message, repeatable).await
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

/// The message that gives `command` to an endpoint's object.
pub fn message(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    to: &Addressee,
    command: Command,
    payloads: MessageWriter,
) -> Result<Vec<u8>> {
    let message = Message {
        id_nonce: to.id_nonce.clone(),
        across_all: to.across_all,
        ticket: to.ticket,
        origin: cx.origin()?.to_owned(),
        master_key: cx.fingerprints().filter(|_| command.seals()).map(|it| it.current.clone()),
        access: None,
        tenant_id: to.tenant_id.clone(),
        knows_partitions: to.partition.is_some(),
        command,
    };
    payloads.finish(&message.restricted(cx.access()))
}

/// Sends such a message in a call of its own.
pub fn call_alone(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    to: &Addressee,
    message: Vec<u8>,
    repeatable: bool,
) -> impl Future<Output = Result<Vec<u8>>> {
    let near = |region| Address::EndpointNear(to.object, region);
    call(cx, to.near.map_or(Address::Endpoint(to.object), near), message, repeatable)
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
    let will_store =
        matches!(command, registry::Command::Register { .. } | registry::Command::AddKey(_));
    check_jurisdiction(cx, will_store).await?;
    let answer =
        call(cx, Address::Registry, MessageWriter::default().finish(command)?, true).await?;
    Ok(serde_json::from_slice(&answer)?)
}

/// Fails if `JURISDICTION` is set, and the deployment's data is not there. With none set, the
/// registry refuses by itself.
pub async fn check_jurisdiction(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    will_store: bool,
) -> Result<()> {
    match cx.settings.jurisdiction.get()? {
        Some(_) => Box::pin(check_place(cx, will_store)).await,
        None => Ok(()),
    }
}

/// For what an object does not have: fails if a change of `JURISDICTION` has hidden it. A provider
/// may give up on a 404, and a run would take its waiter for gone.
pub async fn check_not_hidden(cx: &RequestContext<'_, impl EdgeRuntime>) -> Result<()> {
    match check_place(cx, false).await {
        // The registry's trouble must not be every deployment's.
        Err(error)
            if error.code != Code::NotConfigured && cx.settings.jurisdiction.get() == Ok(&None) =>
        {
            Ok(())
        }
        checked => checked,
    }
}

/// An isolate asks once, and again before anything new is stored.
async fn check_place(cx: &RequestContext<'_, impl EdgeRuntime>, will_store: bool) -> Result<()> {
    if will_store || !cx.whereabouts.is_in_place.get() {
        let jurisdiction = cx.settings.jurisdiction.get()?.map(str::to_owned);
        let to =
            if jurisdiction.is_some() { Address::UnrestrictedRegistry } else { Address::Registry };
        let check = registry::Command::CheckPlace { jurisdiction, will_store };
        call(cx, to, MessageWriter::default().finish(&check)?, true).await?;
        cx.whereabouts.is_in_place.set(true);
    }
    Ok(())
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
