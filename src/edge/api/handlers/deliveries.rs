//! The routes that list, read, replay and erase deliveries.

use crate::base::error::Code;
use crate::base::limits::{BETWEEN_SLICES_MS, SLICES_PER_REQUEST};
use crate::base::sql::FAR;
use crate::base::time::{parse_date, parse_duration};
use crate::edge::api::lookup::relay_about;
use crate::edge::api::merge::{self, List};
use crate::edge::api::query::Parameter;
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::selection::Selection;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::checks;
use crate::model::ids::Kind;
use crate::model::messages::directory::Records;
use crate::model::messages::endpoint::Command;
use crate::model::status::DeliveryStatus;

pub const PERIOD: Parameter = Parameter::duration("filter[period]", "Only this recent.");
pub const FROM: Parameter =
    Parameter::text("filter[from]", "The earliest: an ISO date, or milliseconds since 1970.");
pub const TO: Parameter =
    Parameter::text("filter[to]", "The latest: an ISO date, or milliseconds since 1970.");
pub const WHERE: Parameter =
    Parameter::text("filter[where]", "Only those that pass this filter, written as a waiter's is.");
pub const CANCEL_CALLBACKS: Parameter = Parameter::text(
    "cancelCallbacks",
    "`true` cancels the pending callbacks that carry it, whose runs and subscribers are never told.",
);
pub const TARGET_ID: Parameter =
    Parameter::text("targetId", "Send to this subscriber alone, whatever its filter says.");

pub async fn list(cx: &RequestContext<'_, impl EdgeRuntime>, Args { query, .. }: Args) -> Reply {
    let statuses = query.statuses(DeliveryStatus::NAMES)?;
    let time = |parameter| {
        query.parsed(parameter, "an ISO 8601 date, or milliseconds since 1970", |text| {
            parse_date(text).or_else(|| text.parse().ok().filter(|ms| (0..FAR).contains(ms)))
        })
    };
    let since = query
        .parsed(&PERIOD, "a duration such as 1h or 7d", parse_duration)?
        .map(|ms| cx.runtime.now() - ms);
    let period = time(&FROM)?.max(since).unwrap_or(0)..time(&TO)?.map_or(FAR, |to| to + 1);
    let filter = query.one(&WHERE)?;
    filter.iter().try_for_each(|filter| checks::filter(WHERE.label, filter).map(drop))?;
    let command = |window| {
        let (statuses, period) = (statuses.clone(), period.clone());
        match filter.map(str::to_owned) {
            Some(filter) => Command::DeliveriesWhere { filter, statuses, period, window },
            None => Command::Deliveries { statuses, period, window },
        }
    };
    let slices = if filter.is_some() { SLICES_PER_REQUEST } else { 1 };
    let list = List { records: Records::Deliveries, period: period.clone(), slices };
    let page = merge::page(cx, &Selection::of(cx, &query)?, &query, list, command).await?;
    Ok(serde_json::to_vec(&page)?)
}

pub async fn get(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    relay_about(cx, Kind::Delivery, &args.id, Command::Delivery).await
}

pub async fn preview_erasure(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    relay_about(cx, Kind::Delivery, &args.id, Command::PreviewErasure).await
}

pub async fn erase(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let erase = if args.query.flag(&CANCEL_CALLBACKS)? {
        Command::CancelAndEraseDelivery
    } else {
        Command::EraseDelivery
    };
    let mut further_slices = 1..SLICES_PER_REQUEST;
    loop {
        match relay_about(cx, Kind::Delivery, &args.id, erase).await {
            Err(error)
                if error.code == Code::ErasureUnfinished && further_slices.next().is_some() =>
            {
                cx.runtime.sleep(BETWEEN_SLICES_MS).await
            }
            answer => return answer,
        }
    }
}

pub async fn replay(cx: &RequestContext<'_, impl EdgeRuntime>, args: Args) -> Reply {
    let only = args.query.one(&TARGET_ID)?;
    let replay = |delivery| Command::Replay { delivery, subscriber: only.map(str::to_owned) };
    relay_about(cx, Kind::Delivery, &args.id, replay).await
}
