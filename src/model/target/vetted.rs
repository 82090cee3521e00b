//! A target that has passed the API's checks, and the flat object that it is stored and sent as.

use serde::{Deserialize, Serialize};
use url::Url;

use super::request::TargetRequest;
use crate::base::error::{Error, Result};
use crate::model::engine::Engine;
use crate::model::ids::Kind;
use crate::model::orchestrator::Orchestrator;
use crate::model::relay;
use crate::model::settings::Settings;

/// Where a callback goes. The URL can be a credential, so there is no `Debug`.
///
/// Reading one ignores unknown fields, and fails if the known ones fit no variant.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "Flat", try_from = "Flat")]
pub enum Target {
    /// A URL that gets a signed POST, as it crosses between objects.
    Url {
        /// In the one spelling that targets are compared by.
        url: String,
        /// Whether callbacks leave the event out.
        omit_event: bool,
    },
    /// A URL, or a relay with a path, as an endpoint stores it.
    SealedUrl {
        /// Equal for equal URLs.
        url: SealedUrl,
        /// Whether callbacks leave the event out.
        omit_event: bool,
    },
    /// A relay, whose listener makes the POST.
    Relay {
        /// The relay's name.
        name: String,
        /// What the listener adds to its own URL.
        path: Option<String>,
        /// Whether callbacks leave the event out.
        omit_event: bool,
    },
    /// An entry of `ORCHESTRATORS`, which is looked up at each attempt.
    Orchestrator {
        /// The entry's name.
        name: String,
        /// What to wake there.
        run: Run,
        /// Whether callbacks leave the event out.
        omit_event: bool,
    },
}

/// A URL of which only the origin can be read without its endpoint's data key.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SealedUrl {
    /// The URL's scheme, host and port, or a relay's destination.
    pub origin: String,
    /// All of the URL, or the relay's path, bound to that origin.
    pub sealed: String,
}

/// How an orchestrator's engine knows the run that is waiting.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Run {
    /// The receiver finds the run itself, from the callback's body.
    Http,
    /// An instance of a Cloudflare Workflow.
    Workflow {
        /// The instance that gets the event.
        instance_id: String,
        /// The type that it waits for. `None`: the waiter's id.
        event_type: Option<String>,
    },
    /// A Restate invocation.
    Restate {
        /// The awakeable that it waits on.
        awakeable_id: String,
    },
    /// A Temporal workflow.
    Temporal {
        /// The workflow to signal.
        workflow_id: String,
        /// The signal's name.
        signal: String,
        /// One run of the workflow. `None`: the latest.
        run_id: Option<String>,
    },
    /// An Inngest function run.
    Inngest {
        /// The signal that it waits for.
        signal: String,
    },
    /// A task of a Step Functions execution.
    StepFunctions(TaskToken),
}

/// What names a task to Step Functions. With it, anyone in the account could end the task.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum TaskToken {
    /// As it crosses between objects.
    Plain(String),
    /// As an endpoint stores it, bound to its orchestrator's name.
    Sealed(String),
}

impl Target {
    /// Whether it is an adapter's, whose callback only wakes the run. Such a run has a timer of its
    /// own to fall back on, and often ends before all its waiters do.
    pub fn only_wakes(&self) -> bool {
        let has_adapter = !matches!(self.engine(), Engine::Http | Engine::StepFunctions)
            || self.is_vercel_webhook();
        has_adapter && self.omit_event() && self.custom_signal().is_none()
    }

    /// A sealed URL is not known to be one.
    fn is_vercel_webhook(&self) -> bool {
        match self {
            Self::Url { url: place, .. } | Self::Relay { path: Some(place), .. } => {
                place.contains("/.well-known/workflow/v1/webhook/")
            }
            _ => false,
        }
    }

    /// Whether its first callback uses it up, so that a stream must keep it for its ending.
    pub fn takes_one_call(&self) -> bool {
        self.engine() == Engine::StepFunctions
    }

    /// Whether the target asked for callbacks without the event.
    pub fn omit_event(&self) -> bool {
        match self {
            Self::Url { omit_event, .. }
            | Self::SealedUrl { omit_event, .. }
            | Self::Relay { omit_event, .. }
            | Self::Orchestrator { omit_event, .. } => *omit_event,
        }
    }

    /// What may be shown or logged, and what senders are named by: the origin or the name.
    pub fn destination(&self) -> String {
        match self {
            Self::Url { url, .. } => {
                Url::parse(url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
            }
            Self::SealedUrl { url, .. } => url.origin.clone(),
            Self::Relay { name, .. } => relay::destination(name),
            Self::Orchestrator { name, .. } => name.clone(),
        }
    }

    /// The entry that it names. `None` for a plain URL, and while the entry is missing or broken.
    pub fn orchestrator<'a>(&self, settings: &'a Settings) -> Option<&'a Orchestrator> {
        match self {
            Self::Url { .. } | Self::SealedUrl { .. } | Self::Relay { .. } => None,
            Self::Orchestrator { name, .. } => settings.orchestrators.get(name).ok()?,
        }
    }

    /// The field that names its signal or event, and that name, unless it is one that hookwait's
    /// adapters listen for. Those only make a run read its waiter again.
    pub fn custom_signal(&self) -> Option<(&'static str, &str)> {
        let Self::Orchestrator { run, .. } = self else { return None };
        let (field, name, is_ours) = match run {
            Run::Temporal { signal, .. } => ("signal", signal, signal == "hookwait"),
            Run::Inngest { signal } => ("signal", signal, signal.starts_with("hookwait/")),
            Run::Workflow { event_type: Some(name), .. } => {
                ("eventType", name, name.starts_with(Kind::Waiter.prefix()))
            }
            Run::Workflow { event_type: None, .. }
            | Run::Http
            | Run::Restate { .. }
            | Run::StepFunctions(_) => return None,
        };
        (!is_ours).then_some((field, name))
    }

    /// The kind of call that it takes, which is known even while its entry is broken.
    pub fn engine(&self) -> Engine {
        match self {
            Self::Url { .. } | Self::SealedUrl { .. } | Self::Relay { .. } => Engine::Http,
            Self::Orchestrator { run, .. } => match run {
                Run::Http => Engine::Http,
                Run::Workflow { .. } => Engine::Workflow,
                Run::Restate { .. } => Engine::Restate,
                Run::Temporal { .. } => Engine::Temporal,
                Run::Inngest { .. } => Engine::Inngest,
                Run::StepFunctions(_) => Engine::StepFunctions,
            },
        }
    }
}

impl TargetRequest {
    /// The target that was asked for, if it can be called. Errors name `field`.
    pub fn vetted(self, field: &str, settings: &Settings) -> Result<Target> {
        let fields = self.checked(field, settings)?;
        Flat { fields, sealed_url: None, sealed_task_token: None }
            .try_into()
            .map_err(|problem| Error::invalid(field, problem))
    }
}

/// A flattened struct is shown only the fields that it knows, so it has none to refuse.
#[derive(Serialize, Deserialize)]
struct Flat {
    #[serde(rename = "sealedUrl", skip_serializing_if = "Option::is_none")]
    sealed_url: Option<SealedUrl>,
    #[serde(rename = "sealedTaskToken", skip_serializing_if = "Option::is_none")]
    sealed_task_token: Option<String>,
    #[serde(flatten)]
    fields: TargetRequest,
}

impl TryFrom<Flat> for Target {
    type Error = &'static str;

    fn try_from(flat: Flat) -> std::result::Result<Self, Self::Error> {
        const MISFIT: &str = "is no kind of target that this release knows";
        let Flat { sealed_url, sealed_task_token, fields: it } = flat;
        let omit_event = it.omit_event == Some(true);
        let task = sealed_task_token.map(TaskToken::Sealed).or(it.task_token.map(TaskToken::Plain));
        let run = match (it.instance_id, it.awakeable_id, it.workflow_id, it.signal, task) {
            (None, None, None, None, None) => Run::Http,
            (Some(instance_id), None, None, None, None) => {
                Run::Workflow { instance_id, event_type: it.event_type }
            }
            (None, Some(awakeable_id), None, None, None) => Run::Restate { awakeable_id },
            (None, None, Some(workflow_id), Some(signal), None) => {
                Run::Temporal { workflow_id, signal, run_id: it.run_id }
            }
            (None, None, None, Some(signal), None) => Run::Inngest { signal },
            (None, None, None, None, Some(token)) => Run::StepFunctions(token),
            _ => return Err(MISFIT),
        };
        match (it.url, sealed_url, it.relay, it.orchestrator, run) {
            (Some(url), None, None, None, Run::Http) => Ok(Self::Url { url, omit_event }),
            (None, Some(url), None, None, Run::Http) => Ok(Self::SealedUrl { url, omit_event }),
            (None, None, Some(name), None, Run::Http) => {
                Ok(Self::Relay { name, path: it.path, omit_event })
            }
            (None, None, None, Some(name), run) => Ok(Self::Orchestrator { name, run, omit_event }),
            _ => Err(MISFIT),
        }
    }
}

impl From<Target> for Flat {
    fn from(target: Target) -> Self {
        let omit_event = target.omit_event().then_some(true);
        let common = TargetRequest { omit_event, ..TargetRequest::default() };
        let (mut sealed_url, mut sealed_task_token) = (None, None);
        let fields = match target {
            Target::Url { url, .. } => TargetRequest { url: Some(url), ..common },
            Target::SealedUrl { url, .. } => {
                sealed_url = Some(url);
                common
            }
            Target::Relay { name, path, .. } => TargetRequest { relay: Some(name), path, ..common },
            Target::Orchestrator { name, run, .. } => {
                if let Run::StepFunctions(TaskToken::Sealed(token)) = &run {
                    sealed_task_token = Some(token.clone());
                }
                TargetRequest { orchestrator: Some(name), ..common }.waking(run)
            }
        };
        Self { sealed_url, sealed_task_token, fields }
    }
}

impl TargetRequest {
    fn waking(self, run: Run) -> Self {
        match run {
            Run::Http | Run::StepFunctions(TaskToken::Sealed(_)) => self,
            Run::Workflow { instance_id, event_type } => {
                Self { instance_id: Some(instance_id), event_type, ..self }
            }
            Run::Restate { awakeable_id } => Self { awakeable_id: Some(awakeable_id), ..self },
            Run::Temporal { workflow_id, signal, run_id } => {
                Self { workflow_id: Some(workflow_id), signal: Some(signal), run_id, ..self }
            }
            Run::Inngest { signal } => Self { signal: Some(signal), ..self },
            Run::StepFunctions(TaskToken::Plain(token)) => Self { task_token: Some(token), ..self },
        }
    }
}
