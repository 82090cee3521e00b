//! The scan itself: of deliveries, and of waiters.

use super::budget::Budget;
use super::masking;
use crate::base::error::Result;
use crate::endpoint::store::paging::{Place, Span};
use crate::endpoint::store::texts::{self, BLOCK_ROWS, Block, RawRow};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Table, Tx, batches, unless_unreadable};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::search::Sieve;
use crate::event::{EventView, Json};

/// What a scan made of its share of a span.
pub struct Scanned<T> {
    /// In the span's order, and no more than its `count`.
    pub found: Vec<(Place, T)>,
    /// The first row that was not looked at. `None`: the span has no more.
    pub rest: Option<Place>,
    /// How many rows were looked at.
    pub records: usize,
    /// How many of them the sieve could not rule out, and this release cannot read.
    pub unreadable: usize,
}

/// Offers `test` each delivery of the span whose event, headers, query and provider's id pass the
/// sieve, until the span has its `count` or the budget is spent. One row at least is looked at.
pub fn deliveries<T>(
    tx: &Tx,
    span: &Span,
    sieve: &Sieve,
    budget: &mut Budget,
    mut test: impl FnMut(&WholeDelivery, &EventView) -> Result<Option<T>>,
) -> Result<Scanned<T>> {
    let mut shared = (None, String::new());
    let block = |span: &Span| texts::deliveries(tx.db, span);
    rows(in_view(tx, Table::Deliveries, span), sieve, budget, block, |row, budget| {
        if let Some([event, details]) = row.texts {
            if let Some(batch) = row.batch.filter(|batch| shared.0 != Some(*batch)) {
                shared = (row.batch, batches::details(tx.db, batch)?);
                budget.pay_for_record();
            }
            // The rest of the details describe the endpoint, and would let every row through.
            let [mut headers, mut query, id] = searched_details(details);
            if row.batch.is_some() {
                [headers, query, _] = searched_details(&shared.1);
            }
            if !passes(tx, sieve, [event, headers, query, id]) {
                return Ok(None);
            }
        }
        budget.pay_for_record();
        let Some(delivery) = WholeDelivery::find(tx, row.place.seq)? else { return Ok(None) };
        let delivery = masking::delivery(tx, delivery)?;
        budget.pay_for_row(delivery.output_bytes());
        if row.texts.is_none() {
            let details = &delivery.row.details;
            let details = (&details.headers, &details.query, &details.external_id);
            let details = serde_json::to_string(&details)?;
            if !sieve.passes(&[&delivery.event, &details]) {
                return Ok(None);
            }
        }
        budget.pay_for_status(delivery.row.matched);
        let view = delivery.view();
        let found = test(&delivery, &view);
        budget.pay_for_steps(view.take_steps() + view.take_parsing_steps());
        found
    })
}

/// The JSON of the headers, the query and the provider's id, among a delivery's stored details.
fn searched_details(details: &str) -> [&str; 3] {
    let mut searched = [""; 3];
    for (name, value) in Json::trusted(details).members().into_iter().flatten() {
        match &*name {
            "headers" => searched[0] = value.text(),
            "query" => searched[1] = value.text(),
            "externalId" => searched[2] = value.text(),
            _ => {}
        }
    }
    searched
}

/// As [`deliveries`], for waiters, where the sieve sees all that each was created with but its
/// targets.
pub fn waiters<T>(
    tx: &Tx,
    span: &Span,
    sieve: &Sieve,
    budget: &mut Budget,
    mut test: impl FnMut(&Waiter) -> Result<Option<T>>,
) -> Result<Scanned<T>> {
    let block = |span: &Span| texts::waiters(tx.db, span);
    rows(in_view(tx, Table::Waiters, span), sieve, budget, block, |row, budget| {
        if row.texts.is_some_and(|texts| !passes(tx, sieve, texts)) {
            return Ok(None);
        }
        budget.pay_for_record();
        let waiter = waiters::find(tx.db, row.place.seq)?.filter(|it| tx.view.sees(it));
        let Some(waiter) = waiter.map(|it| masking::waiter(tx, it)).transpose()? else {
            return Ok(None);
        };
        budget.pay_for_steps(serde_json::to_vec(&waiter.details)?.len());
        test(&waiter)
    })
}

fn in_view(tx: &Tx, table: Table, span: &Span) -> Span {
    Span { seqs: span.seqs.start.max(tx.view.first(table))..span.seqs.end, ..*span }
}

fn passes<const N: usize>(tx: &Tx, sieve: &Sieve, texts: [&str; N]) -> bool {
    sieve.passes(&texts.map(|it| masking::text(tx, it)).each_ref().map(|it| &**it))
}

fn rows<T>(
    span: Span,
    sieve: &Sieve,
    budget: &mut Budget,
    block: impl Fn(&Span) -> Result<Block>,
    mut look: impl FnMut(&RawRow, &mut Budget) -> Result<Option<T>>,
) -> Result<Scanned<T>> {
    let mut scanned = Scanned { found: Vec::new(), rest: None, records: 0, unreadable: 0 };
    let mut left = Span { seqs: span.seqs.clone(), ..span };
    loop {
        let block = block(&left)?;
        for row in block.rows() {
            if scanned.found.len() >= span.count || (budget.is_spent() && scanned.records > 0) {
                return Ok(Scanned { rest: Some(row.place), ..scanned });
            }
            match unless_unreadable(look(&row, budget))? {
                Some(found) => scanned.found.extend(found.map(|found| (row.place, found))),
                None => scanned.unreadable += 1,
            }
            scanned.records += 1;
            budget.pay_for_row(row.texts.iter().flatten().map(|text| text.len()).sum());
            budget.pay_for_steps(sieve.take_steps());
            let step = if span.is_newest_first { -1 } else { 1 };
            left.seqs = span.left_from(Place { seq: row.place.seq + step, ..row.place });
        }
        if block.rows().len() < BLOCK_ROWS {
            return Ok(scanned);
        }
    }
}
