//! Looking into many stored deliveries, with no statement for each. A shape's first use does that
//! to its whole window.

use super::budget::Budget;
use crate::base::error::Result;
use crate::endpoint::store::deliveries::Details;
use crate::endpoint::store::lookback_keys::Candidate;
use crate::endpoint::store::texts::RawRow;
use crate::endpoint::store::{Tx, batches};
use crate::event::{EventView, Path};
use crate::model::api::DeliveryId;

/// Gives views that are good for one set of paths.
pub struct Skimmer {
    /// An id is made from columns that a block does not have.
    needs_id: bool,
    /// The latest batch, and the details that its elements share if they can be read.
    batch: Option<(i64, Option<Details>)>,
}

impl Skimmer {
    pub fn new(paths: &[Path]) -> Self {
        Self { needs_id: paths.contains(&Path::DELIVERY_ID), batch: None }
    }

    /// What `look` makes of a candidate, whose `row` in a block usually has all that is needed.
    /// `None` if it is not searchable, or cannot be read.
    pub fn read<T>(
        &mut self,
        tx: &Tx,
        candidate: Candidate,
        row: &RawRow,
        budget: &mut Budget,
        look: impl FnOnce(&EventView) -> T,
    ) -> Result<Option<T>> {
        let texts = row.texts.filter(|_| candidate.is_searchable && !self.needs_id);
        if let Some([event, own]) = texts {
            let parsed;
            let details = match row.batch {
                Some(batch) => self.shared_by(tx, batch, budget)?,
                None => {
                    parsed = serde_json::from_str(own).ok();
                    parsed.as_ref()
                }
            };
            if let Some(details) = details {
                budget.pay_for_read(event.len() + own.len());
                return Ok(Some(look(&details.view(&DeliveryId(String::new()), event))));
            }
        }
        Ok(budget.read(tx, candidate)?.map(|delivery| look(&delivery.view())))
    }

    fn shared_by(&mut self, tx: &Tx, batch: i64, budget: &mut Budget) -> Result<Option<&Details>> {
        if self.batch.as_ref().is_none_or(|(latest, _)| *latest != batch) {
            let text = batches::details(tx.db, batch)?;
            budget.pay_for_read(text.len());
            self.batch = Some((batch, serde_json::from_str(&text).ok()));
        }
        Ok(self.batch.as_ref().and_then(|(_, details)| details.as_ref()))
    }
}
