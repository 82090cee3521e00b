//! What an engine's answer means for the callback: done, worth a retry, or refused for good.

use std::time::UNIX_EPOCH;

use super::runtime::Answer;
use super::step_functions;
use crate::base::limits::{ATTEMPT_MS, SECOND_MS};
use crate::event::shorten;
use crate::model::engine::Engine;
use crate::model::messages::sender::{CONNECTION_FAILED, NO_ANSWER, RUN_NOT_WAITING, Verdict};
use crate::model::target::{Run, Target};

impl Answer {
    pub(super) fn verdict(self, target: &Target, now: i64) -> Verdict {
        let engine = target.engine();
        let no_such_run = |error: String| Verdict::NoSuchRun {
            error: if target.only_wakes() { format!("{RUN_NOT_WAITING} ({error})") } else { error },
        };
        match self {
            Self::EventSent | Self::Status { status: 200..=299, .. } => Verdict::Accepted,
            Self::Status { status, retry_after } => {
                let error = format!("HTTP {status}");
                match (engine, status) {
                    (_, 410) => Verdict::Final { error },
                    (Engine::Restate | Engine::Temporal | Engine::Inngest, 400 | 413) => {
                        Verdict::Final { error }
                    }
                    (Engine::Temporal, 404) => no_such_run(error),
                    (Engine::Inngest | Engine::Http, 404) if target.only_wakes() => {
                        no_such_run(error)
                    }
                    (_, 300..=399) => not_followed(status),
                    _ => {
                        let wait = retry_after.and_then(|header| retry_after_ms(&header, now));
                        Verdict::Retry { error, not_before_ms: wait.unwrap_or(0) }
                    }
                }
            }
            Self::AwsRefused { status, error_type } => step_functions::verdict(status, &error_type),
            Self::Moved { status, .. } => not_followed(status),
            Self::Unreachable => Verdict::retry(CONNECTION_FAILED),
            Self::TimedOut => {
                Verdict::retry(format!("{NO_ANSWER} in {} s", ATTEMPT_MS / SECOND_MS))
            }
            Self::EventRefused(message) => {
                let error: String = message.chars().take(200).collect();
                if error.contains("instance.not_found") {
                    no_such_run(format!("{error}: {}", no_instance(target)))
                } else if error.contains("instance.in_finite_state") {
                    no_such_run(error)
                } else {
                    Verdict::retry(error)
                }
            }
        }
    }
}

fn not_followed(status: u16) -> Verdict {
    let rule = "redirects are not followed, but for one 307 or 308 to the same origin";
    Verdict::retry(format!("HTTP {status}: {rule}"))
}

fn no_instance(target: &Target) -> String {
    let id = match target {
        Target::Orchestrator { run: Run::Workflow { instance_id, .. }, .. } => instance_id.as_str(),
        _ => "",
    };
    format!(
        "the bound Workflow has no instance {:?}. Check the binding's `script_name`. Locally, both \
         Workers must run in one process, as `hookwait dev` runs them",
        shorten(id)
    )
}

/// `Retry-After` is a number of seconds or an HTTP date.
fn retry_after_ms(header: &str, now: i64) -> Option<i64> {
    if let Ok(seconds) = header.parse::<u32>() {
        return Some(i64::from(seconds) * SECOND_MS);
    }
    let since_epoch = httpdate::parse_http_date(header).ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(i64::try_from(since_epoch.as_millis()).ok()? - now)
}
