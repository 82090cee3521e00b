//! Reading a request's JSON body, up to a limit.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::auth;
use crate::base::error::{Code, Result};
use crate::base::input;
use crate::base::limits::{API_BODY_BYTES, KIB};
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::source::Refusal;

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
    let body = cx.upload(limit).await.map_err(|refusal| match refusal {
        Refusal::TooLarge => {
            Code::PayloadTooLarge.error(format!("The body is over {} KiB.", limit / KIB))
        }
        _ => Code::BodyNotRead.error(refusal.message()),
    })?;
    // A body can take longer to arrive than a key's deletion may.
    auth::confirm(cx).await?;
    input::from_body(&body.read_all())
}
