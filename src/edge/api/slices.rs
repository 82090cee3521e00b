//! Long work at one endpoint: a request asks for a share of its slices, and answers with a cursor.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::paging::{AFTER, cursor, encode_cursor};
use super::query::Query;
use crate::base::error::{Error, Result};
use crate::base::limits::{BETWEEN_SLICES_MS, SLICES_PER_REQUEST};
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, ask};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::Pagination;
use crate::model::messages::endpoint::{Command, Sliced};

/// Where the next slice starts.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stop<Place> {
    Among { partition: u8, last: u8, place: Option<Place> },
    Alone(Place),
}

/// Does one slice after another, starting at `place`. Gives the place of the rest.
pub async fn share<Place>(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    mut place: Option<Place>,
    mut slice: impl AsyncFnMut(Option<Place>) -> Result<Option<Place>>,
) -> Result<Option<Place>> {
    for number in 0..SLICES_PER_REQUEST {
        if number > 0 {
            cx.runtime.sleep(BETWEEN_SLICES_MS).await;
        }
        place = slice(place).await?;
        if place.is_none() {
            break;
        }
    }
    Ok(place)
}

/// A share of the slices of `command`, from where the query's cursor says, at one partition after
/// another. It hands what each did to `take`, and gives the cursor to the rest.
pub async fn at_endpoint<T: DeserializeOwned, Place: Serialize + DeserializeOwned>(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    endpoint: &Addressee,
    query: &Query,
    command: impl Fn(Option<Place>) -> Command,
    mut take: impl FnMut(T),
) -> Result<Option<Pagination>> {
    let slice = async |stop| {
        let (to, last, place) = match stop {
            Some(Stop::Among { partition, last, place }) => {
                (endpoint.partition(partition), Some(last), place)
            }
            Some(Stop::Alone(place)) => (endpoint.clone(), None, Some(place)),
            None => (endpoint.clone(), None, None),
        };
        let Sliced { done, rest } = match ask(cx, &to, command(place)).await {
            Err(Error { partitions: Some(it), .. }) => {
                return Ok(Some(Stop::Among { partition: 0, last: it.last, place: None }));
            }
            answer => answer?,
        };
        take(done);
        let Some(last) = last else { return Ok(rest.map(Stop::Alone)) };
        let next = to.partition_number().checked_add(rest.is_none().into());
        Ok(next.filter(|it| *it <= last).map(|partition| Stop::Among {
            partition,
            last,
            place: rest,
        }))
    };
    let rest = share(cx, cursor(query, &AFTER)?, slice).await?;
    Ok(rest.map(|rest| Pagination::onwards(encode_cursor(&rest))))
}
