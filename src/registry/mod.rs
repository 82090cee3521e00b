//! The registry: the list of endpoints, and the ledger of the environment's waiter limit.
//!
//! It calls nobody, and is never on a delivery's path. An endpoint may hold as many live waiters
//! as its latest [`Grant`] says. Grants are absolute totals, so a lost or repeated one leaks
//! nothing, and an endpoint commits a lower total before it reports it. The ledger therefore never
//! shows less than an endpoint may use, and the sum never passes the limit.

use crate::base::codec;
use crate::base::error::{Error, Result};
use crate::base::limits::{ENDPOINTS_PER_REQUEST, QUOTA_BLOCK};
use crate::base::runtime::Bytes;
use crate::base::sql::{Db, FromRow, Row, Sql, params};
use crate::model::messages::registry::{Command, Grant, Holding, QuotaAnswer, Registration};

const MIGRATIONS: &[&[&str]] = &[&[
    "CREATE TABLE endpoints (
        declared_id TEXT PRIMARY KEY,
        ticket      INTEGER NOT NULL,
        epoch       INTEGER NOT NULL DEFAULT 0,
        total       INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID",
    "CREATE TABLE counter (last INTEGER NOT NULL)",
    "INSERT INTO counter VALUES (0)",
]];

impl FromRow for Holding {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { declared_id: row.take()?, epoch: row.take()?, total: row.take()? })
    }
}

pub struct Registry(Db);

impl Registry {
    pub fn new(sql: Box<dyn Sql>) -> Self {
        Self(Db::new(sql))
    }

    pub fn handle(&self, request: &impl Bytes) -> Vec<u8> {
        let work = || {
            self.0.migrate(MIGRATIONS)?;
            self.run(codec::header(request)?)
        };
        codec::encode_reply(self.0.transaction(work, |_| true))
    }

    fn run(&self, command: Command) -> Result<Vec<u8>> {
        Ok(match command {
            Command::Register { declared_id } => serde_json::to_vec(&self.register(&declared_id)?),
            Command::Forget { declared_id, ticket } => serde_json::to_vec(&self.0.write(
                "DELETE FROM endpoints WHERE declared_id = ? AND ticket = ?",
                params![declared_id, ticket],
            )?),
            Command::List { from, count } => serde_json::to_vec(&self.list(&from, count)?),
            Command::RequestQuota { declared_id, live, limit, released } => {
                released.iter().try_for_each(|holding| self.record_release(holding))?;
                serde_json::to_vec(&self.grant(&declared_id, live, limit)?)
            }
        }?)
    }

    /// Tickets and epochs share one sequence, which outlives the entries.
    fn next_number(&self) -> Result<i64> {
        self.0.write("UPDATE counter SET last = last + 1", &[])?;
        Ok(self.0.value("SELECT last FROM counter", &[])?.unwrap_or(0))
    }

    fn register(&self, declared_id: &str) -> Result<i64> {
        let ticket = self.next_number()?;
        self.0.write(
            "INSERT INTO endpoints (declared_id, ticket) VALUES (?1, ?2)
             ON CONFLICT DO UPDATE SET ticket = ?2",
            params![declared_id, ticket],
        )?;
        Ok(ticket)
    }

    fn list(&self, from: &str, count: usize) -> Result<Vec<Registration>> {
        let rows = self.0.all(
            "SELECT declared_id, ticket FROM endpoints WHERE declared_id >= ?
             ORDER BY declared_id LIMIT ?",
            params![from, count],
        )?;
        Ok(rows
            .into_iter()
            .map(|(declared_id, ticket)| Registration { declared_id, ticket })
            .collect())
    }

    /// A report from before the latest grant says nothing of what the endpoint may use now.
    fn record_release(&self, holding: &Holding) -> Result<()> {
        self.0.write(
            "UPDATE endpoints SET total = ?3 WHERE declared_id = ?1 AND epoch <= ?2 AND total > ?3",
            params![holding.declared_id, holding.epoch, holding.total],
        )
    }

    fn grant(&self, declared_id: &str, live: i64, limit: i64) -> Result<QuotaAnswer> {
        let held: i64 = self
            .0
            .value("SELECT total FROM endpoints WHERE declared_id = ?", params![declared_id])?
            .ok_or_else(Error::endpoint_not_found)?;
        let granted: i64 = self.0.value("SELECT sum(total) FROM endpoints", &[])?.unwrap_or(0);
        let available = limit - (granted - held);
        if available <= live {
            return self.holders_besides(declared_id);
        }
        // Blocks shrink as the limit nears, so that less has to be taken back.
        let block = ((available - live + 3) / 4).min(QUOTA_BLOCK);
        let total = (live + block).max(held).min(available);
        let epoch = self.next_number()?;
        self.0.write(
            "UPDATE endpoints SET epoch = ?, total = max(total, ?) WHERE declared_id = ?",
            params![epoch, total, declared_id],
        )?;
        Ok(QuotaAnswer::Granted(Grant { epoch, total, limit }))
    }

    fn holders_besides(&self, declared_id: &str) -> Result<QuotaAnswer> {
        let mut holders = self.0.all(
            "SELECT declared_id, epoch, total FROM endpoints WHERE total > 0 AND declared_id != ?
             ORDER BY total DESC LIMIT ?",
            params![declared_id, ENDPOINTS_PER_REQUEST + 1],
        )?;
        let complete = holders.len() <= ENDPOINTS_PER_REQUEST;
        holders.truncate(ENDPOINTS_PER_REQUEST);
        Ok(QuotaAnswer::Exhausted { holders, complete })
    }
}
