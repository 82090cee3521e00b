//! The routes that a run uses.

use serde::Deserialize;

use super::RequestContext;
use super::new_waiter::CreateBody;
use super::query::Query;
use crate::base::error::{Error, Result};
use crate::base::limits::LONG_POLL_MS;
use crate::base::time::parse_duration;
use crate::edge::EdgeRuntime;
use crate::model::ids::Kind;
use crate::model::messages::endpoint::{Command, Created};
use crate::model::target::TargetRequest;

/// Near the limit leases are small, and concurrent creates can use one up before we return.
const CREATE_ROUNDS: i64 = 50;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WaitBody {
    resume: TargetRequest,
}

fn hold_ms(query: &Query) -> Result<i64> {
    let within_limit = |text: &str| parse_duration(text).filter(|ms| *ms <= LONG_POLL_MS);
    Ok(query.parsed("wait", "a duration of at most 60s", within_limit)?.unwrap_or(0))
}

impl<R: EdgeRuntime> RequestContext<'_, R> {
    pub(super) async fn create_waiter(&self, endpoint: &str) -> Result<Vec<u8>> {
        let endpoint = self.endpoint(endpoint)?;
        let waiter = Box::new(self.body::<CreateBody>().await?.checked(self.settings)?);
        let mut grant = None;
        for round in 0..CREATE_ROUNDS {
            match self.ask(&endpoint, Command::Create { waiter: waiter.clone(), grant }).await? {
                Created::Waiter(waiter) => return Ok(waiter.get().into()),
                Created::NeedsQuota { declared_id, live } => {
                    grant = Some(self.lease(&declared_id, live, round).await?)
                }
            }
        }
        Err(Error::unavailable("Too many creates are competing for the environment's last slots"))
    }

    pub(super) async fn get_waiter(&self, id: &str, query: &Query) -> Result<Vec<u8>> {
        let hold_ms = hold_ms(query)?;
        self.about(Kind::Waiter, id, |waiter| Command::Waiter { waiter, hold_ms }).await
    }

    pub(super) async fn attach_target(&self, id: &str, query: &Query) -> Result<Vec<u8>> {
        let is_held = hold_ms(query)? > 0;
        let target =
            Box::new(self.body::<WaitBody>().await?.resume.vetted("resume", self.settings)?);
        let waiter = self
            .about(Kind::Waiter, id, |waiter| Command::Attach { waiter, target: target.clone() })
            .await?;
        if !is_held {
            return Ok(waiter);
        }
        drop(waiter);
        self.get_waiter(id, query).await
    }
}
