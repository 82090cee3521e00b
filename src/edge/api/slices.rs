//! Long work at one endpoint: a request asks for a share of its slices, and answers with a cursor.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::paging::encode_cursor;
use crate::base::error::Result;
use crate::base::limits::{BETWEEN_SLICES_MS, SLICES_PER_REQUEST};
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::Pagination;
use crate::model::messages::endpoint::Sliced;

/// Asks for one slice after another, starting at `place`, and hands what each did to `take`. Gives
/// the cursor to the rest.
pub async fn share<T: DeserializeOwned, Place: Serialize + DeserializeOwned>(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    mut place: Option<Place>,
    ask: impl AsyncFn(Option<Place>) -> Result<Vec<u8>>,
    mut take: impl FnMut(T),
) -> Result<Option<Pagination>> {
    for slice in 0..SLICES_PER_REQUEST {
        if slice > 0 {
            cx.runtime.sleep(BETWEEN_SLICES_MS).await;
        }
        let Sliced { done, rest } = serde_json::from_slice(&ask(place).await?)?;
        take(done);
        place = rest;
        if place.is_none() {
            break;
        }
    }
    Ok(place.map(|rest| Pagination::onwards(encode_cursor(&rest))))
}
