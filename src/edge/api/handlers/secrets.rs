//! The routes that set endpoints' secrets.

use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::input;
use crate::base::limits::{SECOND_MS, SECRET_CHARS, SECRET_OVERLAP_MS};
use crate::edge::api::body::read_body;
use crate::edge::api::lookup::endpoint;
use crate::edge::api::route::{Args, Reply};
use crate::edge::context::RequestContext;
use crate::edge::objects::{ask, ask_registry, relay};
use crate::edge::runtime::EdgeRuntime;
use crate::model::messages::endpoint::{Command, RawJson};
use crate::model::messages::registry;

const OVERLAP_SECONDS: i64 = SECRET_OVERLAP_MS / SECOND_MS;

/// A secret that you or the provider chose.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetSecretRequest {
    /// What signatures are verified with from now on.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(min = 1, max = SECRET_CHARS)))]
    secret: String,
    /// How long the secret being replaced still verifies. Without it, every earlier secret stops
    /// at once.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(range(max = OVERLAP_SECONDS)))]
    previous_secret_ttl_seconds: Option<i64>,
}

/// How a generated secret takes over.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RotateSecretRequest {
    /// How long the secret being replaced still verifies. Without it, every earlier secret stops
    /// at once.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(range(max = OVERLAP_SECONDS)))]
    previous_secret_ttl_seconds: Option<i64>,
}

pub async fn set(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let body: SetSecretRequest = read_body(cx).await?;
    let secret = Some(trimmed_secret(&body.secret)?);
    let overlap_ms = overlap_ms(body.previous_secret_ttl_seconds)?;
    change(cx, &args.id, Command::SetSecret { secret, overlap_ms }).await
}

pub async fn rotate(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let body: RotateSecretRequest = read_body(cx).await?;
    let overlap_ms = overlap_ms(body.previous_secret_ttl_seconds)?;
    change(cx, &args.id, Command::SetSecret { secret: None, overlap_ms }).await
}

pub async fn confirm(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let set: Option<RawJson> = ask(cx, &endpoint(cx, &args.id)?, Command::ConfirmSecret).await?;
    let problem =
        "different ones were offered, so none was trusted. Have the provider send it again";
    set.map(|set| set.get().into()).ok_or_else(|| Error::invalid("secret", problem))
}

/// Sends a command that sets a secret, and tells the registry which master key now seals one.
async fn change(cx: &RequestContext<'_, impl EdgeRuntime>, id: &str, command: Command) -> Reply {
    let answer = relay(cx, &endpoint(cx, id)?, command).await?;
    if let Some(keys) = cx.fingerprints() {
        // Only `/health` gains by it, and a generated secret must reach the caller regardless.
        let _noted = ask_registry::<()>(cx, &registry::Command::UseKeys(keys.clone())).await;
    }
    Ok(answer)
}

/// A secret without the white space that pasting it tends to add.
pub fn trimmed_secret(secret: &str) -> Result<String> {
    input::check_length("secret", secret.trim(), SECRET_CHARS)?;
    Ok(secret.trim().to_owned())
}

fn overlap_ms(seconds: Option<i64>) -> Result<i64> {
    match seconds.unwrap_or(0) {
        seconds @ 0..=OVERLAP_SECONDS => Ok(seconds * SECOND_MS),
        _ => Err(Error::invalid(
            "previousSecretTtlSeconds",
            format!("must be from 0 to {OVERLAP_SECONDS}"),
        )),
    }
}
