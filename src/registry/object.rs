//! From the edge's message to the registry's reply, in one transaction.

use super::schema::MIGRATIONS;
use super::{keys, list, master_keys, quota};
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

    /// Answers one message from the edge.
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
    Ok(match command {
        Command::Register { declared_id, keys } => {
            keys.iter().try_for_each(|keys| master_keys::note_use(db, keys))?;
            serde_json::to_vec(&list::register(db, &declared_id)?)
        }
        Command::Forget { declared_id, ticket } => {
            serde_json::to_vec(&list::forget(db, &declared_id, ticket)?)
        }
        Command::List { from, count } => serde_json::to_vec(&list::page(db, &from, count)?),
        Command::CheckKeys(keys) => serde_json::to_vec(&master_keys::check(db, &keys)?),
        Command::UseKeys(keys) => serde_json::to_vec(&master_keys::note_use(db, &keys)?),
        Command::ListToReseal { keys, from, count } => {
            master_keys::begin_reseal(db, &keys)?;
            serde_json::to_vec(&list::page_with_forgotten(db, &from, count)?)
        }
        Command::Resealed { keys, emptied, is_last } => {
            emptied.iter().try_for_each(|entry| list::forget_for_good(db, entry))?;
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
