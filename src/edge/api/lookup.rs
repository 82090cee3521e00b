//! From the ids that a caller writes to the objects that they name.

use serde::Deserialize;

use super::query::Parameter;
use crate::base::error::{Error, Result};
use crate::base::input::is_name;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, no_endpoint_named, relay_listed};
use crate::edge::runtime::EdgeRuntime;
use crate::model::ids::{Kind, ObjectName, RowRef};
use crate::model::messages::endpoint::Command;
use crate::model::settings::Settings;

/// The filter of every route that spans endpoints.
pub const ENDPOINT: Parameter =
    Parameter::text("filter[endpoint]", "Declared or `wh_` ids, comma-separated.");

/// The endpoint that `id` names, by its declared id or its `wh_` id.
pub fn endpoint(cx: &RequestContext<'_, impl EdgeRuntime>, id: &str) -> Result<Addressee> {
    if !is_name(id) {
        return Err(Error::endpoint_not_found());
    }
    if !id.starts_with(Kind::Endpoint.prefix()) {
        return Ok(Addressee::declared(id).named(id, None));
    }
    let opened = cx.settings.id_key.get()?.open(Kind::Endpoint, id);
    let (object, row) = opened.ok_or_else(|| no_endpoint_named(id))?;
    Ok(Addressee::object(object).named(id, Some(row.nonce)))
}

/// The declared id of the endpoint that `id` names, which must exist and be in the caller's scope.
pub async fn declared_id(cx: &RequestContext<'_, impl EdgeRuntime>, id: &str) -> Result<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Named {
        declared_id: String,
    }

    Ok(ask::<Named>(cx, &endpoint(cx, id)?, Command::Describe).await?.declared_id)
}

/// The delivery that a body's `field` names, which must be of this object's endpoint. With it comes
/// the partition that leads there from this object, which is 0 if it is this object's own.
pub fn delivery_of(
    settings: &Settings,
    object: ObjectName,
    field: &str,
    id: &str,
) -> Result<(u8, RowRef)> {
    match settings.id_key.get()?.open(Kind::Delivery, id) {
        Some((owner, delivery)) => match object.partition_of(owner) {
            Some(partition) => Ok((partition, delivery)),
            None => Err(Error::invalid(field, "is a delivery of another endpoint")),
        },
        None => {
            Err(Error::invalid(field, "must be a delivery's id, such as a result's deliveryId"))
        }
    }
}

/// Asks about the waiter or delivery that `id` names.
pub async fn relay_about(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    kind: Kind,
    id: &str,
    command: impl Fn(RowRef) -> Command,
) -> Result<Vec<u8>> {
    let unknown = || Error::not_found(&format!("{kind:?}").to_lowercase());
    let (object, row) = cx.settings.id_key.get()?.open(kind, id).ok_or_else(unknown)?;
    relay_listed(cx, Addressee::object(object), || command(row.clone())).await
}
