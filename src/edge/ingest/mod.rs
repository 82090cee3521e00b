//! A provider's request: verified here, as the bytes that were sent, and then stored by the object.

mod handover;
mod key_sets;
mod verifiers;

use data_encoding::BASE64;

use self::handover::Handover;
use self::key_sets::{KeySets, confirm};
use self::verifiers::{Active, Verifiers, cached_verifier, fresh_verifier};
use crate::base::error::{Error, Result};
use crate::base::http::Response;
use crate::base::limits::BODY_BYTES;
use crate::base::runtime::random;
use crate::edge::bodies::Upload;
use crate::edge::context::RequestContext;
use crate::edge::objects::check_not_hidden;
use crate::edge::runtime::EdgeRuntime;
use crate::source::{Arrival, Key, Refusal, Unverified, Verified};

/// Verifiers that one request is tried against, while an operator keeps changing them.
const TRIES: usize = 5;
/// Enough that no two requests to an endpoint share an id.
const REQUEST_ID_BYTES: usize = 15;
/// About what a message says of each event, besides its text.
const EVENT_HEADER_BYTES: usize = 256;

type Verification = std::result::Result<Verified, Refusal>;

/// What an isolate remembers, so that most requests need only one call to an object.
#[derive(Default)]
pub struct Caches {
    verifiers: Verifiers,
    key_sets: KeySets,
}

/// Answers a request to the ingest URL that ends in `opaque`.
pub async fn serve(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    caches: &Caches,
    opaque: &str,
) -> Result<Response> {
    let (object, partition, url) =
        cx.settings.id_key.get()?.open_url(opaque).ok_or_else(Error::unknown_url)?;
    let mut body = cx.upload(BODY_BYTES).await;
    // A timestamp is judged as of arrival, however long a refresh then takes.
    let arrived_at = cx.runtime.now();
    let request_id = BASE64.encode(&random::<REQUEST_ID_BYTES>(cx.runtime));
    let slot = caches.verifiers.slot(object);
    let mut verifier = cached_verifier(cx, object, &slot).await?;
    for _ in 0..TRIES {
        let refusal = match verifier.at(partition, &url) {
            None => {
                // Only an object that has never held an endpoint is at version 0.
                if verifier.version == 0 {
                    Box::pin(check_not_hidden(cx)).await?;
                }
                Some(Error::unknown_url().response())
            }
            Some(active) => {
                let is_from_page = || cx.request.headers.contains_key("origin");
                cx.is_open_to_browsers.set(active.source.is_open_to_browsers() && is_from_page());
                let verification = match &body {
                    Ok(body) => {
                        verify_and_reserve(cx, &caches.key_sets, active, body, arrived_at).await?
                    }
                    Err(refusal) => Err(*refusal),
                };
                match verification {
                    Ok(verified) => {
                        let (url, request_id) = (&url, request_id.as_str());
                        let version = verifier.version;
                        let handover =
                            Handover { first: object, partition, url, request_id, version };
                        match handover.store(cx, active, verified).await? {
                            Some(response) => {
                                return Ok(active
                                    .source
                                    .with_echoes(&cx.request.headers, response));
                            }
                            None => None,
                        }
                    }
                    Err(refusal) => {
                        slot.borrow_mut().count_refusal(&verifier, refusal);
                        Some(active.source.refused(refusal))
                    }
                }
            }
        };
        // Forgeries wait here for up to a second, and must not keep genuine bodies out.
        cx.set_body_aside();
        let fresh = fresh_verifier(cx, object, &slot).await?;
        if let Some(refusal) = refusal.filter(|_| fresh.version == verifier.version) {
            return Ok(refusal);
        }
        body = body.and_then(|body| body.keep().map(|()| body));
        verifier = fresh;
    }
    Err(Error::unavailable("The endpoint changed while this request was checked"))
}

/// Verifies the body, and reserves memory for the message that will carry its events.
async fn verify_and_reserve<R: EdgeRuntime>(
    cx: &RequestContext<'_, R>,
    key_sets: &KeySets,
    active: &Active,
    body: &Upload<'_, R>,
    now: i64,
) -> Result<Verification> {
    loop {
        let bytes = match verify(cx, key_sets, active, body, now).await? {
            Ok(verified) if !body.try_reserve(message_bytes(&verified)) => message_bytes(&verified),
            verification => return Ok(verification),
        };
        // The events are made again afterwards, since nothing large may wait in WASM's memory.
        if let Err(refusal) = body.reserve(bytes).await {
            return Ok(Err(refusal));
        }
    }
}

/// The message is held twice: by us, in case it must be sent again, and by the call that sends it.
fn message_bytes(verified: &Verified) -> usize {
    let Verified::Events(Arrival { events, .. }) = verified else { return 0 };
    2 * events.iter().map(|event| event.json.len() + EVENT_HEADER_BYTES).sum::<usize>()
}

async fn verify<R: EdgeRuntime>(
    cx: &RequestContext<'_, R>,
    key_sets: &KeySets,
    active: &Active,
    body: &Upload<'_, R>,
    now: i64,
) -> Result<Verification> {
    let url = format!("{}{}", cx.origin()?, cx.url.path_and_query);
    let (source, method, headers) = (&active.source, &cx.request.method, &cx.request.headers);
    let with = |keys: &[Key]| {
        source.verify(&Unverified { method, url: &url, headers, body: &body.read_all() }, keys, now)
    };
    if !source.has_published_keys() {
        return Ok(with(&active.keys_at(now)));
    }
    // Nothing is fetched for a request that is answered or refused before its proof is reached.
    match with(&[]) {
        Err(Refusal::NoSecret) => {}
        verification => return Ok(verification),
    }
    let wanted = source.key_request(
        &Unverified { method, url: &url, headers, body: &body.read_all() },
        &active.keys_at(now),
    );
    let wanted = match wanted {
        Ok(wanted) => wanted,
        Err(refusal) => return Ok(Err(refusal)),
    };
    // Boxed, so that other sources' requests do not carry the state of a fetch.
    let verification = Box::pin(key_sets.verify(cx, &wanted, &active.unknown_keys, with)).await?;
    if let Ok(Verified::Confirmation { url, .. }) = &verification {
        Box::pin(confirm(cx, url)).await?;
    }
    Ok(verification)
}
