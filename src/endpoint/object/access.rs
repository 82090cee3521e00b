//! Holding a `read` key, or a key with a scope, to what it may ask of this endpoint.
//!
//! It is decided here, in the command's own transaction, since only the object knows whose the
//! endpoint is at this moment. A command that is not listed here is refused to such a key.

use crate::base::error::{Code, Error, Result};
use crate::endpoint::admin::tenancy;
use crate::endpoint::store::view::View;
use crate::endpoint::store::{Table, Tx};
use crate::model::messages::endpoint::{Command, Message};

/// Narrows the transaction to what the message's caller may see. Out of its scope, the answer is
/// that of an endpoint which was never created.
pub fn admit(tx: &mut Tx, message: &Message) -> Result<()> {
    let Some(access) = message.access.as_deref() else { return Ok(()) };
    tenancy::recover_if_due(tx)?;
    tx.view = View::of(access.clone(), tx.config());
    let may_change = !access.is_read_only;
    let missing = match &message.command {
        // The edge's own housekeeping, whose answers no caller sees.
        Command::Release { .. }
        | Command::Retire { .. }
        | Command::Enlist { .. }
        | Command::NoteRefusal(_) => return Ok(()),
        // The view has each member that is out of scope answer as gone.
        Command::Members(_) => return Ok(()),
        Command::FutureMembers(_) if may_change => return Ok(()),

        Command::Describe
        | Command::Stats
        | Command::Summarize
        | Command::OverviewRow(_)
        | Command::Waiters { .. }
        | Command::Deliveries { .. }
        | Command::DeliveriesWhere { .. }
        | Command::Search { .. }
        | Command::ExplainStranger { .. }
        | Command::ExplainRefusals(_)
        | Command::Callbacks { .. } => Error::endpoint_not_found(),
        Command::Create { .. } | Command::CreateExtended { .. } if may_change => {
            Error::endpoint_not_found()
        }

        Command::Delivery(id) | Command::PreviewErasure(id)
            if id.seq < tx.view.first(Table::Deliveries) =>
        {
            return Err(Error::not_found("delivery"));
        }
        Command::Delivery(_) | Command::PreviewErasure(_) => Error::not_found("delivery"),

        Command::Explain(_)
        | Command::ExplainFurther { .. }
        | Command::ExplainWith { .. }
        | Command::GroupProgress(_) => Error::not_found("waiter"),
        Command::Waiter { is_peek, .. } | Command::Events { is_peek, .. }
            if *is_peek || may_change =>
        {
            Error::not_found("waiter")
        }
        Command::Attach { .. } | Command::Cancel(_) if may_change => Error::not_found("waiter"),
        Command::CreateGroup(group) if may_change => {
            group.refusal.clone().unwrap_or_else(|| Error::not_found("waiter"))
        }

        _ => return Err(Code::Unauthorized.error("This key may not do that. Use the API key.")),
    };
    if tx.config().is_in(&access.scope) { Ok(()) } else { Err(missing) }
}

/// Narrows it further to the tenant that the caller asks about, if any. Another tenant's endpoint
/// answers as one that was never created.
pub fn narrow_to_tenant(tx: &mut Tx, message: &Message) -> Result<()> {
    let Some(tenant_id) = &message.tenant_id else { return Ok(()) };
    tenancy::recover_if_due(tx)?;
    let parsed = &tx.state.parsed;
    if parsed.config.definition.tenant_id.as_ref() != Some(tenant_id) {
        return Err(Error::endpoint_not_found());
    }
    tx.view.narrow_to_tenant(&parsed.config);
    Ok(())
}
