//! Lists, and the operations that span endpoints. There is no global index: each endpoint is asked
//! for a page, and the pages are merged here.

use data_encoding::BASE64URL_NOPAD;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::RequestContext;
use super::objects::{Addressee, pooled};
use super::query::Query;
use crate::base::error::{Code, Error, Result};
use crate::base::input::Texts;
use crate::base::limits::{ENDPOINTS_PER_REQUEST, MERGED_ENDPOINTS, PAGE_DEFAULT, PAGE_MAX};
use crate::base::sql::FAR;
use crate::base::time::{parse_date, parse_duration};
use crate::edge::EdgeRuntime;
use crate::model::messages::endpoint::{CallbackFilter, Command, Listed, RawJson, Start, Window};
use crate::model::messages::registry::Registration;
use crate::model::status::{CallbackStatus, DeliveryStatus, WaiterStatus};

/// Entries of deleted endpoints that one list tidies away.
const RETIREMENTS_PER_LIST: usize = 20;

#[derive(Serialize)]
struct Page {
    data: Vec<RawJson>,
    pagination: Pagination,
}

#[derive(Serialize)]
struct Pagination {
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    previous: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RedeliverBody {
    status: Option<Texts>,
    endpoint: Option<Texts>,
    destination: Option<Texts>,
}

fn encode_cursor(place: &impl Serialize) -> String {
    BASE64URL_NOPAD.encode(&serde_json::to_vec(place).unwrap_or_default())
}

fn cursor<T: DeserializeOwned>(query: &Query, name: &str) -> Result<Option<T>> {
    query.parsed(name, "a cursor from an earlier page of this list", |text| {
        serde_json::from_slice(&BASE64URL_NOPAD.decode(text.as_bytes()).ok()?).ok()
    })
}

fn page_size(query: &Query, most: usize) -> Result<Option<usize>> {
    query.parsed("size", &format!("from 1 to {most}"), |text| {
        text.parse().ok().filter(|size| (1..=most).contains(size))
    })
}

fn callback_filter(query: &Query, statuses: &[&str]) -> Result<CallbackFilter> {
    // A whole URL stands for its origin.
    let destination = |text: String| match url::Url::parse(&text) {
        Ok(url) if url.has_host() => url.origin().ascii_serialization(),
        _ => text,
    };
    Ok(CallbackFilter {
        statuses: query.statuses(statuses)?,
        destinations: query.list("destination").into_iter().map(destination).collect(),
    })
}

/// One more than the page is asked for, to learn whether there is another.
fn merge(mut items: Vec<Listed>, start: Start, size: usize) -> Page {
    let is_backwards = matches!(start, Start::NewerThan(_));
    items.sort_by_key(|listed| listed.position);
    if !is_backwards {
        items.reverse();
    }
    let has_more = items.len() > size;
    items.truncate(size);
    let (has_older, has_newer) = match start {
        Start::Newest => (has_more, false),
        Start::OlderThan(_) => (has_more, true),
        Start::NewerThan(_) => (true, has_more),
    };
    if is_backwards {
        items.reverse();
    }
    let pagination = Pagination {
        next: items.last().filter(|_| has_older).map(|last| encode_cursor(&last.position)),
        previous: items.first().filter(|_| has_newer).map(|first| encode_cursor(&first.position)),
    };
    Page { data: items.into_iter().map(|listed| listed.item).collect(), pagination }
}

impl<R: EdgeRuntime> RequestContext<'_, R> {
    async fn merged_page(
        &self,
        endpoints: &[Addressee],
        query: &Query,
        command: impl Fn(Window) -> Command,
    ) -> Result<Vec<u8>> {
        let size = page_size(query, PAGE_MAX)?.unwrap_or(PAGE_DEFAULT);
        let start = match (cursor(query, "after")?, cursor(query, "before")?) {
            (None, None) => Start::Newest,
            (Some(position), None) => Start::OlderThan(position),
            (None, Some(position)) => Start::NewerThan(position),
            (Some(_), Some(_)) => {
                return Err(Error::invalid("page[before]", "cannot be given with page[after]"));
            }
        };
        let pages: Vec<Vec<Listed>> =
            self.ask_each(endpoints, || command(Window { start, count: size + 1 })).await?;
        Ok(serde_json::to_vec(&merge(pages.into_iter().flatten().collect(), start, size))?)
    }

    pub(super) async fn list_waiters(&self, endpoint: &str, query: &Query) -> Result<Vec<u8>> {
        let statuses = query.statuses(WaiterStatus::NAMES)?;
        // A tag may itself hold a comma.
        let tags = [query.whole("tag"), &query.list("tag")].concat();
        let command =
            |window| Command::Waiters { statuses: statuses.clone(), tags: tags.clone(), window };
        self.merged_page(&[self.endpoint(endpoint)?], query, command).await
    }

    pub(super) async fn list_deliveries(&self, query: &Query) -> Result<Vec<u8>> {
        let statuses = query.statuses(DeliveryStatus::NAMES)?;
        let time = |name| {
            query.parsed(name, "an ISO 8601 date, or milliseconds since 1970", |text| {
                parse_date(text).or_else(|| text.parse().ok().filter(|ms| (0..FAR).contains(ms)))
            })
        };
        let since = query
            .parsed("period", "a duration such as 1h or 7d", parse_duration)?
            .map(|ms| self.runtime.now() - ms);
        let period = time("from")?.max(since).unwrap_or(0)..time("to")?.map_or(FAR, |to| to + 1);
        let command = |window| Command::Deliveries {
            statuses: statuses.clone(),
            period: period.clone(),
            window,
        };
        self.merged_page(&self.endpoints_in(query, MERGED_ENDPOINTS).await?, query, command).await
    }

    pub(super) async fn list_callbacks(&self, query: &Query) -> Result<Vec<u8>> {
        let filter = callback_filter(query, CallbackStatus::NAMES)?;
        let command = |window| Command::Callbacks { filter: filter.clone(), window };
        self.merged_page(&self.endpoints_in(query, MERGED_ENDPOINTS).await?, query, command).await
    }

    /// A page of the registry's entries, and the cursor to the next.
    async fn entry_page(&self, query: &Query) -> Result<(Vec<Registration>, Option<String>)> {
        let size = page_size(query, ENDPOINTS_PER_REQUEST)?.unwrap_or(ENDPOINTS_PER_REQUEST);
        let from: Option<String> = cursor(query, "after")?;
        let mut entries = self.entries(&from.unwrap_or_default(), size + 1).await?;
        let next = entries.get(size).map(|entry| encode_cursor(&entry.declared_id));
        entries.truncate(size);
        Ok((entries, next))
    }

    pub(super) async fn list_endpoints(&self, query: &Query) -> Result<Vec<u8>> {
        let (entries, next) = self.entry_page(query).await?;
        let described = entries
            .iter()
            .map(async |entry| self.ask(&Addressee::listed(entry), Command::Describe).await);
        let (mut data, mut absent) = (Vec::new(), Vec::new());
        for (entry, answer) in entries.iter().zip(pooled(described).await) {
            match answer {
                Ok(endpoint) => data.push(endpoint),
                Err(Error { code: Code::WebhookEndpointNotFound, .. }) => {
                    absent.push(entry.clone())
                }
                Err(error) => return Err(error),
            }
        }
        pooled(absent.into_iter().take(RETIREMENTS_PER_LIST).map(|entry| self.retire(entry))).await;
        Ok(serde_json::to_vec(&Page { data, pagination: Pagination { next, previous: None } })?)
    }

    pub(super) async fn redeliver(&self, mut query: Query) -> Result<Vec<u8>> {
        let RedeliverBody { status, endpoint, destination } = self.body().await?;
        for (name, values) in
            [("status", status), ("endpoint", endpoint), ("destination", destination)]
        {
            values.into_iter().for_each(|values| query.extend(name, values.into_vec()));
        }
        query.refuse_blanks()?;
        let filter = callback_filter(
            &query,
            &[CallbackStatus::Pending.as_str(), CallbackStatus::Failed.as_str()],
        )?;
        let (endpoints, next) = if query.whole("endpoint").is_empty() {
            let (entries, next) = self.entry_page(&query).await?;
            (entries.iter().map(Addressee::listed).collect(), next)
        } else {
            (self.endpoints_in(&query, ENDPOINTS_PER_REQUEST).await?, None)
        };
        let counts: Vec<i64> =
            self.ask_each(&endpoints, || Command::Redeliver(filter.clone())).await?;
        Ok(with_next(json!({ "redelivered": counts.iter().sum::<i64>() }), next))
    }

    pub(super) async fn reseal(&self, query: &Query) -> Result<Vec<u8>> {
        self.settings.master_key.get()?;
        let (entries, next) = self.entry_page(query).await?;
        let endpoints: Vec<_> = entries.iter().map(Addressee::listed).collect();
        let resealed: Vec<bool> = self.ask_each(&endpoints, || Command::Reseal).await?;
        let resealed = resealed.into_iter().filter(|had_secrets| *had_secrets).count();
        Ok(with_next(json!({ "resealed": resealed, "done": next.is_none() }), next))
    }
}

fn with_next(mut answer: serde_json::Value, next: Option<String>) -> Vec<u8> {
    if let (Some(fields), Some(next)) = (answer.as_object_mut(), next) {
        fields.insert("next".into(), next.into());
    }
    answer.to_string().into()
}
