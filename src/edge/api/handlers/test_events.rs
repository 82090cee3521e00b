//! The route that signs a test event as an endpoint's provider would.

use serde::Deserialize;

use crate::base::error::{Code, Error};
use crate::base::http::Headers;
use crate::base::limits::SIGN_BODY_BYTES;
use crate::base::runtime::random;
use crate::edge::api::body::read_body_within;
use crate::edge::api::lookup::endpoint;
use crate::edge::api::route::{Args, Reply};
use crate::edge::context::RequestContext;
use crate::edge::objects::ask;
use crate::edge::runtime::EdgeRuntime;
use crate::model::messages::endpoint::Command;
use crate::source::Source;

/// A test event to sign.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SignRequest {
    /// Required unless the source has none.
    secret: Option<String>,
    /// The event, as the text to send.
    body: String,
    /// Headers to send besides those that the source adds.
    headers: Option<Headers>,
    /// A waiter's own URL. The endpoint's by default.
    url: Option<String>,
}

/// Signs with the secret that the caller gives, never the stored one: the API key alone must
/// not be enough to forge a provider's event.
pub async fn sign(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    #[derive(Deserialize)]
    struct Described {
        url: String,
    }
    let endpoint = endpoint(cx, &args.id)?;
    let source =
        Source::parse(&ask(cx, &endpoint, Command::Source).await?).map_err(Error::unavailable)?;
    let Described { url } = ask(cx, &endpoint, Command::Describe).await?;
    let draft: SignRequest = read_body_within(cx, SIGN_BODY_BYTES).await?;
    let headers =
        draft.headers.into_iter().flatten().map(|(name, value)| (name.to_ascii_lowercase(), value));
    let message_id = format!("msg_{}", data_encoding::HEXLOWER.encode(&random::<12>(cx.runtime)));
    let signed = source.sign(
        draft.secret.unwrap_or_default().trim(),
        &draft.url.unwrap_or(url),
        &headers.collect(),
        &draft.body,
        cx.runtime.now(),
        &message_id,
    );
    Ok(serde_json::to_vec(&signed.map_err(|problem| Code::InvalidRequest.error(problem))?)?)
}
