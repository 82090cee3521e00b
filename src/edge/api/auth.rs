//! Bearer keys, and the role that each gives its holder.

use crate::base::digest::{constant_time_eq, sha256};
use crate::base::error::{Code, Error, Result};
use crate::base::http::Headers;
use crate::edge::context::RequestContext;
use crate::model::rotating::Rotating;
use crate::model::settings::Settings;
use crate::model::target::Target;

/// What a key may do. Each role may do all that the one before it may.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// `HOOKWAIT_WAITER_KEY`: what a run needs, and no more.
    Run,
    /// `HOOKWAIT_API_KEY`: every route.
    Operator,
}

/// The role of the key that a request bears.
pub fn role(settings: &Settings, headers: &Headers) -> Result<Role> {
    let api_key = settings.api_key.get()?;
    let credentials = headers.get("authorization").and_then(|value| value.split_once(' '));
    let Some((_, key)) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
    else {
        return Err(Code::Unauthorized.error("Send the API key as `Authorization: Bearer <key>`."));
    };
    // Hashed first, so that the time taken does not tell a key's length.
    let given = sha256(&[key.trim().as_bytes()]);
    let opens = |keys: &Rotating<String>| {
        keys.both().any(|key| constant_time_eq(&sha256(&[key.as_bytes()]), &given))
    };
    if opens(api_key) {
        Ok(Role::Operator)
    } else if settings.waiter_key.get()?.as_ref().is_some_and(opens) {
        Ok(Role::Run)
    } else {
        Err(Code::Unauthorized.error("This is not the API key."))
    }
}

/// A signal goes out with the operator's token, and any workflow may act on it. So the waiter key
/// may ask only for hookwait's own, and for those that the orchestrator's entry lists.
pub fn check_signal<R>(cx: &RequestContext<'_, R>, target: &Target) -> Result<()> {
    let Some((field, signal)) = target.custom_signal() else { return Ok(()) };
    let is_listed = target.orchestrator(cx.settings).is_some_and(|entry| entry.lists(signal));
    if is_listed || role(cx.settings, &cx.request.headers)? == Role::Operator {
        return Ok(());
    }
    let name = target.destination();
    Err(Error::invalid(
        &format!("resume.{field}"),
        format!(
            "the waiter key may not send {signal:?}. Add it to ORCHESTRATORS.{name}.signals, or \
             use the API key"
        ),
    ))
}
