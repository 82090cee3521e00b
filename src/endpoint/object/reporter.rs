//! Keeping the registry up to date, for an endpoint that has been enlisted.
//!
//! It sends two things, one message at a time:
//!
//! - A *report* is its summary. One goes after a change, once a minute at most, and is repeated
//!   until the registry has it.
//! - An *announcement* gives dates that none of its records is later than, so that a list knows
//!   whether to ask it. One goes as soon as a record passes the last. The dates of an endpoint that
//!   is seldom used are exact, and a busy one announces ever further ahead.
//!
//! A request that stores a record waits briefly for the announcement, and succeeds whatever comes
//! of it. A report carries the same dates, so it makes up for one that was lost in a crash.

use futures_channel::oneshot;

use crate::base::codec::{self, MessageWriter};
use crate::base::error::Result;
use crate::base::limits::{CALLBACK_LEASE_MS, MINUTE_MS, SECOND_MS};
use crate::base::runtime::Host;
use crate::base::time::earliest;
use crate::endpoint::inspect::summary;
use crate::endpoint::store::reporting::{REPORT_MS, Reporting};
use crate::endpoint::store::{Store, Tx};
use crate::model::messages::registry::{Command, Registration};
use crate::model::messages::summary::Activity;

/// Announcements in a row that are exact: enough for a whole wait, and its callback.
const EXACT_ANNOUNCEMENTS: u32 = 4;
/// How far ahead the next one reaches. Each after it reaches twice as far.
const FIRST_LEAD_MS: i64 = 250;
/// They are renewed halfway, so a busy endpoint sends one a minute.
const LONGEST_LEAD_MS: i64 = 2 * MINUTE_MS;
/// After a pause this long, they are exact again.
const QUIET_MS: i64 = 10 * SECOND_MS;
const FIRST_RETRY_MS: i64 = SECOND_MS;

/// A message that is on its way to the registry.
pub enum Sent {
    Announcement(Activity),
    Report,
}

#[derive(Default)]
pub struct Reporter {
    /// What the registry is known to have heard.
    announced: Activity,
    /// Announcements since the last pause, and when a pause would begin to count from.
    streak: u32,
    busy_until: i64,
    /// By when the message on its way will have been answered or given up.
    in_flight_until: Option<i64>,
    /// When to try again, and how long the pause before that is. `None` while all is well.
    retry: Option<(i64, i64)>,
    /// The registry has failed or kept a request waiting, so none waits until it has answered.
    is_slow: bool,
    /// Dropping a sender lets its request answer.
    waiting: Vec<oneshot::Sender<()>>,
}

impl Reporter {
    /// How many of the endpoint's fetches it is using.
    pub fn in_flight(&self) -> usize {
        self.in_flight_until.is_some().into()
    }

    /// When there may next be something to send.
    pub fn next_wake(&self, store: &Store) -> Option<i64> {
        let report = store.cached_state()?.counters.reporting?.due_at;
        let retry_at = self.retry.map(|(at, _)| at);
        let due = earliest([report, retry_at.filter(|_| self.is_behind(store))])?;
        Some(due.max(self.in_flight_until.or(retry_at).unwrap_or(0)))
    }

    /// The next message that is due, which must be answered with [`Reporter::finish`].
    pub fn next_message(&mut self, store: &mut Store, host: &dyn Host) -> Option<(Sent, Vec<u8>)> {
        let state = store.cached_state()?;
        let (reporting, now) = (state.counters.reporting?, host.now());
        if self.in_flight_until.is_some() || self.retry.is_some_and(|(at, _)| now < at) {
            return None;
        }
        let (sent, command) = if self.is_behind(store) {
            let activity = self.announcement(store.volatile.written.activity, now);
            let declared_id = state.parsed.config.name();
            (Sent::Announcement(activity), Ok(Command::Announce { declared_id, activity }))
        } else if reporting.due_at? <= now {
            (Sent::Report, store.transact(host, |tx| self.report(tx)))
        } else {
            return None;
        };
        match command.and_then(|command| MessageWriter::default().finish(&command)) {
            Ok(message) => {
                self.in_flight_until = Some(now + CALLBACK_LEASE_MS);
                Some((sent, message))
            }
            Err(error) => {
                self.finish(store, host, sent, Err(error));
                None
            }
        }
    }

    /// Takes in the registry's reply.
    pub fn finish(
        &mut self,
        store: &mut Store,
        host: &dyn Host,
        sent: Sent,
        reply: Result<Vec<u8>>,
    ) {
        self.in_flight_until = None;
        let outcome = reply.and_then(codec::decode_reply).and_then(|_| match sent {
            Sent::Announcement(activity) => {
                self.announced = self.announced.or_later(activity);
                Ok(())
            }
            Sent::Report => store.transact(host, note_received),
        });
        self.is_slow = outcome.is_err();
        self.retry = outcome.err().map(|error| {
            store.volatile.logs.error(host, "report_error", &error);
            let ms = self.retry.map_or(FIRST_RETRY_MS, |(_, ms)| (2 * ms).min(REPORT_MS));
            (host.now() + ms, ms)
        });
        if self.is_slow || self.announced.covers(store.volatile.written.activity) {
            self.waiting.clear();
        }
    }

    /// For a request that has done its work. Resolves once a list would find what it stored. `None`
    /// if that needs no wait, or is not worth one.
    pub fn until_announced(&mut self, store: &mut Store) -> Option<oneshot::Receiver<()>> {
        let written = &mut store.volatile.written;
        let has_stored = std::mem::take(&mut written.has_new_records);
        if !has_stored || self.is_slow || self.announced.covers(written.activity) {
            return None;
        }
        let (sender, receiver) = oneshot::channel();
        self.waiting.push(sender);
        Some(receiver)
    }

    /// A request has waited for as long as it may.
    pub fn stop_waiting(&mut self) {
        self.is_slow = true;
        self.waiting.clear();
    }

    /// Whether what was written has passed what was announced, or has used up half of its lead.
    fn is_behind(&self, store: &Store) -> bool {
        !self.announced.covers(store.volatile.written.activity.extended(self.lead_ms() / 2))
    }

    fn announcement(&mut self, written: Activity, now: i64) -> Activity {
        self.streak = if now > self.busy_until + QUIET_MS { 1 } else { self.streak + 1 };
        self.busy_until = now + self.lead_ms();
        written.extended(self.lead_ms())
    }

    fn lead_ms(&self) -> i64 {
        let doublings = self.streak.checked_sub(EXACT_ANNOUNCEMENTS + 1);
        doublings.map_or(0, |count| (FIRST_LEAD_MS << count.min(16)).min(LONGEST_LEAD_MS))
    }

    /// While an announcement still reaches ahead, the registry takes any summary for out of date. So
    /// another report follows this one.
    fn report(&self, tx: &mut Tx) -> Result<Command> {
        let summary = summary::to_report(tx)?;
        let (as_of, due_at) = (summary.as_of, Some(summary.as_of + REPORT_MS));
        let is_sent = self.announced.changed <= as_of;
        tx.state.counters.reporting = Some(Reporting { as_of, due_at, is_sent });
        let (declared_id, ticket) = (summary.declared_id.clone(), tx.config().retired_ticket);
        let gone =
            Vec::from_iter(summary.is_gone().then_some(Registration { declared_id, ticket }));
        Ok(Command::Report { summaries: vec![summary], gone })
    }
}

fn note_received(tx: &mut Tx) -> Result<()> {
    if let Some(reporting) = tx.state.counters.reporting.as_mut().filter(|it| it.is_sent) {
        *reporting = Reporting { due_at: None, is_sent: false, ..*reporting };
    }
    Ok(())
}
