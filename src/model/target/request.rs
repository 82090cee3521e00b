//! A target as the API takes it, and the checks on its fields.

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::base::input::{bad_name, is_name};
use crate::base::limits::TARGET_FIELD_BYTES;
use crate::model::engine::Engine;
use crate::model::orchestrator::Orchestrator;
use crate::model::public_url::public_url;
use crate::model::relay;
use crate::model::settings::Settings;

/// Cloudflare Workflows' limit on an event's type.
const EVENT_TYPE_CHARS: usize = 100;

/// JSON drops a field whose value is undefined, so the caller may believe that they gave one.
const NO_DESTINATION: &str = "does not say where to call back. It needs a `url`, a `relay` or an \
                              `orchestrator`. If you gave one, its value was null or undefined";
const SEVERAL_DESTINATIONS: &str = "may have only one of `url`, `relay` and `orchestrator`";

/// Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes.
// A URL or a task token is a credential, so there is no `Debug`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(rename = "Target", transform = split_by_engine))]
#[serde(
    rename_all = "camelCase",
    deny_unknown_fields,
    expecting = "an object with a url, a relay or an orchestrator"
)]
pub struct TargetRequest {
    /// A public https URL that gets a signed POST.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The name of a relay, whose listeners pass the callback on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relay: Option<String>,
    /// With a `relay`: what its listener adds to the URL that it forwards to, such as `/resume`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The name of an entry in `ORCHESTRATORS`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub orchestrator: Option<String>,
    /// Cloudflare Workflows: the instance that gets the event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_id: Option<String>,
    /// Cloudflare Workflows: the event's type. The waiter's id by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_type: Option<String>,
    /// Restate: the awakeable to resolve.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awakeable_id: Option<String>,
    /// Temporal: the workflow to signal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow_id: Option<String>,
    /// Temporal and Inngest: the signal's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    /// Temporal: one run of the workflow. The latest by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    /// AWS Step Functions: the token of the task that waits. It is stored sealed, and never shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_token: Option<String>,
    /// Leaves the event out of the callback.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omit_event: Option<bool>,
}

impl TargetRequest {
    /// The entry that it names. `None` for a plain URL, and while the entry is missing or broken.
    pub fn orchestrator<'a>(&self, settings: &'a Settings) -> Option<&'a Orchestrator> {
        settings.orchestrators.get(self.orchestrator.as_ref()?).ok()?
    }

    /// Checks that the target can be called, and gives its URL or path the one spelling.
    pub(super) fn checked(mut self, field: &str, settings: &Settings) -> Result<Self> {
        settings.callback_key.get()?;
        let bad_path = |problem| Error::invalid(&format!("{field}.path"), problem);
        let engine = match (&self.url, &self.relay, &self.orchestrator) {
            (_, None, _) if self.path.is_some() => {
                return Err(bad_path("is only for a target that has a `relay`".into()));
            }
            (None, Some(name), None) if !is_name(name) => {
                return Err(bad_name(&format!("{field}.relay")));
            }
            (None, Some(_), None) => {
                let url =
                    self.path.as_deref().map(relay::url_with).transpose().map_err(bad_path)?;
                self.path = url.map(|url| relay::path_of(&url).into());
                Engine::Http
            }
            (Some(url), None, None) => {
                let url = public_url(url, *settings.allow_loopback.get()?)
                    .map_err(|problem| Error::invalid(&format!("{field}.url"), problem))?;
                self.url = Some(url.into());
                Engine::Http
            }
            (None, None, Some(name)) => {
                let unknown = || {
                    let problem = format!("ORCHESTRATORS has no entry named {name:?}");
                    Error::invalid(&format!("{field}.orchestrator"), problem)
                };
                settings.orchestrators.get(name)?.ok_or_else(unknown)?.engine
            }
            (None, None, None) => return Err(Error::invalid(field, NO_DESTINATION)),
            _ => return Err(Error::invalid(field, SEVERAL_DESTINATIONS)),
        };
        self.check_fields(engine)
            .map_err(|(name, problem)| Error::invalid(&format!("{field}.{name}"), problem))?;
        Ok(self)
    }

    fn check_fields(&self, engine: Engine) -> std::result::Result<(), (&'static str, String)> {
        let (required, optional) = fields_of(engine);
        let fields = [
            ("instanceId", &self.instance_id),
            ("eventType", &self.event_type),
            ("awakeableId", &self.awakeable_id),
            ("workflowId", &self.workflow_id),
            ("signal", &self.signal),
            ("runId", &self.run_id),
            ("taskToken", &self.task_token),
        ];
        for (name, value) in fields {
            let problem = match value {
                None if required.contains(&name) => {
                    Some(format!("is required for a target of type {engine}"))
                }
                None => None,
                Some(_) if !required.contains(&name) && !optional.contains(&name) => {
                    Some(format!("is not a field of a target of type {engine}"))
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

/// The required and the optional fields of a target.
fn fields_of(engine: Engine) -> (&'static [&'static str], &'static [&'static str]) {
    match engine {
        Engine::Http => (&[], &[]),
        Engine::Workflow => (&["instanceId"], &["eventType"]),
        Engine::Restate => (&["awakeableId"], &[]),
        Engine::Temporal => (&["workflowId", "signal"], &["runId"]),
        Engine::Inngest => (&["signal"], &[]),
        Engine::StepFunctions => (&["taskToken"], &[]),
    }
}

/// Rewrites the schema as one object for a URL, one for a relay and one for each engine, with just its fields.
#[cfg(not(target_arch = "wasm32"))]
fn split_by_engine(schema: &mut schemars::Schema) {
    use serde_json::{Map, json};

    let all = schema.remove("properties").unwrap_or_default();
    let object = |address, (required, optional): (&[&str], &[&str])| {
        let required = [&[address], required].concat();
        let names = required.iter().chain(optional).chain(&["omitEvent"]);
        let fields: Map<_, _> = names.map(|it| ((*it).into(), json!(all.get(it)))).collect();
        let mut object = json!({ "type": "object", "required": required, "properties": fields });
        for name in required {
            if let Some(kind) = object.pointer_mut(&format!("/properties/{name}/type")) {
                *kind = "string".into();
            }
        }
        object
    };
    let engines = <Engine as strum::VariantArray>::VARIANTS.iter();
    let mut objects =
        vec![object("url", fields_of(Engine::Http)), object("relay", (&[], &["path"]))];
    objects.extend(engines.map(|engine| object("orchestrator", fields_of(*engine))));
    *schema =
        schemars::json_schema!({ "description": schema.get("description"), "oneOf": objects });
}

fn value_problem(name: &str, value: &str) -> Option<String> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if value.is_empty() || value.len() > TARGET_FIELD_BYTES {
        Some(format!("must have 1 to {TARGET_FIELD_BYTES} bytes"))
    } else if value == "." || value == ".." {
        // A URL's path reads these as steps, however they are escaped.
        Some("cannot be `.` or `..`".into())
    } else if name == "taskToken" && value.starts_with(['$', '{']) {
        // The usual slip in a state machine, after which the run would wait in vain.
        Some("is an expression that the state machine did not evaluate".into())
    } else if name == "eventType" && (value.len() > EVENT_TYPE_CHARS || !value.chars().all(is_word))
    {
        Some(format!("must be at most {EVENT_TYPE_CHARS} of letters, digits, `_` and `-`"))
    } else {
        None
    }
}
