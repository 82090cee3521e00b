//! From a message to the registry's reply, in one transaction.

use super::schema::MIGRATIONS;
use super::{directory, keys, list, master_keys, place, quota, select, survey};
use crate::base::codec;
use crate::base::error::Result;
use crate::base::runtime::Bytes;
use crate::base::sql::{Db, Sql};
use crate::model::messages::registry::Command;

/// The registry's object. It keeps nothing in memory.
pub struct Registry(Db);

impl Registry {
    /// A registry over this database, which its first message migrates.
    pub fn new(sql: Box<dyn Sql>) -> Self {
        Self(Db::new(sql))
    }

    /// Answers one message from the edge or an endpoint.
    pub fn handle(&self, message: &impl Bytes) -> Vec<u8> {
        let Self(db) = self;
        let work = || {
            db.migrate(MIGRATIONS)?;
            run(db, codec::header(message)?)
        };
        codec::encode_reply(db.transaction(work, |_| true))
    }
}

fn run(db: &Db, command: Command) -> Result<Vec<u8>> {
    if !matches!(command, Command::CheckPlace { .. }) {
        // A registry in a jurisdiction notes none, so this stops only an edge that has left it.
        place::check(db, None, false)?;
    }
    Ok(match command {
        Command::CheckPlace { jurisdiction, will_store } => {
            serde_json::to_vec(&place::check(db, jurisdiction.as_deref(), will_store)?)
        }
        Command::Register { declared_id, keys } => {
            keys.iter().try_for_each(|keys| master_keys::note_use(db, keys))?;
            serde_json::to_vec(&list::register(db, &declared_id)?)
        }
        Command::Forget { declared_id, ticket } => {
            serde_json::to_vec(&list::forget(db, &declared_id, ticket)?)
        }
        Command::List { from, count, narrowing: None } => {
            serde_json::to_vec(&list::page(db, &from, count)?)
        }
        Command::List { from, count, narrowing: Some(narrowing) } => {
            serde_json::to_vec(&select::narrowed(db, &narrowing, &from, count)?)
        }
        Command::ListPartitions(declared_id) => {
            serde_json::to_vec(&list::partitions(db, &declared_id)?)
        }
        Command::ToEnlist { changed, count } => {
            serde_json::to_vec(&directory::to_enlist(db, changed.as_deref(), count)?)
        }
        Command::Announce { declared_id, activity } => {
            serde_json::to_vec(&directory::note_activity(db, &declared_id, activity)?)
        }
        Command::Report { summaries, gone } => {
            summaries.iter().try_for_each(|summary| directory::note_summary(db, summary))?;
            serde_json::to_vec(&gone.iter().try_for_each(|entry| directory::remove(db, entry))?)
        }
        Command::Plan { tenant_id, now } => {
            serde_json::to_vec(&survey::plan(db, tenant_id.as_deref(), now)?)
        }
        Command::Survey { tenant_id, with_figures } => {
            let survey = if with_figures { survey::with_figures } else { survey::totals };
            serde_json::to_vec(&survey(db, tenant_id.as_deref())?)
        }
        Command::CheckKeys(keys) => serde_json::to_vec(&master_keys::check(db, &keys)?),
        Command::UseKeys(keys) => serde_json::to_vec(&master_keys::note_use(db, &keys)?),
        Command::ListToReseal { keys, from, count } => {
            master_keys::begin_reseal(db, &keys)?;
            serde_json::to_vec(&select::all(db, None, &from, count)?)
        }
        Command::Resealed { keys, emptied, is_last } => {
            emptied.iter().try_for_each(|entry| directory::remove(db, entry))?;
            if is_last {
                master_keys::end_reseal(db, &keys)?;
            }
            serde_json::to_vec(&())
        }
        Command::AddKey(key) => serde_json::to_vec(&keys::add(db, &key)?),
        Command::FindKey(hash) => serde_json::to_vec(&keys::find(db, &hash)?),
        Command::ListKeys { before, count } => serde_json::to_vec(&keys::page(db, before, count)?),
        Command::DeleteKey { id, now } => serde_json::to_vec(&keys::delete(db, &id, now)?),
        Command::RequestQuota { declared_id, live, limit, released } => {
            released.iter().try_for_each(|holding| quota::record_release(db, holding))?;
            serde_json::to_vec(&quota::grant(db, &declared_id, live, limit)?)
        }
    }?)
}
