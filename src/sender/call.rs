//! One attempt: the call that each engine takes, signed, and what its answer means.

use std::time::UNIX_EPOCH;

use data_encoding::BASE64;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use url::Url;

use crate::base::digest::{Hash, hmac};
use crate::base::error::{Code, Result};
use crate::base::limits::{ATTEMPT_MS, SECOND_MS};
use crate::model::messages::sender::Job;
use crate::model::messages::sender::Verdict;
use crate::model::orchestrator::{Engine, Orchestrator};
use crate::model::settings::{Settings, misconfigured};
use crate::model::target::{Target, public_url};

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const USER_AGENT: &str = concat!("hookwait/", env!("CARGO_PKG_VERSION"));

pub enum Call {
    /// Through the service `binding`, if there is one.
    Post {
        binding: Option<String>,
        url: String,
        headers: Vec<(&'static str, String)>,
        body: Vec<u8>,
    },
    SendEvent {
        binding: String,
        instance_id: String,
        event_type: String,
        payload: Vec<u8>,
    },
}

pub enum Answer {
    Status {
        status: u16,
        retry_after: Option<String>,
    },
    /// Carries no detail, because a runtime's message can quote the URL.
    Unreachable,
    TimedOut,
    EventSent,
    /// What the Workflows binding threw.
    EventRefused(String),
}

impl Call {
    /// Settings are read at each attempt, so mending one mends the callbacks that are pending.
    pub(super) fn new(job: &Job, body: Vec<u8>, settings: &Settings, now: i64) -> Result<Self> {
        let target = &job.target;
        let Some(name) = &target.orchestrator else {
            let url = public_url(text(&target.url), *settings.allow_loopback.get()?)
                .map_err(|problem| Code::NotConfigured.error(format!("The URL {problem}.")))?;
            let headers = signed_headers(&job.id, &body, settings, now)?;
            return Ok(Self::Post { binding: None, url: url.into(), headers, body });
        };
        let entry =
            settings.orchestrators.get(name)?.filter(|entry| entry.engine == target.engine());
        let entry = entry.ok_or_else(|| {
            let problem = format!("has no entry named {name:?} of type {}", target.engine().name());
            misconfigured("ORCHESTRATORS", problem)
        })?;
        if entry.engine == Engine::Workflow {
            return Ok(Self::SendEvent {
                binding: text(&entry.binding).into(),
                instance_id: text(&target.instance_id).into(),
                event_type: target.event_type.as_deref().unwrap_or(text(&job.waiter_id)).into(),
                payload: body,
            });
        }
        let body = wrap(job, body);
        let mut headers = signed_headers(&job.id, &body, settings, now)?;
        headers
            .extend(entry.token.iter().map(|token| ("authorization", format!("Bearer {token}"))));
        let url = engine_url(entry, target).into();
        Ok(Self::Post { binding: entry.binding.clone(), url, headers, body })
    }
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

fn engine_url(entry: &Orchestrator, target: &Target) -> Url {
    let mut url = entry.url.clone();
    let (workflow, signal) = (text(&target.workflow_id), text(&target.signal));
    let segments: &[&str] = match entry.engine {
        Engine::Http | Engine::Workflow => return url,
        Engine::Restate => &["restate", "awakeables", text(&target.awakeable_id), "resolve"],
        Engine::Temporal => {
            &["api", "v1", "namespaces", &entry.namespace, "workflows", workflow, "signal", signal]
        }
        Engine::Inngest => &["v1", "signals"],
    };
    let mut path = url.path().trim_end_matches('/').to_owned();
    for segment in segments {
        path.push('/');
        path.extend(utf8_percent_encode(segment, SEGMENT));
    }
    url.set_path(&path);
    url
}

/// Puts the callback's body, byte for byte, inside the request that the engine expects.
fn wrap(job: &Job, body: Vec<u8>) -> Vec<u8> {
    let target = &job.target;
    let (before, after) = match target.engine() {
        Engine::Temporal => {
            let execution = target.run_id.as_ref().map(|run_id| {
                let execution = json!({ "workflowId": target.workflow_id, "runId": run_id });
                format!(r#","workflowExecution":{execution}"#)
            });
            // Temporal drops a signal whose request id it has seen.
            let rest = format!(r#"],"requestId":{}{}}}"#, json!(job.id), text(&execution));
            (r#"{"input":["#.to_owned(), rest)
        }
        Engine::Inngest => (format!(r#"{{"signal":{},"data":"#, json!(target.signal)), "}".into()),
        Engine::Http | Engine::Workflow | Engine::Restate => return body,
    };
    [before.as_bytes(), &body, after.as_bytes()].concat()
}

/// As Standard Webhooks specifies, with one signature for each secret during a rotation.
fn signed_headers(
    id: &str,
    body: &[u8],
    settings: &Settings,
    now: i64,
) -> Result<Vec<(&'static str, String)>> {
    let timestamp = (now / SECOND_MS).to_string();
    let prefix = format!("{id}.{timestamp}.");
    let sign = |key: &Vec<u8>| {
        format!("v1,{}", BASE64.encode(&hmac(Hash::Sha256, key, &[prefix.as_bytes(), body])))
    };
    let signatures: Vec<_> = settings.callback_key.get()?.both().map(sign).collect();
    Ok(vec![
        ("content-type", "application/json".into()),
        ("user-agent", USER_AGENT.into()),
        ("webhook-id", id.into()),
        ("webhook-timestamp", timestamp),
        ("webhook-signature", signatures.join(" ")),
    ])
}

impl Answer {
    pub(super) fn verdict(self, engine: Engine, now: i64) -> Verdict {
        match self {
            Self::EventSent | Self::Status { status: 200..=299, .. } => Verdict::Accepted,
            Self::Status { status, retry_after } => {
                let error = format!("HTTP {status}");
                match (engine, status) {
                    (_, 410) => Verdict::Final { error },
                    (Engine::Restate | Engine::Temporal | Engine::Inngest, 400 | 413) => {
                        Verdict::Final { error }
                    }
                    (Engine::Temporal, 404) => Verdict::NoSuchRun { error },
                    (_, 300..=399) => {
                        Verdict::retry(format!("{error}: redirects are not followed"))
                    }
                    _ => {
                        let wait = retry_after.and_then(|header| retry_after_ms(&header, now));
                        Verdict::Retry { error, not_before_ms: wait.unwrap_or(0) }
                    }
                }
            }
            Self::Unreachable => Verdict::retry("The connection failed"),
            Self::TimedOut => Verdict::retry(format!("No answer in {} s", ATTEMPT_MS / SECOND_MS)),
            Self::EventRefused(message) => {
                let error: String = message.chars().take(200).collect();
                if error.contains("instance.not_found") {
                    Verdict::NoSuchRun { error }
                } else {
                    Verdict::retry(error)
                }
            }
        }
    }
}

/// `Retry-After` is a number of seconds or an HTTP date.
fn retry_after_ms(header: &str, now: i64) -> Option<i64> {
    if let Ok(seconds) = header.parse::<u32>() {
        return Some(i64::from(seconds) * SECOND_MS);
    }
    let since_epoch = httpdate::parse_http_date(header).ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(i64::try_from(since_epoch.as_millis()).ok()? - now)
}
