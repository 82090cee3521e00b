//! Creating an endpoint, changing it, and turning it off and on.

use serde::Serialize;

use super::{secrets, tenancy};
use crate::base::error::{Error, Result};
use crate::endpoint::outbox::subscribers;
use crate::endpoint::store::Tx;
use crate::endpoint::store::config::{Config, Status};
use crate::endpoint::{latency, tally};
use crate::model::api::EndedWaiters;
use crate::model::ids::Kind;
use crate::model::messages::endpoint::{Definition, StoredDefinition};
use crate::model::messages::registry::Grant;

/// Creates the endpoint, or replaces its definition. One that changes nothing writes nothing.
pub fn put(
    tx: &mut Tx,
    declared_id: String,
    definition: Definition,
    secret: Option<String>,
    ticket: i64,
) -> Result<()> {
    let before = tx.config().clone();
    let mut config = match before.status {
        Status::Active | Status::Inactive if before.declared_id == declared_id => before.clone(),
        Status::Absent => new_generation(tx, declared_id, ticket),
        Status::Deleting => return Err(Error::unavailable("The endpoint is still being deleted")),
        _ => return Err(Error::invalid("id", "collides with another endpoint's: choose another")),
    };
    if before.exists() {
        check_fixed("partition", &before.definition.partition, &definition.partition)?;
        check_fixed("locationHint", &before.definition.location_hint, &definition.location_hint)?;
    }
    secrets::define(tx, &mut config, definition, secret)?;
    config.kin.last_ever = config.kin.last_ever.max(config.last_partition());
    save(tx, &before, config)
}

fn check_fixed<T: PartialEq + Serialize>(
    field: &str,
    stored: &Option<T>,
    given: &Option<T>,
) -> Result<()> {
    if stored == given {
        return Ok(());
    }
    let stored = stored.as_ref().map_or(Ok("none".into()), serde_json::to_string)?;
    let problem = format!(
        "is fixed when an endpoint is created, and this one has {stored}. To change it, create \
         another endpoint"
    );
    Err(Error::invalid(field, problem))
}

/// Saves a config that has a new definition, and acts on what differs from the one `before`.
pub(super) fn save(tx: &mut Tx, before: &Config, mut config: Config) -> Result<()> {
    tenancy::follow(tx, before, &mut config);
    let have_subscribers_changed = subscribers::compare(tx, &mut config);
    if config.definition.source != before.definition.source
        || config.secrets.len() > before.secrets.len()
    {
        tally::note_mended(tx);
    }
    if serde_json::to_vec(&config)? != serde_json::to_vec(before)? {
        tx.save_config(Config { updated_at: tx.now, ..config })?;
    }
    if have_subscribers_changed {
        subscribers::start_following(tx)?;
    }
    Ok(())
}

pub fn stored_definition(tx: &Tx) -> Result<StoredDefinition> {
    let Config { declared_id, version, definition, .. } = tx.config().clone();
    let definition = Definition { source: secrets::unsealed_source(tx)?, ..definition };
    Ok(StoredDefinition { declared_id, version, definition })
}

/// Refuses a change that was worked out from an earlier definition, which would undo a later one.
pub fn check_version(tx: &Tx, version: Option<i64>) -> Result<()> {
    if version.is_some_and(|it| it != tx.config().version) {
        return Err(Error::unavailable("The endpoint was changed at the same moment"));
    }
    Ok(())
}

/// New nonces, so that no id, URL or key of a deleted endpoint works on this one.
pub(super) fn new_generation(tx: &mut Tx, declared_id: String, ticket: i64) -> Config {
    // The registry may have forgotten the last one's quota, so no grant of its may be used.
    let epoch = ticket.max(tx.state.counters.grant.epoch);
    tx.state.counters.grant = Grant { epoch, ..Grant::default() };
    (tx.state.counters.dropped_through, tx.state.counters.evicted_through) = (None, None);
    tx.state.counters.ended = EndedWaiters::default();
    latency::forget_all(tx);
    Config {
        declared_id,
        status: Status::Active,
        // An edge may still have a version of an endpoint whose database has since been freed.
        version: tx.config().version.max(tx.now),
        retired_ticket: tx.config().retired_ticket,
        // What the last one left behind is sealed under these.
        data_keys: tx.config().data_keys.clone(),
        rotation: tx.config().rotation.clone(),
        kin: tx.config().kin,
        id_nonce: Kind::Endpoint.nonce(tx.host),
        url_nonce: Kind::Url.nonce(tx.host),
        first_waiter: tx.state.counters.last_waiter + 1,
        first_delivery: tx.state.last_delivery + 1,
        created_at: tx.now,
        ..Config::default()
    }
}

pub fn set_active(tx: &mut Tx, active: bool) -> Result<()> {
    let status = if active { Status::Active } else { Status::Inactive };
    if tx.config().status == status {
        return Ok(());
    }
    tx.save_config(Config { status, updated_at: tx.now, ..tx.config().clone() })
}
