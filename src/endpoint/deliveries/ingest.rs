//! Taking a request's events in order, a slice at a time. One slice is all that most requests need.
//!
//! Only [`Intake`] is carried from slice to slice, and it holds no event. If it is lost, the request
//! comes again, and what was stored is known by its dedupe key.

use super::admission::{self, Admission, Terms};
use super::budget::Cost;
use super::dedupe::DedupeKey;
use super::fan_out::{self, Searched, Start};
use super::matching::Work;
use super::record::{self, Takers};
use super::{distribute, welcome};
use crate::base::error::{Error, Result};
use crate::base::http::Headers;
use crate::base::limits::LATE_DELIVERIES;
use crate::base::runtime::Bytes;
use crate::endpoint::store::deliveries::Details;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Tx, batches};
use crate::endpoint::waiters::{lookback, quota};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::endpoint::{alerts, ids, tally};
use crate::model::api::DeliveryId;
use crate::model::messages::endpoint::{Content, IncomingEvent, Ingest, Ingested};

/// How far a request has come.
pub struct Intake<'r> {
    request: &'r Ingest,
    headers: &'r Headers,
    query: Option<&'r str>,
    body_hash: &'r str,
    events: &'r [IncomingEvent],
    /// The position of the event that is being taken.
    next: usize,
    searched: Searched,
    /// How many waiters had been renamed when `searched` was begun.
    renamed_waiters: u64,
    /// A delivery whose fan-out must finish before this request goes on, or is answered.
    behind: Option<i64>,
    admission: Admission,
    /// The row in `batches` that its elements share, once one is stored.
    batch: Option<i64>,
    first_id: Option<DeliveryId>,
    refusal: Option<Error>,
}

/// What lasts for one transaction.
struct Slice<'a, B> {
    payloads: &'a B,
    /// The waiter whose own URL the request came to.
    owner: Option<Waiter>,
    /// The details that the events have in common, and about how large they are.
    shared: (Details, usize),
    elements_stored: i64,
}

/// What became of one event.
enum Taken {
    /// It is stored in this row, now or by an earlier copy.
    As(i64, DeliveryId),
    /// Its waiter has ended, and has had all the late deliveries that are kept.
    Dropped,
    Refused(Error),
    NotYet,
}

impl<'r> Intake<'r> {
    /// `None` for a handshake.
    pub fn of(request: &'r Ingest) -> Option<Self> {
        let Content::Events { headers, query, body_hash, events, .. } = &request.content else {
            return None;
        };
        Some(Self {
            request,
            headers,
            query: query.as_deref(),
            body_hash,
            events,
            next: 0,
            searched: Searched::new(),
            renamed_waiters: 0,
            behind: None,
            admission: Admission::default(),
            batch: None,
            first_id: None,
            refusal: None,
        })
    }

    pub fn is_batch(&self) -> bool {
        self.events.len() > 1
    }

    /// Does one slice, and gives the answer if it was the last. `payloads` holds the events' bytes.
    ///
    /// The inner error refuses the request, so that the provider sends it again, but leaves the
    /// transaction to commit the events that were let in.
    pub fn slice(
        &mut self,
        tx: &mut Tx,
        payloads: &impl Bytes,
        work: &mut Work,
    ) -> Result<Result<Option<Ingested>>> {
        let Self { request, headers, query, body_hash, events, .. } = *self;
        self.notice_renames(tx.volatile.renamed_waiters, work);
        if !self.catch_up(tx, work)? {
            return Ok(Ok(None));
        }
        // Once every event is stored, a change to the endpoint no longer matters.
        if self.next < events.len().max(1) {
            if welcome::is_stale(tx, request) {
                return Ok(Ok(Some(Ingested::Stale)));
            }
            let owner = welcome::url_owner(tx, &request.url)?;
            if let Some(refusal) = welcome::reused_signature(tx, request)? {
                return Ok(Err(refusal));
            }
            let mut details = record::details(tx, headers, body_hash, owner.as_ref())?;
            details.query = query.map(serde_json::from_str).transpose()?;
            let bytes: usize = headers.iter().map(|(name, value)| name.len() + value.len()).sum();
            let shared = (details, bytes + query.map_or(0, str::len));
            let mut slice = Slice { payloads, owner, shared, elements_stored: 0 };
            self.take_events(tx, &mut slice, work)?;
            if let Some(batch) = self.batch.filter(|_| slice.elements_stored > 0) {
                batches::add_elements(tx.db, batch, slice.elements_stored)?;
            }
        }
        if self.next < events.len() || self.behind.is_some() {
            return Ok(Ok(None));
        }
        if let Some(refusal) = self.refusal.take() {
            return Ok(Err(refusal));
        }
        let delivery_id = self.first_id.take().map(|id| id.0);
        let ends_refusals =
            delivery_id.is_some() && std::mem::take(&mut tx.state.counters.is_acceptance_awaited);
        Ok(Ok(Some(Ingested::Accepted { delivery_id, ends_refusals })))
    }

    /// A renamed waiter has an old row number under its new key, which a search may have passed.
    fn notice_renames(&mut self, renamed_waiters: u64, work: &mut Work) {
        if std::mem::replace(&mut self.renamed_waiters, renamed_waiters) != renamed_waiters {
            self.searched.clear();
        }
        work.passed_over.notice_renames(renamed_waiters);
    }

    /// Says whether the request may go on.
    fn catch_up(&mut self, tx: &mut Tx, work: &mut Work) -> Result<bool> {
        if let Some(delivery) = self.behind
            && fan_out::finish(tx, delivery, work)?
        {
            self.behind = None;
        }
        Ok(self.behind.is_none())
    }

    fn take_events(
        &mut self,
        tx: &mut Tx,
        slice: &mut Slice<impl Bytes>,
        work: &mut Work,
    ) -> Result<()> {
        while self.catch_up(tx, work)?
            && !work.budget.is_spent()
            && let Some(event) = self.events.get(self.next)
        {
            let taken = self.take(tx, event, slice, work)?;
            work.budget.spend(Cost::Element);
            match taken {
                Taken::As(seq, id) => {
                    tally::note_accepted(tx);
                    self.first_id.get_or_insert(id);
                    self.behind = Some(seq);
                }
                Taken::Dropped => {}
                Taken::Refused(refusal) => self.refusal = Some(refusal),
                Taken::NotYet => continue,
            }
            self.searched.clear();
            self.next += 1;
        }
        Ok(())
    }

    fn take(
        &mut self,
        tx: &mut Tx,
        event: &IncomingEvent,
        slice: &mut Slice<impl Bytes>,
        work: &mut Work,
    ) -> Result<Taken> {
        let key = DedupeKey::of(tx, self.request, self.next, event);
        if let Some(first) = key.as_ref().map(|key| key.count_copy(tx)).transpose()?.flatten() {
            work.budget.spend(Cost::Rows(3));
            return Ok(Taken::As(first.seq, ids::delivery(tx, first.seq, &first.nonce)?));
        }
        let ended = slice.owner.as_ref().filter(|it| !it.is_waiting()).map(|it| it.seq);
        let terms = match ended {
            Some(waiter) if waiters::late_deliveries(tx.db, waiter)? >= LATE_DELIVERIES => {
                return Ok(Taken::Dropped);
            }
            Some(_) => admission::terms_of_room(tx)?,
            None => self.admission.terms(tx)?,
        };
        let unless_it_resumes = match terms {
            Terms::Always => None,
            Terms::IfItResumes(refusal) => Some(refusal),
            Terms::Never(refusal) => {
                // The rest go with it: a later element must not reach a waiter ahead of this one.
                self.next = self.events.len() - 1;
                return Ok(Taken::Refused(refusal));
            }
        };
        let mut delivery = slice.delivery(tx, event, key)?;
        let taken =
            self.offer(tx, &delivery, event, slice.owner.as_mut(), unless_it_resumes, work)?;
        work.budget.spend(Cost::Bytes(delivery.event.len() + slice.shared.1));
        let takers = match taken {
            Ok(takers) => takers,
            Err(not_stored) => return Ok(not_stored),
        };
        if let Some(waiter) = ended {
            waiters::count_late_delivery(tx.db, waiter)?;
        }
        if self.is_batch() {
            let batch = *self.batch.get_or_insert(delivery.row.seq);
            if slice.elements_stored == 0 {
                batches::ensure(tx.db, batch, &slice.shared.0)?;
            }
            delivery.row.batch = Some(batch);
            slice.elements_stored += 1;
        }
        work.budget.spend(Cost::Rows(1 + tx.state.lookback.shapes.len() as i64));
        Ok(Taken::As(delivery.row.seq, record::store(tx, delivery, takers)?))
    }

    /// Who takes a new delivery, or why it is not to be stored.
    fn offer(
        &mut self,
        tx: &mut Tx,
        delivery: &WholeDelivery,
        event: &IncomingEvent,
        owner: Option<&mut Waiter>,
        unless_it_resumes: Option<Error>,
        work: &mut Work,
    ) -> Result<std::result::Result<Takers, Taken>> {
        let view = delivery.view();
        if owner.is_none() {
            welcome::check_partition(tx, &view, &event.dedupe_key)?;
        }
        let had_live_waiters = owner.is_some() || quota::is_any_live(tx)?;
        let start = match owner {
            Some(waiter) => {
                Start::Resumed(distribute::to_owner(tx, delivery, &view, waiter, &mut work.budget)?)
            }
            None if !had_live_waiters => Start::Resumed(0),
            None => fan_out::start(tx, delivery, &view, &mut self.searched, work)?,
        };
        let resumed = match start {
            Start::Resumed(resumed) => resumed,
            Start::Searching => return Ok(Err(Taken::NotYet)),
            Start::Behind(earlier) => {
                self.behind = Some(earlier);
                return Ok(Err(Taken::NotYet));
            }
        };
        if resumed > 0 {
            self.admission.resumed(tx)?;
        } else if let Some(refusal) = unless_it_resumes {
            return Ok(Err(Taken::Refused(refusal)));
        }
        let subscribers = match delivery.row.own_url_of {
            Some(_) => Vec::new(),
            None => distribute::to_subscribers(tx, delivery, &view)?,
        };
        if had_live_waiters && resumed == 0 && delivery.row.own_url_of.is_none() {
            alerts::note_unclaimed(tx, &view);
        }
        work.budget.spend(Cost::Rows(subscribers.len() as i64));
        let lookback_keys = lookback::index::keys_of_arrival(tx, delivery, &view)?;
        work.budget.spend(Cost::FilterSteps(view.take_steps() + view.take_parsing_steps()));
        Ok(Ok(Takers { had_live_waiters, resumed, subscribers, lookback_keys }))
    }
}

impl<B: Bytes> Slice<'_, B> {
    /// Brings an event into memory, as the next delivery.
    fn delivery(
        &self,
        tx: &mut Tx,
        event: &IncomingEvent,
        key: Option<DedupeKey>,
    ) -> Result<WholeDelivery> {
        let text = String::from_utf8(self.payloads.read(event.json.clone()))
            .map_err(|_| Error::unavailable("An event was damaged on its way"))?;
        let details = Details { external_id: event.external_id.clone(), ..self.shared.0.clone() };
        let mut delivery = record::begin(tx, details, text)?;
        delivery.row.own_url_of = self.owner.as_ref().map(|waiter| waiter.seq);
        if let Some(key) = key {
            key.give_to(&mut delivery.row);
        }
        Ok(delivery)
    }
}
