//! Holding retries while a destination, or one route of it, is down, and probing for its return.
//!
//! Once many callbacks have failed with no answer between them, each that fails again is held: it
//! is written once, and waits. A few at a time are sent as probes. An answer ends the destination's
//! hold and that route's, but no other route's, so a dead URL is not tried again each time that its
//! neighbour answers.

use crate::base::digest::sha256;
use crate::base::error::Result;
use crate::base::limits::SECOND_MS;
use crate::base::time::earliest;
use crate::endpoint::store::Tx;
use crate::endpoint::store::callbacks::{self, Callback};
use crate::endpoint::store::deferred::{self, DEFERRED, IN_LINE};
use crate::endpoint::store::health::{self, Health, Streak, Unheard};
use crate::model::target::Target;

/// Fewer callbacks than this cost less on their hourly schedules than probes would.
const MANY_CALLBACKS: usize = 32;
/// Routes with a streak of their own. The others share the destination's.
const ROUTES: usize = 32;
/// Routes that are remembered for having answered.
const ANSWERING_ROUTES: usize = 8;
/// A callback that may have nothing to do with a streak keeps its schedule for this many failures.
const TRUSTED_FAILURES: usize = 5;
const SHORTEST_PROBE_GAP_MS: i64 = 2 * SECOND_MS;
const LONGEST_PROBE_GAP_MS: i64 = 90 * SECOND_MS;
/// A round of probes tries one hold, and one more for each so many callbacks that have failed.
const CALLBACKS_PER_PROBE: usize = 2_000;
/// Rows that leave their holds in one transaction.
const RELEASE_ROWS: usize = 100;

/// The route that a target names: a positive hash, since a URL's path can be a credential.
pub fn route(target: &Target) -> Result<i64> {
    let digest = sha256(&[&serde_json::to_vec(target)?]);
    Ok(1 + digest.iter().take(6).fold(0, |route, byte| (route << 8) | i64::from(*byte)))
}

/// When a pending callback next goes.
pub struct NextAttempt {
    pub at: i64,
    /// It waits for its destination to answer, so `at` is only the soonest that it may go.
    pub is_held: bool,
}

pub fn next_attempt(tx: &Tx, callback: &Callback) -> Result<NextAttempt> {
    let is_deferred = callback.due_at == DEFERRED;
    let deferral = is_deferred.then(|| deferred::find(tx.db, callback.seq)).transpose()?.flatten();
    let Some(deferral) = deferral else {
        return Ok(NextAttempt { at: callback.due_at, is_held: false });
    };
    let mut outage = Outage::at(tx, &callback.destination)?;
    let is_held = outage.holding().any(|streak| streak.hold == Some(deferral.hold));
    let probe_at = outage.health.probe_at.filter(|_| is_held).unwrap_or(tx.now);
    Ok(NextAttempt { at: probe_at.min(deferral.due_at).max(deferral.not_before), is_held })
}

/// Where a callback that has failed is to wait.
pub struct Hold {
    pub id: i64,
    /// It failed before the last answer too, so the fault may be its own, and the next answer must
    /// not bring it back sooner than its schedule would.
    pub keeps_schedule: bool,
}

/// What a destination's deferred callbacks need next.
#[derive(Default)]
pub struct Upcoming {
    /// When the first of those in line is due.
    pub in_line_at: Option<i64>,
    /// When a hold is next to be probed, or has rows to give up.
    pub tend_at: Option<i64>,
}

/// A destination's health, for the length of a transaction. It must be saved.
pub struct Outage<'a> {
    destination: &'a str,
    stored: Option<Health>,
    health: Health,
}

impl<'a> Outage<'a> {
    pub fn at(tx: &Tx, destination: &'a str) -> Result<Self> {
        let stored = health::find(tx.db, destination)?;
        Ok(Self { destination, health: stored.clone().unwrap_or_default(), stored })
    }

    pub fn hangs(&self) -> bool {
        self.health.hangs
    }

    /// What its relay has said of having no listener, and has not taken back.
    pub fn unheard(&mut self) -> &mut Option<Unheard> {
        &mut self.health.unheard
    }

    /// Writes nothing for a destination where nothing has failed.
    pub fn save(self, tx: &Tx) -> Result<()> {
        if self.stored.is_none() && self.health.overall.is_none() && self.health.unheard.is_none() {
            Ok(())
        } else if !callbacks::any_pending_at(tx.db, self.destination)? {
            health::delete(tx.db, self.destination)
        } else if self.stored.as_ref() != Some(&self.health) {
            health::save(tx.db, self.destination, &self.health)
        } else {
            Ok(())
        }
    }

    /// The route gave an answer that shows it to be up.
    pub fn note_answer(&mut self, tx: &mut Tx, route: i64) {
        let health = &mut self.health;
        let (overall, own) = (health.overall.take(), health.routes.remove(&route));
        health.hangs = false;
        // Only when the row is written anyway, so that a success after a success writes nothing.
        if overall.is_some() && !health.answering.contains(&route) {
            health.answering.insert(0, route);
            health.answering.truncate(ANSWERING_ROUTES);
        }
        // Routes that went down with the destination may have come back with it.
        let fell_with_it = |it: &Streak| {
            it.hold.is_some() && overall.as_ref().is_some_and(|overall| it.since >= overall.since)
        };
        if health.routes.values().any(fell_with_it) {
            (health.probe_at, health.probes_all) = (Some(tx.now), true);
        }
        if health.probes_all || overall.iter().chain(&own).any(|it| it.hold.is_some()) {
            tx.state.note_due(self.destination, tx.now);
        }
    }

    /// Counts a failed attempt. `None`: the callback follows its own schedule.
    pub fn note_failure(
        &mut self,
        tx: &mut Tx,
        callback: &Callback,
        route: i64,
        has_hung: bool,
    ) -> Option<Hold> {
        self.make_room_for(route);
        let Health { last_hold, overall, routes, answering, hangs, probe_at, .. } =
            &mut self.health;
        *hangs |= has_hung;
        let failures = callback.round.failures;
        let failed_before = |streak: &Streak| failures > 0 && callback.updated_at < streak.since;
        let is_late = |streak: &Streak| callback.round.started_at > streak.since;
        let count_in = |streak: &mut Streak| {
            let is_new = failures == 0 || failed_before(streak);
            streak.callbacks += usize::from(is_new);
            streak.first_failures += usize::from(failures == 0);
            streak.latecomers += usize::from(failures == 0 && is_late(streak));
            is_new
        };
        let new_streak = || Streak { since: tx.now, ..Streak::default() };
        let overall = overall.get_or_insert_with(new_streak);
        let has_room = routes.len() < ROUTES || routes.contains_key(&route);
        let mut own = has_room.then(|| routes.entry(route).or_insert_with(new_streak));
        // From here on its failures say nothing of the other routes.
        if own.as_mut().is_some_and(|own| count_in(own) && own.callbacks == MANY_CALLBACKS) {
            overall.callbacks = overall.callbacks.saturating_sub(MANY_CALLBACKS - 1);
        }
        let streak = match own.filter(|own| own.callbacks >= MANY_CALLBACKS) {
            Some(own) => own,
            None => {
                count_in(overall);
                let is_trusted = failures < TRUSTED_FAILURES && answering.contains(&route);
                (overall.callbacks >= MANY_CALLBACKS && !is_trusted).then_some(overall)?
            }
        };
        // Every callback has one retry of its own, so that a stray error costs it only a second.
        // It has a few more unless many like it have failed: the rest may be runs that are gone.
        let alike = if is_late(streak) { streak.latecomers } else { streak.first_failures };
        if failures == 0
            || (failures < TRUSTED_FAILURES && alike < MANY_CALLBACKS && !failed_before(streak))
        {
            return None;
        }
        let at = *probe_at.insert(probe_at.unwrap_or(DEFERRED).min(next_probe(streak, tx.now)));
        tx.state.note_due(self.destination, at);
        let id = *streak.hold.get_or_insert_with(|| {
            *last_hold += 1;
            *last_hold
        });
        Some(Hold { id, keeps_schedule: failed_before(streak) })
    }

    /// Forgets the oldest of the shortest streaks, unless every one is long.
    fn make_room_for(&mut self, route: i64) {
        let routes = &mut self.health.routes;
        if routes.len() < ROUTES || routes.contains_key(&route) {
            return;
        }
        let short = routes.iter().filter(|(_, it)| it.callbacks < MANY_CALLBACKS);
        if let Some((&shortest, _)) = short.min_by_key(|(_, it)| (it.callbacks, it.since)) {
            routes.remove(&shortest);
        }
    }

    /// Puts in line the probes that are due, and a slice of the rows whose hold has ended or whose
    /// time is up. Those get a last attempt, so none is given up on another's evidence.
    pub fn tend(&mut self, tx: &Tx) -> Result<Upcoming> {
        let destination = self.destination;
        let mut holds = Vec::new();
        let mut upcoming = Upcoming::default();
        let (mut from, mut has_moved) = (IN_LINE, false);
        while let Some((hold, due_at)) = deferred::first_hold(tx.db, destination, from)? {
            from = hold + 1;
            if hold == IN_LINE {
                upcoming.in_line_at = Some(due_at);
                continue;
            }
            let has_ended = !self.holding().any(|streak| streak.hold == Some(hold));
            let leaves_at = if has_ended { tx.now } else { due_at };
            if leaves_at <= tx.now && !std::mem::replace(&mut has_moved, true) {
                let due_by = if has_ended { DEFERRED } else { tx.now };
                deferred::release(tx.db, destination, hold, due_by, RELEASE_ROWS)?;
            }
            upcoming.tend_at = earliest([upcoming.tend_at, Some(leaves_at)]);
            holds.push(hold);
        }
        self.holding().for_each(|streak| streak.hold = streak.hold.filter(|it| holds.contains(it)));
        if self.holding().next().is_none() {
            (self.health.probe_at, self.health.probes_all) = (None, false);
        } else if self.health.probe_at.is_none_or(|at| at <= tx.now) {
            self.probe(tx)?;
            has_moved = true;
        }
        Ok(Upcoming {
            in_line_at: if has_moved { Some(tx.now) } else { upcoming.in_line_at },
            tend_at: earliest([upcoming.tend_at, self.health.probe_at]),
        })
    }

    /// Holds take turns, and so do the routes in a hold and the callbacks to a route, so that none
    /// which fails for a reason of its own can hide that the rest would succeed.
    fn probe(&mut self, tx: &Tx) -> Result<()> {
        let (destination, mut last) = (self.destination, self.health.last_probed_hold);
        let probes_all = std::mem::take(&mut self.health.probes_all);
        let mut streaks: Vec<_> = self.holding().collect();
        streaks.sort_by_key(|streak| (streak.hold <= Some(last), streak.hold));
        let failed: usize = streaks.iter().map(|streak| streak.callbacks).sum();
        let probes = if probes_all { streaks.len() } else { 1 + failed / CALLBACKS_PER_PROBE };
        let probe_at = streaks.iter().map(|streak| next_probe(streak, tx.now)).min();
        for streak in streaks.into_iter().take(probes) {
            last = streak.hold.unwrap_or(last);
            let after = |route| deferred::next_route(tx.db, destination, last, route);
            let next = after(streak.last_probed_route)?.map_or_else(|| after(0), |it| Ok(Some(it)));
            let Some((route, seq, not_before)) = next? else { continue };
            streak.last_probed_route = route;
            if not_before <= tx.now {
                deferred::put_first(tx.db, seq)?;
            }
        }
        (self.health.probe_at, self.health.last_probed_hold) = (probe_at, last);
        Ok(())
    }

    fn holding(&mut self) -> impl Iterator<Item = &mut Streak> {
        let Health { overall, routes, .. } = &mut self.health;
        overall.iter_mut().chain(routes.values_mut()).filter(|streak| streak.hold.is_some())
    }
}

/// A short outage is soon found to have ended, and a long one costs few probes.
fn next_probe(streak: &Streak, now: i64) -> i64 {
    now + ((now - streak.since) / 2).clamp(SHORTEST_PROBE_GAP_MS, LONGEST_PROBE_GAP_MS)
}
