//! A page of the endpoints themselves, in order of declared id.

use super::paging::{AFTER, cursor, encode_cursor};
use super::query::Query;
use super::selection::{Batch, Selection};
use crate::base::error::Result;
use crate::base::limits::FETCHES_IN_FLIGHT;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{Page, Pagination};
use crate::model::messages::directory::{EndpointFilter, Need};
use crate::model::messages::endpoint::{Command, RawJson};
use crate::model::messages::registry::Registration;

/// The endpoints from which a page is filled.
pub struct Candidates<'a> {
    selection: &'a Selection,
    batch: Batch,
}

impl<'a> Candidates<'a> {
    /// Up to `most` that may pass `filter`, from where the query's cursor says.
    pub async fn find(
        cx: &RequestContext<'_, impl EdgeRuntime>,
        selection: &'a Selection,
        query: &Query,
        filter: EndpointFilter,
        most: usize,
    ) -> Result<Self> {
        let from: String = cursor(query, &AFTER)?.unwrap_or_default();
        let batch = selection.batch(cx, Need::Existing(filter), &from, most).await?;
        Ok(Self { selection, batch })
    }

    /// How many of the selected endpoints exist, if the registry knows.
    pub fn existing(&self) -> Option<i64> {
        self.batch.narrowed.existing
    }

    /// The first `size` answers to `command` that are not null, and the registrations of the
    /// endpoints that were passed over on the way.
    pub async fn page(
        self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        size: usize,
        command: impl Fn() -> Command,
    ) -> Result<(Page<RawJson>, Vec<Registration>)> {
        let Batch { endpoints, mut next, narrowed } = self.batch;
        let (mut data, mut passed_over, mut asked) = (Vec::new(), Vec::new(), 0);
        while data.len() < size && asked < endpoints.len() {
            let count = (size - data.len()).max(FETCHES_IN_FLIGHT);
            let wave = endpoints.get(asked..endpoints.len().min(asked + count)).unwrap_or_default();
            let answers = self.selection.ask_each(cx, wave, &command).await?;
            for (endpoint, answer) in wave.iter().zip(answers) {
                match answer.flatten() {
                    Some(item) => data.push(item),
                    None => passed_over.extend(narrowed.endpoints.get(asked).cloned()),
                }
                asked += 1;
                if data.len() == size {
                    // The least name after this one. The next endpoint's may be another tenant's.
                    let has_more = asked < endpoints.len() || next.is_some();
                    next = has_more.then(|| format!("{} ", endpoint.name()));
                    break;
                }
            }
        }
        let pagination = Pagination { next: next.as_ref().map(encode_cursor), previous: None };
        Ok((Page { data, pagination, total: None }, passed_over))
    }
}
