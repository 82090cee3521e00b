//! `callbacks_failing`: callbacks keep failing, have no listener, or were given up and wait for an operator.

use super::finding::{Finding, counted, quoted};
use crate::base::error::Result;
use crate::base::limits::FAILING_MS;
use crate::endpoint::outbox::unheard;
use crate::endpoint::store::Tx;
use crate::endpoint::store::callback_counts::{self, Failures};
use crate::endpoint::store::health::Unheard;
use crate::model::api::AlertKind;

pub fn check(tx: &mut Tx, is_firing: bool) -> Result<Finding> {
    let failures = check_failures(tx, is_firing)?;
    let Some(Unheard { relay, since }) = unheard::longest(tx)? else { return Ok(failures) };
    let alert_at = since + FAILING_MS;
    let cure = format!(
        "Nobody is listening to the relay {}: start `hookwait listen`, and its callbacks go at once. \
         They wait for three days.",
        quoted(&relay)
    );
    Ok(match failures {
        Finding::Trouble { text, harmed_at } => {
            Finding::Trouble { text: format!("{text} {cure}"), harmed_at }
        }
        _ if tx.now < alert_at => {
            tx.volatile.check_alert_at(AlertKind::CallbacksFailing, alert_at);
            Finding::Unsure
        }
        _ => Finding::Trouble {
            text: format!(
                "has callbacks waiting, so runs or subscribers are not being told. {cure}"
            ),
            harmed_at: Some(since),
        },
    })
}

fn check_failures(tx: &mut Tx, is_firing: bool) -> Result<Finding> {
    let (pending, given_up) = callback_counts::failures(tx.db, tx.now - FAILING_MS)?;
    let Some((at, destination, error)) = pending.latest.as_ref().max(given_up.latest.as_ref())
    else {
        return Ok(if pending.is_partial { Finding::Unsure } else { Finding::Fine });
    };
    if pending.lasting + given_up.count == 0 {
        if !is_firing {
            tx.volatile.check_alert_at(AlertKind::CallbacksFailing, at + FAILING_MS);
        }
        return Ok(Finding::Unsure);
    }
    let part = |failures: &Failures, what: &str| {
        let about = if failures.is_partial { "at least " } else { "" };
        (failures.count > 0)
            .then(|| format!("{about}{} {what}", counted(failures.count, "callback")))
    };
    let parts = [part(&pending, "failing"), part(&given_up, "given up")];
    let cure = match given_up.count {
        0 => {
            "Mend the receiver. They are retried for three days, or you can redeliver them at once."
        }
        _ => {
            "Mend the receiver and redeliver them, or cancel those that are no longer wanted. One \
             that was given up is not sent again by itself."
        }
    };
    let text = format!(
        "has {}, so runs or subscribers are not being told. The latest went to {} and failed with \
         {}. {cure}",
        parts.into_iter().flatten().collect::<Vec<_>>().join(" and "),
        quoted(destination),
        quoted(error)
    );
    Ok(Finding::Trouble { text, harmed_at: Some(*at) })
}
