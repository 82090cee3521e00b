//! A page of the endpoints themselves, in order of declared id.

use std::collections::BTreeSet;

use super::paging::{AFTER, cursor, encode_cursor};
use super::query::Query;
use super::selection::{Batch, Selection};
use crate::base::error::Result;
use crate::base::limits::FETCHES_IN_FLIGHT;
use crate::edge::context::RequestContext;
use crate::edge::objects::Addressee;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{Page, Pagination};
use crate::model::ids::split_name;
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

    /// The first `size` answers to `command` that are not null, each as `whole` makes it of its
    /// first partition's, and the registrations that may be of deleted endpoints.
    pub async fn page(
        self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        size: usize,
        command: impl Fn() -> Command,
        whole: impl AsyncFn(&Addressee, Vec<u8>) -> Result<Option<Vec<u8>>>,
    ) -> Result<(Page<RawJson>, Vec<Registration>)> {
        let Batch { mut endpoints, mut next, narrowed } = self.batch;
        endpoints.retain(|it| !it.name().contains('#'));
        let mut may_exist: BTreeSet<_> = endpoints.iter().map(Addressee::name).collect();
        let (mut data, mut asked) = (Vec::new(), 0);
        'page: while asked < endpoints.len() {
            let count = (size - data.len()).max(FETCHES_IN_FLIGHT);
            let wave = endpoints.get(asked..endpoints.len().min(asked + count)).unwrap_or_default();
            let answers = self.selection.ask_each::<Option<RawJson>>(cx, wave, &command).await?;
            for (endpoint, answer) in wave.iter().zip(answers) {
                asked += 1;
                let Some(answer) = answer.flatten() else {
                    may_exist.remove(endpoint.name());
                    continue;
                };
                match whole(endpoint, answer.get().into()).await {
                    // Partitions have used up this request's calls, so the page ends short.
                    Err(_) if cx.calls_left() == 0 && asked > 1 => {
                        next = Some(endpoint.name().to_owned());
                        break 'page;
                    }
                    item => data.extend(item?.map(|it| serde_json::from_slice(&it)).transpose()?),
                }
                let has_more = asked < endpoints.len();
                let is_wave_over = Some(endpoint) == wave.last();
                let next_wave =
                    (size - data.len()).max(FETCHES_IN_FLIGHT).min(endpoints.len() - asked);
                if data.len() == size || is_wave_over && cx.calls_left() < next_wave {
                    // The least name after its partitions'. The next endpoint's may be another tenant's.
                    next = (has_more || next.is_some()).then(|| format!("{}$", endpoint.name()));
                    break 'page;
                }
            }
        }
        let mut passed_over = narrowed.endpoints;
        passed_over.retain(|it| !may_exist.contains(split_name(&it.declared_id).0));
        let pagination = Pagination { next: next.as_ref().map(encode_cursor), previous: None };
        Ok((Page { data, pagination, total: None }, passed_over))
    }
}
