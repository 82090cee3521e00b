//! `refusals`: the endpoint has refused requests, and accepted no delivery since.

use super::finding::{Finding, quoted};
use crate::base::error::Result;
use crate::base::limits::REFUSING_MS;
use crate::base::time::format_date_in_words;
use crate::endpoint::store::Tx;
use crate::endpoint::tally::{self, Refused};
use crate::model::api::AlertKind;

/// A new secret may be wrong too, so only an accepted delivery ends the trouble.
pub fn check(tx: &mut Tx, _is_firing: bool) -> Result<Finding> {
    let Some(refusing) = tally::refusing(tx.state, tx.volatile) else { return Ok(Finding::Fine) };
    if refusing.is_mended {
        return Ok(Finding::Unsure);
    }
    if tx.now < refusing.since + REFUSING_MS {
        tx.volatile.check_alert_at(AlertKind::Refusals, refusing.since + REFUSING_MS);
        return Ok(Finding::Unsure);
    }
    let all = tally::all_refusals(tx)?;
    let latest = all.iter().find(|refused| refused.is_among_those_since(refusing.since));
    let why = |it: &Refused| format!("The reason is {}. {} ", quoted(&it.reason), it.advice());
    let text = format!(
        "is refusing requests, and has accepted no webhook since {}, so its runs are not being \
         resumed. {}Once that is mended, have the provider send the refused events again.",
        format_date_in_words(refusing.since),
        latest.map(why).unwrap_or_default()
    );
    Ok(Finding::Trouble { text, harmed_at: latest.map(|it| it.last_at) })
}
