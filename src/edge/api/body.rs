//! Reading a request's JSON body, up to a limit.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Code, Result};
use crate::base::input;
use crate::base::limits::{API_BODY_BYTES, KIB};
use crate::base::runtime::Bytes;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;

/// The body of a route that takes none. A field is refused, since the caller meant something by it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoFields {}

/// The body, within the API's usual limit.
pub async fn read_body<T: DeserializeOwned>(
    cx: &RequestContext<'_, impl EdgeRuntime>,
) -> Result<T> {
    read_body_within(cx, API_BODY_BYTES).await
}

/// The body, if it has at most `limit` bytes.
pub async fn read_body_within<T: DeserializeOwned>(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    limit: usize,
) -> Result<T> {
    let too_large =
        || Code::PayloadTooLarge.error(format!("The body is over {} KiB.", limit / KIB));
    input::from_body(&cx.runtime.read_body(limit).await?.ok_or_else(too_large)?.read_all())
}
