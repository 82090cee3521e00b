//! Records as a key that may only look is shown them, without the URLs that could resume a run.
//!
//! Masking the answer is not enough: whether a search finds something would give a URL away, a
//! letter at a time.

use std::borrow::Cow;

use crate::base::error::Result;
use crate::endpoint::store::Tx;
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::hidden_urls::hidden;

pub fn text<'a>(tx: &Tx, text: &'a str) -> Cow<'a, str> {
    let masked = tx.view.access.is_read_only.then(|| hidden(text.as_bytes())).flatten();
    masked.map_or(text.into(), |bytes| String::from_utf8(bytes).unwrap_or_default().into())
}

pub fn delivery(tx: &Tx, mut delivery: WholeDelivery) -> Result<WholeDelivery> {
    let details = &mut delivery.row.details;
    if let Some(Cow::Owned(masked)) = details.query.as_ref().map(|query| text(tx, query.get())) {
        details.query = serde_json::from_str(&masked)?;
    }
    let texts = details.headers.values_mut().chain(&mut details.external_id);
    texts.chain([&mut delivery.event]).for_each(|it| mask(tx, it));
    Ok(delivery)
}

pub fn waiter(tx: &Tx, mut waiter: Waiter) -> Result<Waiter> {
    if let Cow::Owned(masked) = text(tx, &serde_json::to_string(&waiter.details)?) {
        waiter.details = serde_json::from_str(&masked)?;
    }
    waiter.stream.iter_mut().flat_map(|it| &mut it.end.until).for_each(|until| mask(tx, until));
    Ok(waiter)
}

fn mask(tx: &Tx, original: &mut String) {
    if let Cow::Owned(masked) = text(tx, original) {
        *original = masked;
    }
}
