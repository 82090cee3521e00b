//! Putting a callback in the outbox.

use super::first_attempts;
use crate::base::error::Result;
use crate::base::limits::{CALLBACK_LEASE_MS, KIB};
use crate::endpoint::store::Tx;
use crate::endpoint::store::callbacks::{self, Callback, CallbackSpec, Recipient, Round};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::engine::Engine;
use crate::model::ids::Kind;
use crate::model::settings::Settings;
use crate::model::status::CallbackStatus;
use crate::model::target::Target;

/// Room for all of a callback but its output: the tags, the context and the engine's wrapping.
const ENVELOPE_BYTES: usize = 32 * KIB;

/// Takes a row number for a callback, so that its waiters can name it before it is queued.
pub fn reserve(tx: &mut Tx) -> i64 {
    tx.state.last_callback += 1;
    tx.state.last_callback
}

/// Queues a callback under a reserved `seq`, due at once.
pub fn add(
    tx: &mut Tx,
    seq: i64,
    target: &Target,
    recipient: Recipient,
    delivery: Option<&WholeDelivery>,
) -> Result<()> {
    let spec = CallbackSpec {
        target: target.clone(),
        recipient,
        delivery_id: delivery.map(|it| it.id.clone()),
        omit_event: delivery.is_some_and(|it| omits_event(target, it, tx.settings)),
    };
    let destination = target.destination();
    let is_leased = first_attempts::is_worthwhile(tx, &destination, &spec, delivery);
    tx.state.note_due(&destination, tx.now);
    let callback = Callback {
        seq,
        nonce: Kind::Callback.nonce(tx.host),
        status: CallbackStatus::Pending,
        destination,
        delivery: delivery.map(|it| it.row.seq),
        created_at: tx.now,
        updated_at: tx.now,
        due_at: tx.now,
        leased_until: if is_leased { tx.now + CALLBACK_LEASE_MS } else { 0 },
        attempts: is_leased.into(),
        round: Round { started_at: tx.now, failures: 0, last_error: None },
        spec,
    };
    callbacks::insert(tx.db, &callback)?;
    if is_leased { first_attempts::keep(tx, callback, delivery) } else { Ok(()) }
}

/// Decided once, when the callback is queued, so that every attempt sends the same body.
fn omits_event(target: &Target, delivery: &WholeDelivery, settings: &Settings) -> bool {
    let engine = target.engine();
    let is_over_cap =
        || engine.payload_bytes().is_some_and(|cap| delivery.output_bytes() + ENVELOPE_BYTES > cap);
    let is_too_large = match target.orchestrator(settings).and_then(|it| it.max_event_bytes) {
        // No plan or setting raises the cap of Step Functions.
        Some(limit) => {
            delivery.event.len() > limit || (engine == Engine::StepFunctions && is_over_cap())
        }
        None => is_over_cap(),
    };
    // The Workflows binding takes a JavaScript value, in which such a number would be rounded.
    let would_round = || engine == Engine::Workflow && delivery.has_unsafe_integer();
    target.omit_event() || is_too_large || would_round()
}
