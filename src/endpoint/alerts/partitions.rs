//! One alert for an endpoint, however many of its partitions have the trouble. The others tell the
//! first, whose own check then finds it for as long as any of them has it.

use super::finding::Finding;
use crate::base::error::Result;
use crate::endpoint::sealing::not_reached;
use crate::endpoint::store::Tx;
use crate::model::api::AlertKind;
use crate::model::messages::endpoint::PartitionAlert;

/// Takes another partition's word, unless a later one has overtaken it.
pub fn hear(tx: &mut Tx, alert: PartitionAlert) -> Result<()> {
    let PartitionAlert { partition, kind, is_firing, at, text } = alert;
    // The other partition says it only once, unless it is refused.
    let alerts = tx.volatile.alerts.as_mut().ok_or_else(|| not_reached("ALERT_URL"))?;
    let elsewhere = alerts.record.elsewhere.entry(kind).or_default();
    let (last_at, was_firing) = elsewhere.said.get(&partition).copied().unwrap_or_default();
    if at > last_at {
        elsewhere.said.insert(partition, (at, is_firing));
        if is_firing {
            elsewhere.text = format!("{text} This was seen in partition {partition}.");
            elsewhere.harmed_at = elsewhere.harmed_at.max(was_firing.then_some(tx.now));
        }
    }
    // That partition has rested between its own checks, so this one need not.
    alerts.checks.remove(&kind);
    alerts.check_at(kind, tx.now);
    alerts.save(tx.db)
}

/// The first partition's own finding, or else the others' trouble.
pub fn with_others(tx: &Tx, kind: AlertKind, own: Finding) -> Finding {
    let elsewhere = tx.volatile.alerts.as_ref().and_then(|it| it.record.elsewhere.get(&kind));
    match (own, elsewhere.filter(|it| it.said.values().any(|(_, is_firing)| *is_firing))) {
        (own, None) => own,
        (Finding::Trouble { text, harmed_at }, Some(others)) => {
            Finding::Trouble { text, harmed_at: harmed_at.max(others.harmed_at) }
        }
        (_, Some(others)) => {
            Finding::Trouble { text: others.text.clone(), harmed_at: others.harmed_at }
        }
    }
}
