//! The route that finds records by a text, or by an id of ours.

use crate::base::error::{Error, Result};
use crate::base::limits::{MATCH_VALUE_BYTES, SLICES_PER_REQUEST};
use crate::edge::api::merge::{self, List};
use crate::edge::api::query::Parameter;
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::selection::Selection;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::ids::{IdKey, Kind, ObjectName, RowRef};
use crate::model::messages::directory::Records;
use crate::model::messages::endpoint::{Command, Sought};

pub const TEXT: Parameter = Parameter::text(
    "q",
    "Required. Any part of a value, in any case; or the id of a waiter, a delivery or a callback.",
);

pub async fn search(cx: &RequestContext<'_, impl EdgeRuntime>, Args { query, .. }: Args) -> Reply {
    let text = checked(query.one(&TEXT)?)?;
    let selection = Selection::of(cx, &query)?;
    let (selection, sought) = match named_by(cx.settings.id_key.get()?, text) {
        Some((object, sought)) => (selection.narrowed_to(object), sought),
        None => (selection, Sought::Text(text.to_owned())),
    };
    let list = List { slices: SLICES_PER_REQUEST, ..List::of(Records::Any) };
    let command = |window| Command::Search { sought: sought.clone(), window };
    Ok(serde_json::to_vec(&merge::page(cx, &selection, &query, list, command).await?)?)
}

fn checked(text: Option<&str>) -> Result<&str> {
    match text.unwrap_or_default().trim() {
        "" => Err(Error::invalid(TEXT.label, "is required: the text to search for")),
        text if text.len() > MATCH_VALUE_BYTES => {
            Err(Error::invalid(TEXT.label, format!("must have at most {MATCH_VALUE_BYTES} bytes")))
        }
        text => Ok(text),
    }
}

/// The object and the record that an id names, by itself or at the end of a URL.
fn named_by(key: &IdKey, text: &str) -> Option<(ObjectName, Sought)> {
    let kinds = [
        (Kind::Waiter, Sought::Waiter as fn(RowRef) -> Sought),
        (Kind::Delivery, Sought::Delivery),
        (Kind::Callback, Sought::Callback),
        (Kind::Approval, Sought::Url),
    ];
    let id = text.split('?').next()?.rsplit('/').next()?.to_ascii_lowercase();
    if let Some((first, partition, row)) = key.open_url(&id) {
        return Some((first.partition(partition), Sought::Url(row)));
    }
    kinds
        .into_iter()
        .find_map(|(kind, sought)| key.open(kind, &id).map(|(object, row)| (object, sought(row))))
}
