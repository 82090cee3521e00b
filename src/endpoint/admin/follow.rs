//! Copying the config from an endpoint's first partition to the others.
//!
//! Secrets stay in the first, where the edge gets its verifier. Each other partition seals the
//! targets' URLs under a data key of its own, so a reseal treats it as it does any endpoint.

use super::{configure, delete, secrets};
use crate::base::error::{Error, Result};
use crate::endpoint::sealing;
use crate::endpoint::store::config::{Config, Kin, Secret, Status};
use crate::endpoint::store::{Table, Tx, paging};
use crate::endpoint::tally;
use crate::model::messages::endpoint::{Definition, Follow, Followed, Replica};
use crate::model::target::Target;

/// What the first partition has to tell this other one.
pub fn message(tx: &Tx, partition: u8) -> Follow {
    let config = tx.config();
    let replica = config.exists().then(|| {
        let mut definition = config.definition.clone();
        secrets::withhold_option(&mut definition.source);
        for target in definition.targets_mut() {
            *target = sealing::open(tx, target).unwrap_or_else(|_| target.clone());
        }
        let opens = |secret: &Secret| sealing::open_secret(tx, &secret.sealed).is_ok();
        Replica {
            definition,
            is_active: config.status == Status::Active,
            secret_opens: config.secrets.first().map(opens),
            id_nonce: config.id_nonce.clone(),
            url_nonce: config.url_nonce.clone(),
            created_at: config.created_at,
        }
    });
    Follow {
        declared_id: config.declared_id.clone(),
        partition,
        version: config.version,
        endpoint: replica,
        refusing_since: tally::refusing(tx.state, tx.volatile).map(|it| it.since),
    }
}

/// Whether the message would have this object hold a partition that it does not hold now.
pub fn opens_partition(config: &Config, follow: &Follow) -> bool {
    follow.version > config.kin.followed_version
        && follow.endpoint.as_ref().is_some_and(|it| is_in_use(it, follow.partition))
}

/// One that is not belongs to a deleted namesake that had more partitions.
fn is_in_use(replica: &Replica, partition: u8) -> bool {
    replica.definition.partition.as_ref().is_some_and(|it| partition <= it.last())
}

pub fn follow(tx: &mut Tx, follow: Follow, ticket: i64) -> Result<Followed> {
    let Follow { declared_id, partition, version, endpoint, refusing_since } = follow;
    let followed_version = tx.config().kin.followed_version;
    let kin = Kin { partition, last_ever: 0, followed_version: version };
    let mut is_done = true;
    match endpoint {
        _ if version < followed_version => {}
        // Stored even by an object that holds nothing, or a late message could still open it.
        None => {
            tx.save_config(Config { declared_id, kin, updated_at: tx.now, ..tx.config().clone() })?;
            is_done = delete::delete(tx)?.is_none_or(|it| !it.is_unfinished);
        }
        Some(_) if version == followed_version => {}
        Some(replica) => adopt(tx, declared_id, kin, replica, ticket)?,
    }
    let mut accepted_at = None;
    if let Some(since) = refusing_since.filter(|_| tx.config().exists()) {
        let latest = paging::last(tx.db, Table::Deliveries)?.created_at;
        accepted_at = Some(latest).filter(|at| *at > since);
        tx.state.counters.is_acceptance_awaited = accepted_at.is_none();
    }
    Ok(Followed { is_done, accepted_at })
}

fn adopt(tx: &mut Tx, declared_id: String, kin: Kin, replica: Replica, ticket: i64) -> Result<()> {
    let (before, is_in_use) = (tx.config().clone(), is_in_use(&replica, kin.partition));
    if tx.state.is_blank && !is_in_use {
        return Ok(());
    }
    let Replica { definition, is_active, secret_opens, id_nonce, url_nonce, created_at } = replica;
    let config = match before.status {
        _ if before.id_nonce == id_nonce => before.clone(),
        Status::Absent => configure::new_generation(tx, declared_id, ticket),
        _ => return Err(Error::unavailable("A partition is still being deleted")),
    };
    let mut config = Config { kin, id_nonce, url_nonce, created_at, ..config };
    if is_in_use {
        config.status = if is_active { Status::Active } else { Status::Inactive };
        // It may have a tail that has never asked it.
        tx.volatile.tails.must_ask |=
            !before.exists() || before.definition.tenant_id != definition.tenant_id;
        stand_in_for_secret(tx, &mut config, secret_opens)?;
        let mut definition = keeping_lost_targets(definition, &config.definition);
        check_new_targets(tx, &mut definition, &mut config.definition)?;
        secrets::seal_definition(tx, &mut config, definition)?;
    } else {
        // What it has left is hidden from the new endpoint's keys, as it is in the first partition.
        config.status = Status::Absent;
        config.definition = Definition { tenant_id: definition.tenant_id, ..Definition::default() };
    }
    configure::save(tx, &before, config)
}

/// One that it has already is not judged, or an orchestrator that has been removed from the settings
/// would keep every later change from it, a revoked secret among them.
fn check_new_targets(tx: &Tx, new: &mut Definition, own: &mut Definition) -> Result<()> {
    let held = Vec::from_iter(own.targets_mut().map(|it| it.destination()));
    let mut added = new.targets_mut().filter(|it| !held.contains(&it.destination()));
    added.try_for_each(|target| sealing::check_known(tx.settings, target))
}

/// An empty secret shows that the endpoint has one, and by not opening, that a master key is wrong.
fn stand_in_for_secret(tx: &Tx, config: &mut Config, secret_opens: Option<bool>) -> Result<()> {
    let opens =
        config.secrets.first().is_some_and(|it| sealing::open_secret(tx, &it.sealed).is_ok());
    if secret_opens == Some(true) && !opens {
        config.secrets =
            vec![Secret { sealed: sealing::seal_secret(tx, config, "")?, until: None }];
    }
    Ok(())
}

/// A URL that the first partition could not open is sealed under a key that this one lacks.
fn keeping_lost_targets(mut new: Definition, own: &Definition) -> Definition {
    let keep = |target: &mut Target, own: Option<&Target>| {
        if let (Target::SealedUrl { .. }, Some(own)) = (&*target, own) {
            target.clone_from(own);
        }
    };
    new.resume.iter_mut().for_each(|target| keep(target, own.resume.as_ref()));
    for subscriber in &mut new.subscribers {
        let namesake = own.subscribers.iter().find(|it| it.id == subscriber.id);
        keep(&mut subscriber.target, namesake.map(|it| &it.target));
    }
    new
}
