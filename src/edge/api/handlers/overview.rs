//! The overview: a page of endpoints with their counts and health, and the totals of them all.

use crate::base::limits::{MERGED_ENDPOINTS, PAGE_DEFAULT, PAGE_MAX};
use crate::edge::api::by_name::Candidates;
use crate::edge::api::paging::{AFTER, page_size};
use crate::edge::api::query::Parameter;
use crate::edge::api::route::{Args, Reply};
use crate::edge::api::selection::Selection;
use crate::edge::api::summaries::survey;
use crate::edge::api::whole;
use crate::edge::context::RequestContext;
use crate::edge::objects::Addressee;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{Overview, Page};
use crate::model::messages::directory::EndpointFilter;
use crate::model::messages::endpoint::Command;

pub const NAME: Parameter =
    Parameter::text("filter[name]", "Part of a declared id or of a source's name, in any case.");
pub const HEALTH: Parameter =
    Parameter::text("filter[health]", "`trouble`, for only the endpoints that have a problem.");

pub async fn get(cx: &RequestContext<'_, impl EdgeRuntime>, Args { query, .. }: Args) -> Reply {
    let selection = Selection::of(cx, &query)?;
    let size = page_size(&query, PAGE_MAX)?.unwrap_or(PAGE_DEFAULT);
    let health = query.parsed(&HEALTH, "trouble", |it| (it == "trouble").then_some(()))?;
    let name = query.one(&NAME)?.unwrap_or_default().trim().to_ascii_lowercase();
    let filter = EndpointFilter { name, is_in_trouble: health.is_some() };
    // First, since it brings up to date the summaries by which the page's endpoints are chosen.
    let totals = match query.whole(&AFTER) {
        [] => Some(survey(cx, &selection, false).await?.totals),
        _ => None,
    };
    let candidates = Candidates::find(cx, &selection, &query, filter.clone(), MERGED_ENDPOINTS);
    let row = || Command::OverviewRow(filter.clone());
    let whole = async |first: &Addressee, row| whole::row(cx, first, row, &filter).await;
    let (Page { data, pagination, .. }, _) = candidates.await?.page(cx, size, row, whole).await?;
    Ok(serde_json::to_vec(&Overview { data, pagination, totals })?)
}
