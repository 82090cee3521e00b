//! Getting an endpoint a larger share of the environment's waiter limit. When the registry has
//! none left, the edge takes back what other endpoints hold unused before anyone is refused.

use crate::base::error::{Error, Limit, Result};
use crate::base::limits::FETCHES_IN_FLIGHT;
use crate::base::runtime::random;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask, ask_registry, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::messages::endpoint::Command;
use crate::model::messages::registry::{self, Grant, Holding, QuotaAnswer};

/// Others can be granted what we freed before we ask for it.
const RECLAIM_ROUNDS: i64 = 20;

/// A grant that has room for one more than `live`.
///
/// `earlier_rounds` counts the grants that this create has already had and found used or void.
pub async fn request_grant(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    declared_id: &str,
    live: i64,
    earlier_rounds: i64,
) -> Result<Grant> {
    let limit = *cx.settings.waiters_per_environment.get()?;
    let mut reports: Vec<Holding> = Vec::new();
    for round in 0..RECLAIM_ROUNDS {
        let request = registry::Command::RequestQuota {
            declared_id: declared_id.into(),
            live,
            limit,
            released: reports.clone(),
        };
        let (mut holders, complete) = match ask_registry(cx, &request).await? {
            QuotaAnswer::Granted(grant) => return Ok(grant),
            QuotaAnswer::Exhausted { holders, complete } => (holders, complete),
        };
        holders.retain(|holder| !reports.iter().any(|report| report.confirms(holder)));
        if holders.is_empty() && complete {
            return Err(refusal(cx, declared_id, limit).await);
        }
        stagger(cx, earlier_rounds + round).await;
        reports.extend(reclaim(cx, &holders).await?);
    }
    Err(Error::unavailable("Could not tell whether the environment has a free slot"))
}

/// Alerts are the endpoint's to send, so it is told.
async fn refusal(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    declared_id: &str,
    limit: i64,
) -> Error {
    let refusal = Limit::Environment.error(format!(
        "This environment already has {limit} live waiters. Cancel some, or raise \
         WEBHOOK_WAITER_MAX_PER_ENVIRONMENT."
    ));
    if cx.settings.alerts_go_to().is_some() {
        let note = Command::NoteRefusal(refusal.clone());
        let _noted = ask::<()>(cx, &Addressee::declared(declared_id), note).await;
    }
    refusal
}

/// Two creates that want the last slot would otherwise void each other's grant in step.
async fn stagger(cx: &RequestContext<'_, impl EdgeRuntime>, round: i64) {
    if round > 0 {
        let [jitter] = random(cx.runtime);
        cx.runtime.sleep(round * i64::from(jitter) / 16).await;
    }
}

/// Asks until one gives something back. A holder that cannot be reached may have free slots,
/// so unless another had some, that is an error and not a refusal.
async fn reclaim(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    holders: &[Holding],
) -> Result<Vec<Holding>> {
    let mut reports = Vec::new();
    let mut failure = None;
    for group in holders.chunks(FETCHES_IN_FLIGHT) {
        let asked = group.iter().map(async |holder| {
            let release = Command::Release { epoch: holder.epoch };
            (holder, ask::<Holding>(cx, &Addressee::declared(&holder.declared_id), release).await)
        });
        let mut has_freed = false;
        for (holder, answer) in pooled(asked).await {
            match answer {
                Ok(report) => {
                    has_freed |= report.total < holder.total;
                    // An object whose database has been freed no longer knows its name.
                    reports.push(Holding { declared_id: holder.declared_id.clone(), ..report });
                }
                Err(error) => failure = Some(error),
            }
        }
        if has_freed {
            return Ok(reports);
        }
    }
    failure.map_or(Ok(reports), Err)
}

impl Holding {
    /// Whether this report shows that all of the ledger's figure is in use.
    fn confirms(&self, ledger: &Self) -> bool {
        self.declared_id == ledger.declared_id
            && self.epoch >= ledger.epoch
            && self.total >= ledger.total
    }
}
