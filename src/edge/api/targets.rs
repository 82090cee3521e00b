//! Which targets a caller may name. A call to an orchestrator goes out with the operator's token or
//! through a private binding, and can be addressed to any run there.

use crate::base::error::{Error, Result};
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::access::Scope;
use crate::model::api::Role;
use crate::model::target::Target;

/// Refuses a `resume` that would let the caller act on runs that are not its own.
pub fn check(cx: &RequestContext<'_, impl EdgeRuntime>, target: &Target) -> Result<()> {
    if let Target::Relay { name, .. } = target {
        return check_relay(cx, name);
    }
    let Some(entry) = target.orchestrator(cx.settings) else { return Ok(()) };
    let name = target.destination();
    if let Some((field, signal)) = target.custom_signal()
        && !entry.lists_signal(signal)
        && cx.role() != Some(Role::Operator)
    {
        let holder = if cx.issued_key().is_some() { "a run key" } else { "the waiter key" };
        let problem = format!(
            "{holder} may not send {signal:?}. Add it to ORCHESTRATORS.{name}.signals, or use the \
             API key"
        );
        return Err(Error::invalid(&format!("resume.{field}"), problem));
    }
    // A run that is only woken reads its own waiter, and takes nothing from the call.
    if let Some(key) = cx.issued_key().filter(|key| key.scope != Scope::All)
        && !target.only_wakes()
        && !entry.lists_key(&key.name)
    {
        let problem = format!(
            "a key with a scope may use it only as an engine's adapter does, to wake a run. To \
             allow more, add {:?} to ORCHESTRATORS.{name}.keys",
            key.name
        );
        return Err(Error::invalid("resume.orchestrator", problem));
    }
    Ok(())
}

/// Whoever names a relay chooses the path at which its listener posts, inside a private network.
fn check_relay(cx: &RequestContext<'_, impl EdgeRuntime>, relay: &str) -> Result<()> {
    if cx.role() == Some(Role::Operator) {
        return Ok(());
    }
    let problem = match cx.settings.orchestrators.engine_behind(relay)? {
        _ if *cx.scope() != Scope::All => {
            "a key with a scope may not name a relay. Use an orchestrator that has this `relay`, \
             and the key's name in its `keys`"
                .into()
        }
        // Or it could call any of the engine's API, whatever the entry's `signals` say.
        Some(name) => format!(
            "leads to the engine of ORCHESTRATORS.{name}. Name that orchestrator, or use the API key"
        ),
        None => return Ok(()),
    };
    Err(Error::invalid("resume.relay", problem))
}
