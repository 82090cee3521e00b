//! Telling the endpoints that are waiting to hear it that somebody has connected.
//!
//! An endpoint's name is kept until it has answered. A nudge that is lost is repeated at once a few
//! times, and after that by the alarm, for as long as anyone listens.

use std::cell::Cell;

use futures_util::{StreamExt, stream};

use super::connections::Connections;
use super::runtime::SenderRuntime;
use super::tails;
use super::waiting::{self, Waiting};
use crate::base::codec::{self, MessageWriter};
use crate::base::error::Result;
use crate::base::limits::{ENDPOINTS_PER_REQUEST, SECOND_MS};
use crate::base::runtime::within;
use crate::model::messages::connection::Tailing;
use crate::model::messages::endpoint::{Command, Message};

/// For each round of nudges: the pause before it, and how long an endpoint has to answer.
const ROUNDS: [(i64, i64); 4] =
    [(0, SECOND_MS), (100, SECOND_MS), (300, SECOND_MS), (600, 4 * SECOND_MS)];
/// When the alarm takes over what those rounds have left.
const RETRY_MS: i64 = 10 * SECOND_MS;
/// Of the object's six fetches. The others are for questions about keys.
const AT_ONCE: usize = 4;
/// Endpoints that send as soon as they are nudged. The others send from their alarms.
const DIRECT: usize = 3;

#[derive(Default)]
pub struct Nudger {
    is_running: Cell<bool>,
    /// Somebody has connected since the rounds under way began, and is owed all of them.
    starts_again: Cell<bool>,
}

impl Nudger {
    pub async fn run<R: SenderRuntime>(&self, connections: &Connections<R>) -> Result<()> {
        let runtime = &connections.runtime;
        if connections.is_empty() || waiting::first(runtime, 1).is_ok_and(|rows| rows.is_empty()) {
            return Ok(());
        }
        let armed = runtime.set_alarm(runtime.now() + RETRY_MS);
        self.starts_again.set(true);
        if self.is_running.replace(true) {
            return armed;
        }
        let mut sent = 0;
        while self.starts_again.take() {
            for (pause_ms, patience_ms) in ROUNDS {
                runtime.sleep(pause_ms).await;
                if connections.is_empty() || round(connections, patience_ms, &mut sent).await {
                    break;
                }
            }
        }
        self.is_running.set(false);
        // An invocation may make only so many calls, so the alarm is to make the rest.
        if sent == ENDPOINTS_PER_REQUEST { runtime.set_alarm(runtime.now() + 1) } else { armed }
    }
}

/// Nudges as many as are left of the invocation's share. Says whether all of those answered,
/// and named no others.
async fn round<R: SenderRuntime>(
    connections: &Connections<R>,
    patience_ms: i64,
    sent: &mut usize,
) -> bool {
    let runtime = &connections.runtime;
    let Ok(rows) = waiting::first(runtime, ENDPOINTS_PER_REQUEST - *sent) else { return false };
    let nudges = rows.into_iter().map(|row| {
        *sent += 1;
        within(runtime, patience_ms, nudge(connections, row, *sent > DIRECT))
    });
    let answers: Vec<_> = stream::iter(nudges).buffer_unordered(AT_ONCE).collect().await;
    answers.iter().all(|answer| matches!(answer, Some(Ok(false))))
}

/// Says whether the endpoint has more partitions, which are now waiting too.
async fn nudge<R: SenderRuntime>(
    connections: &Connections<R>,
    row: Waiting,
    from_alarm: bool,
) -> Result<bool> {
    let (runtime, (ticket, endpoint, destination)) = (&connections.runtime, row);
    let command = match destination.is_empty() {
        true => Command::Tailed,
        false => Command::Listening { destination, ticket, from_alarm },
    };
    let message = MessageWriter::default().finish(&Message::between_objects(command))?;
    let answer = codec::decode_reply(runtime.call(endpoint, message).await?)?;
    let tailing: Option<Tailing> = codec::parse(&answer)?;
    let (news, last) = tailing.map_or((None, 0), |it| (it.news, it.last_partition));
    if let Some(news) = news {
        tails::announce(connections, &news).await;
    }
    if last > 0 {
        waiting::add_all(runtime, (1..=last).map(|partition| endpoint.partition(partition)))?;
    }
    waiting::remove(runtime, ticket).map(|()| last > 0)
}
