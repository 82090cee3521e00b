//! From the edge's message to the operation that it asks for.

use serde::Serialize;

use super::{access, routing};
use crate::base::codec;
use crate::base::digest::constant_time_eq;
use crate::base::error::{Code, Error, Result};
use crate::base::runtime::{Bytes, Host};
use crate::endpoint::admin::erase::{self, IfPending};
use crate::endpoint::admin::{configure, delete, erase_matching, follow, secrets};
use crate::endpoint::deliveries::ingest::Intake;
use crate::endpoint::deliveries::matching::Work;
use crate::endpoint::deliveries::passed_over::PassedOver;
use crate::endpoint::deliveries::{decision, replay, welcome};
use crate::endpoint::outbox::{cancel, news, redeliver, unheard};
use crate::endpoint::room::{evictor, results};
use crate::endpoint::sealing;
use crate::endpoint::store::config::{FirstRows, Status};
use crate::endpoint::store::{Store, Tx};
use crate::endpoint::waiters::{attach, create, end, quota};
use crate::endpoint::{alerts, groups, inspect, repairs, tally};
use crate::model::ids::partition_name;
use crate::model::messages::endpoint::{Command, Message};

/// The answer, as JSON, to any message but one that brings events.
pub fn handle(store: &mut Store, host: &dyn Host, message: Message) -> Result<Vec<u8>> {
    let needs_room = matches!(
        message.command,
        Command::Ingest(_)
            | Command::Create { .. }
            | Command::CreateExtended { .. }
            | Command::Decide { .. }
            | Command::CreateGroup(_)
            | Command::Replay { .. }
    );
    // The edge refuses every webhook for as long as it can get no verifier.
    let is_counted = needs_room || matches!(message.command, Command::Verifier { .. });
    if needs_room {
        evictor::catch_up(store, host);
    }
    let answer = store
        .transact(host, |tx| {
            secrets::drop_expired(tx)?;
            access::admit(tx, &message)?;
            access::narrow_to_tenant(tx, &message)?;
            check_addressee(tx, &message)?;
            // It is no failure of the transaction, which would have the state read again.
            if let Err(astray) = routing::check(tx.config(), &message) {
                return Ok(Err(astray));
            }
            secrets::check_first(tx, &message.command)?;
            check_listed(tx, &message)?;
            check_master_key(tx, &message)?;
            run(tx, message)
        })
        .flatten();
    let is_astray = answer.as_ref().is_err_and(|error| error.partitions.is_some());
    if is_counted && !is_astray { counted(store, host, answer) } else { answer }
}

/// One slice of a message that brings events, and the answer if it was the last.
pub fn take_events(
    store: &mut Store,
    host: &dyn Host,
    intake: &mut Intake,
    payloads: &impl Bytes,
    work: &mut Work,
) -> Result<Option<Vec<u8>>> {
    evictor::catch_up(store, host);
    let committed = store.transact(host, |tx| {
        secrets::drop_expired(tx)?;
        intake.slice(tx, payloads, work)
    });
    if committed.is_err() {
        *work.passed_over = PassedOver::default();
    }
    counted(store, host, committed.flatten())?.map(|answer| json(Ok(answer))).transpose()
}

/// The same, but unless this one slice gives the answer, nothing is kept of it.
pub fn take_event_or_nothing(
    store: &mut Store,
    host: &dyn Host,
    intake: &mut Intake,
    payloads: &impl Bytes,
    work: &mut Work,
) -> Result<Option<Vec<u8>>> {
    evictor::catch_up(store, host);
    let mut is_unfinished = false;
    let committed = store.transact(host, |tx| {
        secrets::drop_expired(tx)?;
        let answer = intake.slice(tx, payloads, work)?.transpose();
        is_unfinished = answer.is_none();
        answer.ok_or_else(|| Code::RateLimited.error("It needs more than one slice."))
    });
    if is_unfinished { Ok(None) } else { json(counted(store, host, committed.flatten())).map(Some) }
}

/// Counts the answer among the endpoint's refusals, if it is one.
pub fn counted<T>(store: &mut Store, host: &dyn Host, answer: Result<T>) -> Result<T> {
    answer.inspect_err(|error| {
        tally::refusal(&mut store.volatile, error, host.now());
        alerts::note_refusal(&mut store.volatile, error, host.now());
    })
}

/// What a deleted endpoint left behind can still be listed and read, and its callbacks managed.
fn check_addressee(tx: &Tx, message: &Message) -> Result<()> {
    let config = tx.config();
    let is_missing = match &message.command {
        Command::Describe
        | Command::SetActive(_)
        | Command::SetSecret { .. }
        | Command::ConfirmSecret
        | Command::Source
        | Command::Definition
        | Command::Create { .. }
        | Command::CreateExtended { .. }
        | Command::CancelTagged { .. }
        | Command::Rematch { .. }
        | Command::Waiters { even_if_deleted: false, .. }
        | Command::Replay { .. } => !config.exists(),
        Command::Stats => !message.across_all && !config.exists(),
        command => command.goes_through_records() && !message.across_all && tx.state.is_blank,
    };
    let is_outdated = |nonce: &Vec<u8>| !constant_time_eq(nonce, &config.id_nonce);
    if is_missing || message.id_nonce.as_ref().is_some_and(is_outdated) {
        return Err(Error::endpoint_not_found());
    }
    Ok(())
}

/// The registry is how endpoints and callbacks are found, so it must list this object before
/// either is made here. Only a ticket newer than the last retirement shows that it does.
fn check_listed(tx: &Tx, message: &Message) -> Result<()> {
    let config = tx.config();
    let declared_id = match &message.command {
        Command::Put { declared_id, .. } => declared_id.clone(),
        Command::Follow(it) if follow::opens_partition(config, it) => {
            partition_name(&it.declared_id, it.partition)
        }
        Command::Attach { .. }
        | Command::RedeliverWaiter(_)
        | Command::RedeliverDelivery { .. }
        | Command::CreateGroup(_)
            if !config.declared_id.is_empty() =>
        {
            config.name()
        }
        _ => return Ok(()),
    };
    if config.status == Status::Absent && message.ticket <= config.retired_ticket {
        let unlisted = Some(declared_id);
        return Err(Error { unlisted, ..Error::unavailable("The endpoint was being deleted") });
    }
    Ok(())
}

/// An object that has yet to get the edge's key would seal under one that is about to be deleted.
fn check_master_key(tx: &Tx, message: &Message) -> Result<()> {
    let has = |key| tx.settings.master_key.get().is_ok_and(|ours| ours.fingerprints.includes(key));
    if message.master_key.as_deref().is_none_or(has) {
        return Ok(());
    }
    Err(sealing::not_reached("HOOKWAIT_MASTER_KEY"))
}

/// After an inner error, what was written is committed all the same.
fn run(tx: &mut Tx, message: Message) -> Result<Result<Vec<u8>>> {
    let origin = message.origin.as_str();
    // What a deleted namesake left behind is in the lists of all endpoints, and not in this one's.
    let first = if message.across_all { FirstRows::default() } else { tx.config().first_rows() };
    let answer = match message.command {
        Command::Put { declared_id, definition, secret, if_version } => {
            configure::check_version(tx, if_version)?;
            configure::put(tx, declared_id, *definition, secret, message.ticket)?;
            tx.volatile.tails.must_ask = true;
            json(inspect::endpoint::describe(tx, origin))
        }
        Command::Definition => json(configure::stored_definition(tx)),
        Command::Describe => json(inspect::endpoint::describe(tx, origin)),
        Command::SetActive(active) => {
            configure::set_active(tx, active)?;
            json(inspect::endpoint::describe(tx, origin))
        }
        Command::Delete => json(delete::delete(tx)),
        Command::Follow(it) => json(follow::follow(tx, *it, message.ticket)),
        Command::PartitionAlert(alert) => json(alerts::hear(tx, alert)),
        Command::NoteAccepted => json(tally::note_accepted_elsewhere(tx, tx.now)),
        Command::Retire { ticket } => json(delete::retire(tx, ticket)),
        Command::Stats => json(inspect::endpoint::stats(tx)),
        Command::Summarize => json(inspect::summary::summary(tx)),
        Command::Enlist { declared_id } => json(inspect::summary::enlist(tx, &declared_id)),
        Command::OverviewRow(filter) => json(inspect::summary::row(tx, &filter, origin)),

        Command::SetSecret { secret, overlap_ms } => json(secrets::set(tx, secret, overlap_ms)),
        Command::ConfirmSecret => json(secrets::confirm(tx)),
        Command::Reseal | Command::Restricted(_) | Command::Shared(_) => {
            Err(codec::other_release())
        }
        Command::ResealUnder { key } => json(secrets::reseal(tx, &key)),
        Command::Source => json(secrets::unsealed_source(tx)),
        Command::Verifier { version, refused } => {
            if version == tx.config().version {
                tally::refusals(tx, refused);
            }
            json(secrets::verifier_state(tx))
        }

        Command::Create { waiter, grant } | Command::CreateExtended { waiter, grant } => {
            json(create::create(tx, *waiter, grant, origin))
        }
        Command::CreateGroup(group) => json(groups::create::create(tx, *group)),
        Command::Members(seats) => json(groups::member::states(tx, &seats, false)),
        Command::FutureMembers(seats) => json(groups::member::states(tx, &seats, true)),
        Command::GroupProgress(id) => json(groups::create::progress(tx, &id)),
        Command::Notices(notices) => json(groups::inbox::take(tx, notices)),
        Command::NoteRefusal(error) => {
            alerts::note_refusal(tx.volatile, &error, tx.now);
            json(Ok(()))
        }
        Command::Release { epoch } => json(quota::release(tx, epoch)),
        Command::Waiter { waiter, is_peek, .. } => {
            let waiter = end::current(tx, &waiter)?;
            if !is_peek {
                results::note_read(tx, &waiter)?;
            }
            inspect::waiters::whole(tx, waiter, origin)
        }
        Command::Events { waiter, after, is_peek, .. } => {
            let waiter = end::current(tx, &waiter)?;
            let page = inspect::streams::Page::read(tx, &waiter, after)?;
            if !is_peek && !page.has_more {
                results::note_last_page(tx, &waiter, page.is_empty())?;
            }
            page.to_json(&waiter)
        }
        Command::Attach { waiter, target, replaces } => {
            let mut waiter = end::current(tx, &waiter)?;
            match replaces {
                Some(old) => attach::replace(tx, &mut waiter, &old, *target)?,
                None => attach::attach(tx, &mut waiter, *target)?,
            }
            results::note_read(tx, &waiter)?;
            inspect::waiters::whole(tx, waiter, origin)
        }
        Command::Cancel(id) => {
            json(end::current(tx, &id).and_then(|it| groups::outcome::cancel(tx, it)))
        }
        Command::CancelTagged { tag, is_dry_run, seqs } => {
            json(repairs::cancel::tagged(tx, &tag, is_dry_run, seqs))
        }
        Command::Resolve { waiter, with } => {
            let waiter = end::current(tx, &waiter)?;
            let waiter = repairs::resolve::resolve(tx, waiter, &with)?;
            inspect::waiters::whole(tx, waiter, origin)
        }
        Command::Rematch { request, from } => json(repairs::rematch::rematch(tx, &request, from)),
        Command::Explain(id) => json(
            end::current(tx, &id).and_then(|it| inspect::explain::explain(tx, &it, None, None)),
        ),
        Command::ExplainFurther { waiter, from } => {
            let waiter = end::current(tx, &waiter)?;
            json(inspect::explain::explain(tx, &waiter, Some(from), None))
        }
        Command::ExplainWith { waiter, from, elsewhere } => {
            let waiter = end::current(tx, &waiter)?;
            json(inspect::explain::explain(tx, &waiter, Some(from), Some(*elsewhere)))
        }
        Command::ExplainStranger { waiter, from } => {
            json(inspect::explain::search_for_stranger(tx, *waiter, from))
        }
        Command::ExplainRefusals(waiter) => {
            json(inspect::explain::refusal_causes(tx, waiter.created_at, waiter.settled_at))
        }
        Command::RedeliverWaiter(id) => {
            json(end::current(tx, &id).and_then(|it| redeliver::of_waiter(tx, &it)))
        }
        Command::EraseWaiter(id) => {
            json(end::current(tx, &id).and_then(|it| erase::waiter(tx, &it)))
        }
        Command::Waiters { statuses, tags, window, .. } => {
            json(inspect::waiters::list(tx, first.waiter, &statuses, &tags, window, origin))
        }

        Command::Approval(link) => json(inspect::approval::view(tx, &link)),
        Command::Decide { link, answer } => json(decision::decide(tx, link, answer)),

        Command::Ingest(request) => json(welcome::handshake(tx, &request)),
        Command::Delivery(id) => inspect::deliveries::whole(tx, &id),
        Command::Replay { delivery, subscriber } => {
            json(replay::replay(tx, &delivery, subscriber.as_deref()))
        }
        Command::EraseDelivery(id) => return erase::delivery(tx, &id, IfPending::Refuse).map(json),
        Command::CancelAndEraseDelivery(id) => {
            return erase::delivery(tx, &id, IfPending::Cancel).map(json);
        }
        Command::PreviewErasure(id) => json(erase::preview(tx, &id)),
        Command::EraseMatching(slice) => json(erase_matching::slice(tx, &slice)),
        Command::Search { sought, window } => json(inspect::search::search(tx, &sought, window)),
        Command::DeliveriesWhere { filter, statuses, period, window } => json(
            inspect::deliveries::list_where(tx, first.delivery, &filter, &statuses, period, window),
        ),
        Command::Deliveries { statuses, period, window } => {
            json(inspect::deliveries::list(tx, first.delivery, &statuses, period, window))
        }

        Command::Callbacks { filter, window } => {
            json(inspect::callbacks::list(tx, &filter, window))
        }
        Command::Listening { destination, ticket, from_alarm } => {
            json(unheard::end(tx, &destination, ticket, from_alarm))
        }
        Command::Tailed => json(news::begin(tx)),
        Command::Redeliver(selection) => json(redeliver::selected(tx, &selection)),
        Command::CancelCallbacks(selection) => json(cancel::selected(tx, &selection)),
        Command::CountRedeliverable(selection) => json(redeliver::count(tx, &selection)),
        Command::CountCancellable(selection) => json(cancel::count(tx, &selection)),
        Command::RedeliverDelivery { delivery, seqs } => {
            json(redeliver::of_delivery(tx, &delivery, seqs))
        }
    };
    answer.map(Ok)
}

fn json(answer: Result<impl Serialize>) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&answer?)?)
}
