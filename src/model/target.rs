//! A target: the place to call when a waiter settles or a subscriber takes a delivery.

use serde::{Deserialize, Serialize};
use url::{Host, Url};

use crate::base::error::{Error, Result};
use crate::base::limits::TARGET_FIELD_BYTES;
use crate::model::orchestrator::{Engine, Orchestrator};
use crate::model::settings::Settings;

/// Names that only ever resolve inside a private network.
const PRIVATE_SUFFIXES: &[&str] =
    &[".localhost", ".local", ".localdomain", ".internal", ".lan", ".home", ".corp", ".arpa"];
/// Cloudflare Workflows' limit on an event's type.
const EVENT_TYPE_CHARS: usize = 100;

/// As the API takes it and as it is stored. The URL can be a credential, so there is no `Debug`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(
    rename_all = "camelCase",
    deny_unknown_fields,
    expecting = "an object with a url or an orchestrator"
)]
pub struct Target {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orchestrator: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awakeable_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omit_event: Option<bool>,
}

impl Target {
    /// Checks that the target can be called, and gives it the one spelling that it is compared by.
    pub fn vetted(mut self, field: &str, settings: &Settings) -> Result<Self> {
        settings.callback_key.get()?;
        let engine = match (&self.url, &self.orchestrator) {
            (Some(url), None) => {
                let url = public_url(url, *settings.allow_loopback.get()?)
                    .map_err(|problem| Error::invalid(&format!("{field}.url"), problem))?;
                self.url = Some(url.into());
                Engine::Http
            }
            (None, Some(name)) => {
                let unknown = || {
                    let problem = format!("ORCHESTRATORS has no entry named {name:?}");
                    Error::invalid(&format!("{field}.orchestrator"), problem)
                };
                settings.orchestrators.get(name)?.ok_or_else(unknown)?.engine
            }
            _ => return Err(Error::invalid(field, "give either `url` or `orchestrator`")),
        };
        self.check_fields(engine)
            .map_err(|(name, problem)| Error::invalid(&format!("{field}.{name}"), problem))?;
        self.omit_event = self.omit_event.filter(|omit| *omit);
        Ok(self)
    }

    /// What may be shown or logged, and what senders are named by: the origin or the name.
    pub fn destination(&self) -> String {
        let origin = || Some(Url::parse(self.url.as_ref()?).ok()?.origin().ascii_serialization());
        self.orchestrator.clone().or_else(origin).unwrap_or_default()
    }

    /// `None` for a plain URL, and while the entry is missing or broken.
    pub fn orchestrator<'a>(&self, settings: &'a Settings) -> Option<&'a Orchestrator> {
        settings.orchestrators.get(self.orchestrator.as_ref()?).ok()?
    }

    /// Told from the fields, so that it is known even while the orchestrator's entry is broken.
    pub fn engine(&self) -> Engine {
        match self {
            Self { instance_id: Some(_), .. } => Engine::Workflow,
            Self { awakeable_id: Some(_), .. } => Engine::Restate,
            Self { workflow_id: Some(_), .. } => Engine::Temporal,
            Self { signal: Some(_), .. } => Engine::Inngest,
            _ => Engine::Http,
        }
    }

    fn check_fields(&self, engine: Engine) -> std::result::Result<(), (&'static str, String)> {
        let (required, optional) = engine.target_fields();
        let fields = [
            ("instanceId", &self.instance_id),
            ("eventType", &self.event_type),
            ("awakeableId", &self.awakeable_id),
            ("workflowId", &self.workflow_id),
            ("signal", &self.signal),
            ("runId", &self.run_id),
        ];
        for (name, value) in fields {
            let problem = match value {
                None if required.contains(&name) => {
                    Some(format!("is required for a target of type {}", engine.name()))
                }
                None => None,
                Some(_) if !required.contains(&name) && !optional.contains(&name) => {
                    Some(format!("is not a field of a target of type {}", engine.name()))
                }
                // Its router unescapes the path before it splits it, so no such call could arrive.
                Some(value) if engine == Engine::Temporal && value.contains('/') => {
                    Some("cannot hold a slash: Temporal's HTTP API cannot address it".into())
                }
                Some(value) => value_problem(name, value),
            };
            if let Some(problem) = problem {
                return Err((name, problem));
            }
        }
        Ok(())
    }
}

fn value_problem(name: &str, value: &str) -> Option<String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if value.is_empty() || value.len() > TARGET_FIELD_BYTES {
        Some(format!("must have 1 to {TARGET_FIELD_BYTES} bytes"))
    } else if value == "." || value == ".." {
        // A URL's path reads these as steps, however they are escaped.
        Some("cannot be `.` or `..`".into())
    } else if name == "eventType" && (value.len() > EVENT_TYPE_CHARS || !value.chars().all(is_word))
    {
        Some(format!("must be at most {EVENT_TYPE_CHARS} of letters, digits, `_` and `-`"))
    } else {
        None
    }
}

/// A URL that we are willing to call. The error never quotes it.
pub fn public_url(text: &str, allow_loopback: bool) -> std::result::Result<Url, String> {
    if text.len() > TARGET_FIELD_BYTES {
        return Err(format!("must have at most {TARGET_FIELD_BYTES} bytes"));
    }
    let mut url = Url::parse(text).map_err(|problem| format!("is not a URL ({problem})"))?;
    url.set_fragment(None);
    let (is_loopback, is_public) = match url.host() {
        Some(Host::Domain(name)) => {
            let name = name.trim_end_matches('.');
            let is_private = PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
            (name == "localhost", name.contains('.') && !is_private)
        }
        Some(Host::Ipv4(address)) => (address.is_loopback(), false),
        Some(Host::Ipv6(address)) => (address.is_loopback(), false),
        None => (false, false),
    };
    let problem = match url.scheme() {
        _ if !url.username().is_empty() || url.password().is_some() => "must have no user info",
        "http" | "https" if is_loopback && allow_loopback => return Ok(url),
        "https" if is_public => return Ok(url),
        _ if is_loopback => "is on loopback, which needs ALLOW_LOOPBACK_CALLBACKS (local use only)",
        "https" => "must have a public host name, not an IP address or a private name",
        _ => "must start with https://",
    };
    Err(problem.into())
}
