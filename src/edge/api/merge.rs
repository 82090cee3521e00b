//! One newest-first list from any number of endpoints. There is no global index: endpoints are asked
//! for their items, which are merged here. The work goes in [passes](super::pass).

use std::cell::RefCell;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::paging::{AFTER, BEFORE, cursor, encode_cursor, page_size};
use super::pass::{Order, Pass};
use super::query::{Parameter, Query};
use super::selection::Selection;
use super::summaries;
use crate::base::error::{Error, Result};
use crate::base::limits::{
    BETWEEN_SLICES_MS, MERGED_ENDPOINTS, PAGE_DEFAULT, PAGE_MAX, PARTITIONS, REMEMBERED_ENDPOINTS,
    SLICES_PER_REQUEST,
};
use crate::base::sql::FAR;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, pooled};
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{Page, Pagination};
use crate::model::ids::ObjectName;
use crate::model::messages::directory::{Need, Recent, RecordFilter, Records, Survey};
use crate::model::messages::endpoint::{Command, Listed, Position, RawJson, Start, Window};

/// Each pass takes in this many times as many endpoints as the last, so that few passes cover all.
const WIDENING: usize = 4;

/// What a list is of.
pub struct List {
    /// The kind of its items, by which the registry leaves out endpoints.
    pub records: Records,
    /// None of its items is dated outside this.
    pub period: Range<i64>,
    /// How many slices of an endpoint's search one request may wait for, while its page has room.
    pub slices: usize,
}

impl List {
    /// All such records, with one slice of work for each page.
    pub fn of(records: Records) -> Self {
        Self { records, period: 0..FAR, slices: 1 }
    }
}

/// The page that `query` asks for, of the items that `command` lists at the selected endpoints.
pub async fn page(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    selection: &Selection,
    query: &Query,
    list: List,
    command: impl Fn(Window) -> Command,
) -> Result<Page<RawJson>> {
    selection.walk(async || attempt(cx, selection, query, &list, &command).await).await
}

async fn attempt(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    selection: &Selection,
    query: &Query,
    list: &List,
    command: impl Fn(Window) -> Command,
) -> Result<Page<RawJson>> {
    let size = page_size(query, PAGE_MAX)?.unwrap_or(PAGE_DEFAULT);
    let (order, Cursor { position: first, pass }) =
        match (read(query, &AFTER)?, read(query, &BEFORE)?) {
            (after, None) => (Order::NewestFirst, after.unwrap_or_default()),
            (None, Some(before)) => (Order::OldestFirst, before),
            (Some(_), Some(_)) => {
                return Err(Error::invalid(BEFORE.label, "cannot be given with page[after]"));
            }
        };
    let pass = pass.filter(|it| it.order == order).unwrap_or_else(|| Pass::new(order, size + 1));
    let mut merge = Merge { position: first, pass, items: Vec::new(), size };
    let (mut asked, mut slices, mut has_unenlisted) = (0, list.slices, false);
    let mut has_more = true;
    for _ in 0..SLICES_PER_REQUEST {
        let endpoints = merge.next_endpoints(cx, selection, list, &mut has_unenlisted).await?;
        let entries = merge.ask(cx, selection, &endpoints, merge.window(list), &command).await?;
        asked += endpoints.len();
        match merge.take(entries, list) {
            Stop::End => has_more = false,
            Stop::Search => slices = slices.saturating_sub(1),
            Stop::Other => {}
        }
        if !has_more || slices == 0 || merge.items.len() == size || asked >= MERGED_ENDPOINTS {
            break;
        }
        cx.runtime.sleep(BETWEEN_SLICES_MS).await;
    }
    if has_unenlisted {
        summaries::enlist_more(cx, MERGED_ENDPOINTS).await;
    }
    Ok(merge.into_page(first, has_more))
}

/// Gives the first page of a list its `total`, which `count` reads from the endpoints' figures.
pub async fn add_total(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    selection: &Selection,
    query: &Query,
    page: &mut Page<RawJson>,
    count: impl Fn(&Survey) -> i64,
) {
    if !query.whole(&AFTER).is_empty() || !query.whole(&BEFORE).is_empty() {
        return;
    }
    let shown = page.data.len() as i64;
    page.total = match page.pagination.next {
        None => Some(shown),
        Some(_) => {
            let survey = summaries::survey(cx, selection, false).await.ok();
            survey.filter(|it| it.totals.uncounted == 0).map(|it| count(&it).max(shown))
        }
    };
}

/// Where a page begins. With no `position`, at the newest item.
#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    #[serde(flatten)]
    position: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pass: Option<Pass>,
}

fn read(query: &Query, parameter: &Parameter) -> Result<Option<Cursor>> {
    let is_forwards = parameter.label == AFTER.label;
    match cursor(query, parameter)? {
        Some(Cursor { position: None, pass }) if pass.is_none() || !is_forwards => Err(
            Error::invalid(parameter.label, "must be a cursor from an earlier page of this list"),
        ),
        cursor => Ok(cursor),
    }
}

/// Why a round of asking gave no more items.
enum Stop {
    /// The list has none.
    End,
    /// An endpoint's search stopped, and an item from beyond there could skip some of its own.
    Search,
    /// The page is full, or other endpoints must be asked first.
    Other,
}

/// A page in the making.
struct Merge {
    /// Every item up to here has been given.
    position: Option<Position>,
    pass: Pass,
    items: Vec<(Position, RawJson)>,
    size: usize,
}

impl Merge {
    /// Those that the pass remembers, and the next that it has yet to ask.
    async fn next_endpoints(
        &mut self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        selection: &Selection,
        list: &List,
        has_unenlisted: &mut bool,
    ) -> Result<Vec<Addressee>> {
        let holders = self.pass.holders.iter().take(REMEMBERED_ENDPOINTS);
        let mut endpoints: Vec<_> =
            holders.filter_map(|it| selection.including(ObjectName::parse(it)?)).collect();
        if let Some(from) = self.pass.unasked.take() {
            let filter = self.wanted(list, cx.runtime.now());
            // So that one endpoint's list never begins with an empty page.
            let most = if selection.has_partitions() { PARTITIONS } else { MERGED_ENDPOINTS };
            let batch = selection.batch(cx, Need::Holding(filter), &from, most).await?;
            self.pass.since = batch.narrowed.since.or(Some(filter.since));
            self.pass.unasked = batch.next;
            *has_unenlisted |= batch.narrowed.has_unenlisted;
            endpoints.extend(batch.endpoints);
        }
        Ok(endpoints)
    }

    fn wanted(&self, list: &List, now: i64) -> RecordFilter {
        let (records, Range { start: mut since, end: mut until }) =
            (list.records, list.period.clone());
        let date = self.position.map(|it| it.created_at.clamp(0, FAR));
        let mut recent = None;
        match self.pass.order {
            Order::OldestFirst => since = since.max(date.unwrap_or(0)),
            Order::NewestFirst => {
                until = until.min(date.unwrap_or(FAR));
                recent = Some(Recent { before: until.min(now), count: self.pass.width });
            }
        }
        match self.pass.since {
            Some(chosen) => {
                RecordFilter { records, since: chosen.clamp(0, FAR), until, recent: None }
            }
            None => RecordFilter { records, since, until, recent },
        }
    }

    /// One more than the page has room for is asked for, to learn whether there is another page.
    fn window(&self, list: &List) -> Window {
        let start = match (self.position, self.pass.order) {
            (None, _) => Start::Newest,
            (Some(position), Order::NewestFirst) => Start::OlderThan(position),
            (Some(position), Order::OldestFirst) => Start::NewerThan(position),
        };
        let room = if self.pass.unasked.is_some() { 0 } else { self.size - self.items.len() };
        let since = self.pass.since.filter(|it| *it > list.period.start);
        Window { start, count: room + 1, may_stop_short: true, since, filled_by: None }
    }

    /// The endpoints' entries. Each is told how far the answers so far fill the window, so that most
    /// of them build few items or none.
    async fn ask(
        &self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        selection: &Selection,
        endpoints: &[Addressee],
        window: Window,
        command: impl Fn(Window) -> Command,
    ) -> Result<Vec<Listed>> {
        let nearest = RefCell::new(Vec::<Position>::new());
        // Until all have been asked, what is wanted is each one's nearest item.
        let filled_by = || {
            nearest.borrow().get(window.count - 1).copied().filter(|_| self.pass.unasked.is_none())
        };
        let answers = endpoints.iter().map(async |to| {
            let command = command(Window { filled_by: filled_by(), ..window });
            let entries: Vec<Listed> = selection.ask(cx, to, command).await?.unwrap_or_default();
            let nearest = &mut nearest.borrow_mut();
            nearest.extend(entries.iter().filter(|it| it.item.is_some()).map(|it| it.position));
            nearest.sort_by(|one, other| self.pass.order.compare(one, other));
            nearest.truncate(window.count);
            Ok(entries)
        });
        let answers: Result<Vec<_>> = pooled(answers).await.into_iter().collect();
        Ok(answers?.into_iter().flatten().collect())
    }

    /// Moves to the page the entries that nothing can come before.
    fn take(&mut self, mut entries: Vec<Listed>, list: &List) -> Stop {
        let (order, end) = (self.pass.order, self.pass.end(list.period.start));
        entries.retain(|it| end.is_none_or(|end| order.compare(&it.position, &end).is_lt()));
        entries.sort_by(|one, other| order.compare(&one.position, &other.position));
        let mut entries = entries.into_iter().peekable();
        if self.pass.unasked.is_some() {
            self.pass.remember(entries);
            return Stop::Other;
        }
        while self.items.len() < self.size
            && let Some(Listed { position, item: Some(item) }) =
                entries.next_if(|it| it.item.is_some())
        {
            self.position = Some(position);
            self.items.push((position, item));
        }
        let Some(next) = entries.peek() else {
            let Some(end) = end else { return Stop::End };
            let widening = if self.pass.limit.is_some() { 1 } else { WIDENING };
            self.position = Some(order.just_before(end));
            self.pass = Pass::new(order, self.pass.width.saturating_mul(widening).min(1 << 30));
            return Stop::Other;
        };
        let has_stopped = next.item.is_none();
        if has_stopped {
            self.position = Some(order.just_before(next.position));
        }
        self.pass.remember(entries);
        if has_stopped { Stop::Search } else { Stop::Other }
    }

    /// `first` is where the request began.
    fn into_page(self, first: Option<Position>, has_more: bool) -> Page<RawJson> {
        let Self { position, pass, items, .. } = self;
        let order = pass.order;
        // New records appear at the newest end, where a pass that has begun would overlook them.
        let pass = Some(pass).filter(|_| order == Order::NewestFirst || items.is_empty());
        let onwards = has_more.then(|| encode_cursor(&Cursor { position, pass }));
        let back = first.map(|first| {
            encode_cursor(&items.first().map_or(order.reversed().just_before(first), |it| it.0))
        });
        let mut data: Vec<_> = items.into_iter().map(|(_, item)| item).collect();
        let pagination = match order {
            Order::NewestFirst => Pagination { next: onwards, previous: back },
            Order::OldestFirst => {
                data.reverse();
                Pagination { next: back, previous: onwards }
            }
        };
        Page { data, pagination, total: None }
    }
}
