//! The routes that open a WebSocket. OpenAPI cannot describe them, so they are not in the table.
//!
//! A standard client can set no header but its subprotocols, so the key may come as one of those.
//! Nor can it read why a handshake was refused, so a refusal is said on the socket.

use data_encoding::BASE64URL_NOPAD;
use percent_encoding::percent_decode_str;

use super::auth;
use super::lookup::{ENDPOINT, declared_id};
use super::query::{Parameter, Query};
use crate::base::error::{Code, Result};
use crate::base::http::Response;
use crate::base::input::{bad_name, is_name};
use crate::base::socket::{PROTOCOL, Socket};
use crate::edge::callers::Caller;
use crate::edge::context::RequestContext;
use crate::edge::objects::check_jurisdiction;
use crate::edge::runtime::EdgeRuntime;
use crate::model::access::Scope;
use crate::model::api::Role;
use crate::model::key_cache::hash;
use crate::model::messages::connection::{Pass, TAILS, Tail};
use crate::model::relay;

/// What comes before a key that is offered as a subprotocol, in base64url.
const KEY_PROTOCOL: &str = "hookwait.key.";
const LISTENER: Parameter = Parameter::text("listener", "What the listener calls itself.");

/// Whether the request asks for a WebSocket that speaks our protocol.
pub fn is_handshake(cx: &RequestContext<'_, impl EdgeRuntime>) -> bool {
    let upgrade = cx.request.headers.get("upgrade");
    upgrade.is_some_and(|it| it.eq_ignore_ascii_case("websocket"))
        && cx.request.method == "GET"
        && protocols(cx).any(|offered| offered == PROTOCOL)
}

/// Fails if `path` takes only a handshake.
pub fn refuse_plain_request(path: &str) -> Result<()> {
    if relay_in(path).is_none() && !is_tail(path) {
        return Ok(());
    }
    let problem = format!("This route takes a WebSocket that offers the subprotocol {PROTOCOL}.");
    Err(Code::InvalidRequest.error(problem))
}

/// Completes the handshake, whether or not the client may stay.
pub async fn serve(cx: &RequestContext<'_, impl EdgeRuntime>, path: &str) -> Result<Response> {
    if let Err(error) = connect(cx, path).await {
        cx.runtime.accept_socket()?.refuse(&error);
    }
    Ok(Response::empty(101).header("sec-websocket-protocol", PROTOCOL))
}

async fn connect(cx: &RequestContext<'_, impl EdgeRuntime>, path: &str) -> Result<()> {
    let key = offered_key(cx).or_else(|| auth::bearer(cx).map(str::to_owned));
    let caller = cx.act_for(auth::identify(cx, key.as_deref()).await?);
    let mut pass = Pass {
        key_hash: hash(&key.unwrap_or_default()),
        is_issued: caller.issued_key().is_some(),
        listener: None,
        tail: None,
        connected_at: 0,
    };
    let holder = if let Some(relay) = relay_in(path) {
        let relay = percent_decode_str(relay).decode_utf8_lossy();
        check_listener(caller, &relay)?;
        pass.listener = listener(cx)?;
        relay::destination(&relay)
    } else if is_tail(path) {
        pass.tail = Some(tail(cx, caller).await?);
        TAILS.to_owned()
    } else {
        return Err(Code::NotFound.error("No such WebSocket route."));
    };
    check_jurisdiction(cx, false).await?;
    cx.runtime.hand_over_socket(&holder, &serde_json::to_string(&pass)?).await
}

fn listener(cx: &RequestContext<'_, impl EdgeRuntime>) -> Result<Option<String>> {
    match Query::parse(cx.url.query, &[LISTENER])?.one(&LISTENER)? {
        Some(id) if !is_name(id) => Err(bad_name(LISTENER.label)),
        id => Ok(id.map(str::to_owned)),
    }
}

async fn tail(cx: &RequestContext<'_, impl EdgeRuntime>, caller: &Caller) -> Result<Tail> {
    if !matches!(caller.role(), Role::Operator | Role::Read) {
        return Err(Code::Unauthorized.error("Only the API key or a read key may tail."));
    }
    let query = Query::parse(cx.url.query, &[ENDPOINT])?;
    let Some(id) = query.one(&ENDPOINT)? else { return Ok(Tail { endpoint: None }) };
    Ok(Tail { endpoint: Some(declared_id(cx, id).await?) })
}

fn check_listener(caller: &Caller, relay: &str) -> Result<()> {
    let is_its_key = caller.issued_key().is_some_and(|key| {
        key.role == Role::Listen && key.relay.as_deref() == Some(relay) && key.scope == Scope::All
    });
    if !is_name(relay) {
        Err(bad_name("relay"))
    } else if is_its_key || caller.role() == Role::Operator {
        Ok(())
    } else {
        let problem = format!("Only the API key, or a listen key for {relay:?}, may listen to it.");
        Err(Code::Unauthorized.error(problem))
    }
}

fn is_tail(path: &str) -> bool {
    path.trim_end_matches('/') == "/tail"
}

fn relay_in(path: &str) -> Option<&str> {
    path.trim_end_matches('/').strip_prefix("/relays/")?.strip_suffix("/listen")
}

fn protocols<'a>(cx: &RequestContext<'a, impl EdgeRuntime>) -> impl Iterator<Item = &'a str> {
    let offered = cx.request.headers.get("sec-websocket-protocol");
    offered.into_iter().flat_map(|list| list.split(',')).map(str::trim)
}

/// One that does not decode is as wrong as any other.
fn offered_key(cx: &RequestContext<'_, impl EdgeRuntime>) -> Option<String> {
    let encoded = protocols(cx).find_map(|offered| offered.strip_prefix(KEY_PROTOCOL))?;
    let key = BASE64URL_NOPAD.decode(encoded.trim_end_matches('=').as_bytes()).unwrap_or_default();
    Some(String::from_utf8_lossy(&key).trim().to_owned())
}
