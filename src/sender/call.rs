//! From a job to the call that its target takes.

use serde_json::json;
use url::Url;

use super::engines::{self, Request};
use super::runtime::Call;
use super::signing::signed_headers;
use super::step_functions;
use crate::base::error::{Code, Error, Result};
use crate::base::http::Headers;
use crate::model::environment::misconfigured;
use crate::model::messages::sender::Job;
use crate::model::public_url::public_url;
use crate::model::relay::path_of;
use crate::model::seal::url_does_not_open;
use crate::model::settings::Settings;
use crate::model::target::{Run, Target, TaskToken};

/// One attempt, and who is to make it.
pub enum Attempt {
    Direct(Call),
    Relayed(RelayCall),
}

/// A POST for a relay's listener to make.
pub struct RelayCall {
    pub relay: String,
    /// What the listener adds to its own URL, which may be nothing.
    pub path: String,
    pub headers: Headers,
    pub body: Vec<u8>,
}

impl Call {
    /// The same call at the `location` that its receiver named. `None` if that is on another origin,
    /// which must see neither the event nor an orchestrator's token.
    pub(super) fn moved_to(mut self, location: &str) -> Option<Self> {
        let Self::Post { url, .. } = &mut self else { return None };
        let old = Url::parse(url).ok()?;
        let mut new = old.join(location).ok()?;
        new.set_fragment(None);
        // The authority has the host and port, and also any user and password.
        if (new.scheme(), new.authority()) != (old.scheme(), old.authority()) {
            return None;
        }
        *url = new.into();
        Some(self)
    }
}

/// Settings are read at each attempt, so mending one mends the callbacks that are pending.
pub fn call_for(job: &Job, body: Vec<u8>, settings: &Settings, now: i64) -> Result<Attempt> {
    let (name, run) = match &job.target {
        Target::Url { url, .. } => {
            let url = public_url(url, *settings.allow_loopback.get()?)
                .map_err(|problem| Code::NotConfigured.error(format!("The URL {problem}.")))?;
            let headers = signed_headers(&job.id, &body, settings, now)?;
            return Ok(Attempt::Direct(Call::Post {
                binding: None,
                url: url.into(),
                headers,
                body,
            }));
        }
        Target::Relay { name, path, .. } => {
            let (relay, path) = (name.clone(), path.clone().unwrap_or_default());
            let headers = signed_headers(&job.id, &body, settings, now)?;
            return Ok(Attempt::Relayed(RelayCall { relay, path, headers, body }));
        }
        Target::SealedUrl { .. } => return Err(url_does_not_open()),
        Target::Orchestrator { name, run, .. } => (name, run),
    };
    let engine = job.target.engine();
    let no_entry =
        || misconfigured("ORCHESTRATORS", format!("has no entry named {name:?} of type {engine}"));
    let entry = settings.orchestrators.get(name)?.filter(|entry| entry.engine == engine);
    let entry = entry.ok_or_else(no_entry)?;
    let Request { url, body } = match run {
        Run::Workflow { instance_id, event_type } => {
            let event_type = event_type.clone().or_else(|| job.waiter_id.clone());
            return Ok(Attempt::Direct(Call::SendEvent {
                binding: entry.binding.clone().ok_or_else(no_entry)?,
                instance_id: instance_id.clone(),
                event_type: event_type
                    .ok_or_else(|| Error::unavailable("The event has no type"))?,
                payload: body,
            }));
        }
        Run::StepFunctions(TaskToken::Sealed(_)) => return Err(url_does_not_open()),
        Run::StepFunctions(TaskToken::Plain(token)) => {
            let access = entry.aws.as_ref().ok_or_else(no_entry)?;
            return step_functions::call(&entry.url, access, token, &body, now)
                .map(Attempt::Direct);
        }
        Run::Http => Request { url: entry.url.clone(), body },
        Run::Restate { awakeable_id } => engines::restate(entry, awakeable_id, body),
        Run::Temporal { workflow_id, signal, run_id } => {
            // A signal enters the run's history without passing through its payload codec.
            let body = match job.target.only_wakes() {
                true => serde_json::to_vec(&json!({ "waiterId": job.waiter_id }))?,
                false => body,
            };
            engines::temporal(entry, workflow_id, signal, run_id.as_deref(), &job.id, body)
        }
        Run::Inngest { signal } => engines::inngest(entry, signal, body),
    };
    let mut headers = signed_headers(&job.id, &body, settings, now)?;
    headers.extend(entry.headers.clone());
    let Some(relay) = entry.relay.clone() else {
        let binding = entry.binding.clone();
        return Ok(Attempt::Direct(Call::Post { binding, url: url.into(), headers, body }));
    };
    let path = Some(path_of(&url)).filter(|path| *path != "/").unwrap_or_default().to_owned();
    Ok(Attempt::Relayed(RelayCall { relay, path, headers, body }))
}
