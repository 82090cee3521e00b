//! The entries of `ORCHESTRATORS`, and probes of them.
//!
//! A probe is one attempt at a callback for a run that does not exist. A sender makes it as it does
//! any other, but no endpoint owes it, so it is never stored, retried or the cause of an alert.

use data_encoding::HEXLOWER;
use serde_json::json;

use crate::base::codec::MessageWriter;
use crate::base::error::{Code, Error, Result};
use crate::base::limits::{FETCHES_IN_FLIGHT, KIB};
use crate::base::runtime::random;
use crate::edge::api::route::{Args, Reply};
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::api::{OrchestratorEntry, OrchestratorList, Probe};
use crate::model::engine::Engine;
use crate::model::messages::sender::{Job, OutcomeReader, Relayed, SendBatch, Verdict};
use crate::model::orchestrator::Orchestrator;
use crate::model::relay;
use crate::model::target::{Run, Target, TaskToken};

/// Probes have a sender of their own, so that they take no slot from a callback.
const SENDER: &str = "probes";

pub async fn list(cx: &RequestContext<'_, impl EdgeRuntime>, _: Args) -> Reply {
    let entries = cx.settings.orchestrators.all()?.into_iter();
    let data = entries.map(|(name, it)| OrchestratorEntry {
        name: name.to_owned(),
        r#type: it.engine.to_string(),
    });
    Ok(serde_json::to_vec(&OrchestratorList { data: data.collect() })?)
}

pub async fn probe(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    Args { id: name, .. }: Args,
) -> Reply {
    let unknown = || Code::NotFound.error(format!("ORCHESTRATORS has no entry named {name:?}."));
    let entry = cx.settings.orchestrators.get(&name)?.ok_or_else(unknown)?;
    let problem = match attempt(cx, &name, entry).await? {
        Verdict::Accepted | Verdict::NoSuchRun { .. } => None,
        Verdict::Final { error } if refuses_made_up_run(entry.engine, &error) => None,
        Verdict::Final { error } | Verdict::Retry { error, .. } => Some(error),
        Verdict::Unheard { .. } => entry.relay.as_deref().map(relay::nobody_listening),
        Verdict::Skipped => return Err(Error::unavailable("The sender is busy")),
    };
    Ok(serde_json::to_vec(&Probe { reached: problem.is_none(), problem })?)
}

async fn attempt(
    cx: &RequestContext<'_, impl EdgeRuntime>,
    name: &str,
    entry: &Orchestrator,
) -> Result<Verdict> {
    let id = format!("probe_{}", HEXLOWER.encode(&random::<16>(cx.runtime)));
    let run = made_up_run(entry.engine, id.clone());
    let target = Target::Orchestrator { name: name.to_owned(), run, omit_event: true };
    let all_slots = *cx.settings.callback_concurrency.get()? as usize;
    let relayed = entry.relay.clone().map(|relay| Relayed {
        relay,
        endpoint: None,
        destination: name.to_owned(),
        all_slots,
        bytes: KIB,
    });
    let mut message = MessageWriter::default();
    let body = vec![message.push(body(&id)?)];
    let jobs = vec![Job { waiter_id: Some(id.clone()), id, target, body }];
    let batch = SendBatch { slots: 1, sender_slots: FETCHES_IN_FLIGHT, jobs, relayed, news: None };
    let sender = entry.relay.as_deref().map_or_else(|| SENDER.to_owned(), relay::destination);
    let lines = cx.runtime.call_sender(&sender, message.finish(&batch)?).await?;
    Ok(OutcomeReader::default().read(&lines).pop().map_or(Verdict::Skipped, |it| it.verdict))
}

/// A batch of no waiters. A route that knows no batches finds a `waiterId` too, so that it looks
/// for a run that does not exist, and not for `undefined`, which some databases take to mean all.
fn body(id: &str) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&json!({
        "type": "waiter.cancelled",
        "probe": true,
        "waiterId": id,
        "waiters": [],
        "ok": false,
        "error": { "name": "WebhookWaiterCancelledError", "message": "This is only a probe." },
    }))?)
}

fn made_up_run(engine: Engine, id: String) -> Run {
    match engine {
        Engine::Http => Run::Http,
        Engine::Workflow => Run::Workflow { instance_id: id, event_type: None },
        Engine::Restate => Run::Restate { awakeable_id: id },
        Engine::Temporal => {
            Run::Temporal { workflow_id: id, signal: "hookwait".into(), run_id: None }
        }
        Engine::Inngest => Run::Inngest { signal: format!("hookwait/{id}") },
        Engine::StepFunctions => Run::StepFunctions(TaskToken::Plain(id)),
    }
}

/// These two engines choose their runs' ids, and can tell that the probe's is none of theirs.
fn refuses_made_up_run(engine: Engine, error: &str) -> bool {
    match engine {
        Engine::Restate => error == "HTTP 400",
        Engine::StepFunctions => error.starts_with("HTTP 400 InvalidToken"),
        Engine::Http | Engine::Workflow | Engine::Temporal | Engine::Inngest => false,
    }
}
