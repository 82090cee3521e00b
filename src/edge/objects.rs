//! Finding the object that an id names, and asking it.

use futures_util::{StreamExt, stream};
use serde::de::DeserializeOwned;

use super::query::Query;
use super::{API_PATH, RequestContext};
use crate::base::codec::{MessageWriter, decode_reply};
use crate::base::error::{Code, Error, Result};
use crate::base::limits::{CALLS_PER_REQUEST, FETCHES_IN_FLIGHT, NAME_CHARS};
use crate::edge::{Address, EdgeRuntime};
use crate::model::ids::{Kind, ObjectName, RowRef};
use crate::model::messages::endpoint::{Command, Message};
use crate::model::messages::registry::{self, Registration};

/// A second is needed only if a DELETE was retiring the entry at that moment.
const REGISTRATIONS: usize = 3;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Addressee {
    pub object: ObjectName,
    id_nonce: Option<Vec<u8>>,
    across_all: bool,
    ticket: i64,
    /// As the caller wrote it, for errors.
    name: Option<String>,
}

impl Addressee {
    pub fn object(object: ObjectName) -> Self {
        Self { object, id_nonce: None, across_all: false, ticket: 0, name: None }
    }

    pub fn declared(declared_id: &str) -> Self {
        Self::object(ObjectName::of(declared_id))
    }

    /// One of all the endpoints, which may turn out to have been deleted.
    pub fn listed(entry: &Registration) -> Self {
        Self { across_all: true, ..Self::declared(&entry.declared_id) }
    }
}

/// An endpoint's declared id, or a subscriber's.
pub fn is_name(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.:-".contains(c);
    (1..=NAME_CHARS).contains(&text.len()) && text.chars().all(is_allowed)
}

pub fn no_endpoint_named(id: &str) -> Error {
    Code::WebhookEndpointNotFound
        .error(format!("No endpoint is named {id}. PUT {API_PATH}/endpoints/{{id}} creates one."))
}

/// Runs up to six at a time, as production would, and keeps their order.
pub async fn pooled<T>(work: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
    stream::iter(work).buffered(FETCHES_IN_FLIGHT).collect().await
}

impl<R: EdgeRuntime> RequestContext<'_, R> {
    /// By its declared id or its `wh_` id.
    pub(super) fn endpoint(&self, id: &str) -> Result<Addressee> {
        if !is_name(id) {
            return Err(Error::endpoint_not_found());
        }
        let name = Some(id.to_owned());
        if !id.starts_with(Kind::Endpoint.prefix()) {
            return Ok(Addressee { name, ..Addressee::declared(id) });
        }
        let opened = self.settings.id_key.get()?.open(Kind::Endpoint, id);
        let (object, row) = opened.ok_or_else(|| no_endpoint_named(id))?;
        Ok(Addressee { id_nonce: Some(row.nonce), name, ..Addressee::object(object) })
    }

    /// Those that `filter[endpoint]` names, or else all, provided that there are at most `most`.
    pub(super) async fn endpoints_in(&self, query: &Query, most: usize) -> Result<Vec<Addressee>> {
        let mut endpoints = query
            .list("endpoint")
            .iter()
            .map(|id| self.endpoint(id))
            .collect::<Result<Vec<_>>>()?;
        if endpoints.is_empty() {
            endpoints = self.entries("", most + 1).await?.iter().map(Addressee::listed).collect();
        }
        endpoints.sort();
        endpoints.dedup_by_key(|endpoint| endpoint.object);
        if endpoints.len() > most {
            return Err(Error::invalid(
                "filter[endpoint]",
                format!("must name at most {most} endpoints, and there are more"),
            ));
        }
        Ok(endpoints)
    }

    pub(super) async fn entries(&self, from: &str, count: usize) -> Result<Vec<Registration>> {
        self.ask_registry(&registry::Command::List { from: from.into(), count }).await
    }

    /// Asks about the waiter or delivery that `id` names.
    pub(super) async fn about(
        &self,
        kind: Kind,
        id: &str,
        command: impl Fn(RowRef) -> Command,
    ) -> Result<Vec<u8>> {
        let unknown = || Error::not_found(&format!("{kind:?}").to_lowercase());
        let (object, row) = self.settings.id_key.get()?.open(kind, id).ok_or_else(unknown)?;
        self.relay_listed(Addressee::object(object), || command(row.clone())).await
    }

    /// The object's answer as it came, for when that is already the API's.
    pub(super) async fn relay(&self, to: &Addressee, command: Command) -> Result<Vec<u8>> {
        self.relay_with(to, command, MessageWriter::default()).await
    }

    /// Registers the endpoint and asks again, if its object says that it must be listed first.
    pub(super) async fn relay_listed(
        &self,
        mut to: Addressee,
        command: impl Fn() -> Command,
    ) -> Result<Vec<u8>> {
        let mut registrations = 0..REGISTRATIONS;
        loop {
            match self.relay(&to, command()).await {
                Err(Error { unlisted: Some(declared_id), .. })
                    if registrations.next().is_some() =>
                {
                    to.ticket =
                        self.ask_registry(&registry::Command::Register { declared_id }).await?;
                }
                answer => return answer.map_err(|error| Error { unlisted: None, ..error }),
            }
        }
    }

    pub(super) async fn relay_with(
        &self,
        to: &Addressee,
        command: Command,
        payloads: MessageWriter,
    ) -> Result<Vec<u8>> {
        let repeatable = command.is_repeatable();
        let frame = payloads.finish(&Message {
            id_nonce: to.id_nonce.clone(),
            across_all: to.across_all,
            ticket: to.ticket,
            origin: self.origin()?.to_owned(),
            command,
        })?;
        let answer = self.call(Address::Endpoint(to.object), frame, repeatable).await;
        answer.map_err(|error| match (&to.name, error.code) {
            (Some(name), Code::WebhookEndpointNotFound) => no_endpoint_named(name),
            _ => error,
        })
    }

    pub(super) async fn ask<T: DeserializeOwned>(
        &self,
        to: &Addressee,
        command: Command,
    ) -> Result<T> {
        Ok(serde_json::from_slice(&self.relay(to, command).await?)?)
    }

    /// An endpoint that cannot answer fails the whole request: a partial list would mislead.
    pub(super) async fn ask_each<T: DeserializeOwned>(
        &self,
        endpoints: &[Addressee],
        command: impl Fn() -> Command,
    ) -> Result<Vec<T>> {
        pooled(endpoints.iter().map(|endpoint| self.ask(endpoint, command())))
            .await
            .into_iter()
            .collect()
    }

    pub(super) async fn ask_registry<T: DeserializeOwned>(
        &self,
        command: &registry::Command,
    ) -> Result<T> {
        let answer =
            self.call(Address::Registry, MessageWriter::default().finish(command)?, true).await?;
        Ok(serde_json::from_slice(&answer)?)
    }

    async fn call(&self, to: Address, frame: Vec<u8>, repeatable: bool) -> Result<Vec<u8>> {
        self.calls.update(|calls| calls + 1);
        if self.calls.get() > CALLS_PER_REQUEST {
            return Err(Error::unavailable("This request needed too many internal calls"));
        }
        decode_reply(self.runtime.call(to, frame, repeatable).await?)
    }
}
