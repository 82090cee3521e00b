//! The OpenAPI file, for a client that can only call routes under the API's path.

use crate::edge::api::route::{Args, Reply};
use crate::edge::context::RequestContext;
use crate::edge::public::OPENAPI;
use crate::edge::runtime::EdgeRuntime;

pub async fn get(_: &RequestContext<'_, impl EdgeRuntime>, _: Args) -> Reply {
    Ok(OPENAPI.into())
}
