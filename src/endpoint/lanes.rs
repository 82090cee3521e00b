//! The flights that an endpoint has with senders, and so where there is room for another.
//!
//! Each destination has its own lanes, so one that hangs fills only those. This is bookkeeping to
//! avoid refusals: the senders enforce the limits, and leases in storage keep the promises.

use std::collections::BTreeMap;

use super::state::earliest;
use crate::base::limits::{ALL_DESTINATIONS_BYTES, DESTINATION_BYTES, FETCHES_IN_FLIGHT};

/// How long to leave a sender alone after it refused, being busy for other endpoints. Each offer
/// writes its leases twice, so the rest doubles while the refusals go on.
const FIRST_REST_MS: i64 = 200;
const LONGEST_REST_MS: i64 = 3_200;
/// More lanes than this would gain nothing: one object cannot feed them.
const LANES: usize = 256;

pub type FlightId = u64;

pub struct Flight {
    pub destination: String,
    pub lane: usize,
    pub slots: usize,
    /// What it may hold in a sender's memory at once.
    pub bytes: usize,
    pub leased_until: i64,
    /// Each job's callback, until its outcome has come.
    pub callbacks: Vec<Option<i64>>,
    /// Until then it is one of the endpoint's own six fetches.
    pub has_answered: bool,
}

impl Flight {
    fn busy_slots(&self) -> usize {
        self.slots.min(self.callbacks.iter().flatten().count())
    }
}

/// Room for a flight.
pub struct Vacancy {
    pub destination: String,
    pub lane: usize,
    pub lane_slots: usize,
    pub free_slots: usize,
    /// Over all of the destination's lanes.
    pub all_free_slots: usize,
    pub free_bytes: usize,
    /// Flights to all destinations together hold as much memory as they may.
    pub is_crowded: bool,
    /// The lane's sender refused the last flight, and may well refuse this one.
    pub was_busy: bool,
}

/// Kept for a while after its end, so that the next one can be longer.
struct Rest {
    until: i64,
    ms: i64,
}

#[derive(Default)]
pub struct Lanes {
    flights: BTreeMap<FlightId, Flight>,
    last_id: FlightId,
    resting: BTreeMap<(String, usize), Rest>,
}

impl Lanes {
    pub fn add(&mut self, flight: Flight) -> FlightId {
        self.last_id += 1;
        self.flights.insert(self.last_id, flight);
        self.last_id
    }

    pub fn get(&mut self, id: FlightId) -> Option<&mut Flight> {
        self.flights.get_mut(&id)
    }

    pub fn remove(&mut self, id: FlightId) -> Option<Flight> {
        self.flights.remove(&id)
    }

    pub fn rest(&mut self, flight: &Flight, now: i64) {
        let lane = (flight.destination.clone(), flight.lane);
        let ms =
            self.resting.get(&lane).map_or(FIRST_REST_MS, |last| LONGEST_REST_MS.min(2 * last.ms));
        self.resting.insert(lane, Rest { until: now + ms, ms });
    }

    pub fn note_accepted(&mut self, id: FlightId) {
        if let Some(flight) = self.flights.get_mut(&id) {
            flight.has_answered = true;
            self.resting.remove(&(flight.destination.clone(), flight.lane));
        }
    }

    /// Room for the destination that has been due for longest, of those that have any.
    pub fn next_vacancy(
        &mut self,
        due: &BTreeMap<String, i64>,
        concurrency: usize,
        now: i64,
    ) -> Option<Vacancy> {
        // A flight past its lease is lost: its callbacks are due again, and its outcomes ignored.
        self.flights.retain(|_, flight| flight.leased_until > now);
        self.resting.retain(|_, rest| rest.until + LONGEST_REST_MS > now);
        let mut ready: Vec<_> = due.iter().filter(|(_, at)| **at <= now).collect();
        ready.sort_by_key(|(_, at)| **at);
        ready.into_iter().find_map(|(destination, _)| self.vacancy(destination, concurrency, now))
    }

    /// When sending could next go on, if no outcome comes first.
    pub fn next_wake(
        &self,
        due: &BTreeMap<String, i64>,
        concurrency: usize,
        now: i64,
    ) -> Option<i64> {
        let sendable = due.iter().filter(|(destination, at)| {
            **at > now || self.vacancy(destination, concurrency, now).is_some()
        });
        earliest([
            sendable.map(|(_, at)| *at).min(),
            self.flights.values().map(|flight| flight.leased_until).min(),
            self.resting.values().map(|rest| rest.until).filter(|until| *until > now).min(),
        ])
    }

    /// The lowest lane with room, so that light traffic keeps one sender warm.
    fn vacancy(&self, destination: &str, concurrency: usize, now: i64) -> Option<Vacancy> {
        if self.flights.values().filter(|flight| !flight.has_answered).count() >= FETCHES_IN_FLIGHT
        {
            return None;
        }
        let lane_slots =
            |lane: usize| (concurrency - lane * FETCHES_IN_FLIGHT).min(FETCHES_IN_FLIGHT);
        let mut free: Vec<_> =
            (0..concurrency.div_ceil(FETCHES_IN_FLIGHT).min(LANES)).map(lane_slots).collect();
        let mut take = |lane: usize, slots: usize| {
            if let Some(free) = free.get_mut(lane) {
                *free = free.saturating_sub(slots);
            }
        };
        let mut free_bytes = DESTINATION_BYTES;
        for flight in self.flights.values().filter(|flight| flight.destination == destination) {
            take(flight.lane, flight.busy_slots());
            free_bytes = free_bytes.saturating_sub(flight.bytes);
        }
        let rests = self.resting.iter().filter(|((resting, _), _)| resting == destination);
        for ((_, lane), _) in rests.clone().filter(|(_, rest)| rest.until > now) {
            take(*lane, FETCHES_IN_FLIGHT);
        }
        let (lane, free_slots) = free.iter().copied().enumerate().find(|(_, slots)| *slots > 0)?;
        (free_bytes > 0).then(|| Vacancy {
            destination: destination.to_owned(),
            lane,
            lane_slots: lane_slots(lane),
            free_slots,
            all_free_slots: free.iter().sum(),
            free_bytes,
            is_crowded: self.flights.values().map(|it| it.bytes).sum::<usize>()
                >= ALL_DESTINATIONS_BYTES,
            was_busy: rests.clone().any(|((_, rested), _)| *rested == lane),
        })
    }
}
