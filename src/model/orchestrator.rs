//! Named orchestrators, as the `ORCHESTRATORS` setting gives them.

use std::collections::BTreeMap;

use serde::Deserialize;
use url::Url;

use crate::base::error::{Error, Result};
use crate::base::http::Headers;
use crate::base::input::{bad_name, is_name};
use crate::model::aws::{AwsAccess, is_region, step_functions_url};
use crate::model::engine::Engine;
use crate::model::environment::{Environment, Vars, misconfigured};
use crate::model::public_url::public_url;
use crate::model::relay;

const INNGEST_URL: &str = "https://api.inngest.com";
/// A service binding ignores the origin, but a request must have one.
const BINDING_URL: &str = "https://hookwait.invalid/";
/// With those that sign a call, the headers that no entry may set.
const OUR_HEADERS: [&str; 6] =
    ["connection", "content-length", "content-type", "host", "transfer-encoding", "user-agent"];

/// One entry, as it is written.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct OrchestratorSetting {
    r#type: Engine,
    url: Option<String>,
    binding: Option<String>,
    relay: Option<String>,
    path: Option<String>,
    token_secret: Option<String>,
    #[serde(default)]
    secret_headers: BTreeMap<String, String>,
    namespace: Option<String>,
    region: Option<String>,
    access_key_id_secret: Option<String>,
    secret_access_key_secret: Option<String>,
    session_token_secret: Option<String>,
    #[serde(default)]
    batch: bool,
    max_event_bytes: Option<serde_json::Value>,
    signals: Option<Vec<String>>,
    #[serde(default)]
    keys: Vec<String>,
}

/// A place that runs workflows, as a checked entry of `ORCHESTRATORS`.
pub struct Orchestrator {
    /// The kind of call that it takes.
    pub engine: Engine,
    /// Whether waiters that settle together share one callback.
    pub batch: bool,
    /// A larger event is left out of its callbacks.
    pub max_event_bytes: Option<usize>,
    /// Where calls go, or what the engine's own paths go under.
    pub url: Url,
    /// The service or Workflow binding that calls go through.
    pub binding: Option<String>,
    /// The relay that calls go through. Only the path of `url` then counts.
    pub relay: Option<String>,
    /// Its bearer token and its secret headers, by lower-case name.
    pub headers: Headers,
    /// Temporal's namespace.
    pub namespace: String,
    /// What calls to Step Functions are signed with.
    pub aws: Option<AwsAccess>,
    /// The signals or event types that a run's key may send, besides hookwait's own.
    signals: Vec<String>,
    /// The names of the keys with a scope that may do more there than wake a run.
    keys: Vec<String>,
}

/// All of `ORCHESTRATORS`. Each entry keeps its own error, so a bad one stops only the targets that
/// name it.
pub struct Orchestrators {
    entries: Result<BTreeMap<String, Result<Orchestrator>>>,
    /// By relay. It is read from broken entries too, since their listeners still run.
    engines_behind: BTreeMap<String, String>,
}

impl Orchestrators {
    /// Reads and checks every entry.
    pub fn read(env: &dyn Environment, allow_loopback: bool) -> Self {
        let text = Vars(env).text("ORCHESTRATORS").unwrap_or_else(|| "{}".into());
        let Ok(entries) = serde_json::from_str::<BTreeMap<String, serde_json::Value>>(&text) else {
            let entries = Err(misconfigured("ORCHESTRATORS", "must be a JSON object of entries"));
            return Self { entries, engines_behind: BTreeMap::new() };
        };
        let engines_behind = entries
            .iter()
            .filter(|(_, entry)| Engine::deserialize(&entry["type"]).ok() != Some(Engine::Http))
            .filter_map(|(name, entry)| Some((entry["relay"].as_str()?.to_owned(), name.clone())))
            .collect();
        let parsed = entries.into_iter().map(|(name, entry)| {
            let orchestrator = Orchestrator::read(entry, env, allow_loopback).map_err(|problem| {
                misconfigured(&format!("ORCHESTRATORS.{name}"), format!("is not usable: {problem}"))
            });
            (name, orchestrator)
        });
        Self { entries: Ok(parsed.collect()), engines_behind }
    }

    /// The entry of this name, if there is one, or what is wrong with it.
    pub fn get(&self, name: &str) -> Result<Option<&Orchestrator>> {
        let entries = self.entries.as_ref().map_err(Error::clone)?;
        entries.get(name).map(|entry| entry.as_ref().map_err(Error::clone)).transpose()
    }

    /// The name of an entry that reaches a workflow engine's own API through this relay.
    pub fn engine_behind(&self, relay: &str) -> Result<Option<&str>> {
        self.entries.as_ref().map_err(Error::clone)?;
        Ok(self.engines_behind.get(relay).map(String::as_str))
    }

    /// Every entry by name, or what is wrong with the first that is.
    pub fn all(&self) -> Result<Vec<(&str, &Orchestrator)>> {
        let entries = self.entries.as_ref().map_err(Error::clone)?.iter();
        entries.map(|(name, it)| Ok((name.as_str(), it.as_ref().map_err(Error::clone)?))).collect()
    }
}

type Checked<T> = std::result::Result<T, String>;

impl Orchestrator {
    /// Whether its `signals` has this name.
    pub fn lists_signal(&self, signal: &str) -> bool {
        is_listed(&self.signals, signal)
    }

    /// Whether its `keys` has this name.
    pub fn lists_key(&self, name: &str) -> bool {
        is_listed(&self.keys, name)
    }

    fn read(
        entry: serde_json::Value,
        env: &dyn Environment,
        allow_loopback: bool,
    ) -> Checked<Self> {
        let entry: OrchestratorSetting = crate::base::input::from_value(entry)?;
        entry.check_fields_fit_type()?;
        if let Some(binding) = entry.binding.as_ref().filter(|name| !env.has_binding(name)) {
            return Err(format!("the Worker has no binding named {binding}"));
        }
        let is_aws = entry.r#type == Engine::StepFunctions;
        let aws = is_aws.then(|| entry.aws_access(env)).transpose()?;
        let url = entry.base_url(allow_loopback)?;
        let max_event_bytes = entry.max_event_bytes.as_ref().map(|bytes| {
            let text = bytes.as_str().map_or_else(|| bytes.to_string(), str::to_owned);
            text.parse().map_err(|_| "maxEventBytes must be a whole number")
        });
        Ok(Self {
            engine: entry.r#type,
            batch: entry.batch,
            max_event_bytes: max_event_bytes.transpose()?,
            url,
            headers: entry.headers(env)?,
            binding: entry.binding,
            relay: entry.relay,
            namespace: entry.namespace.unwrap_or_else(|| "default".into()),
            aws,
            signals: entry.signals.unwrap_or_default(),
            keys: entry.keys,
        })
    }
}

/// An entry that ends in `*` stands for all the names that start so.
fn is_listed(list: &[String], name: &str) -> bool {
    list.iter().any(|listed| match listed.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == listed,
    })
}

impl OrchestratorSetting {
    fn base_url(&self, allow_loopback: bool) -> Checked<Url> {
        let url = match (&self.relay, &self.url, &self.binding, self.r#type) {
            (Some(name), None, None, _) if !is_name(name) => return Err(bad_name("relay").message),
            (Some(_), None, None, _) => {
                let url = relay::url_with(self.path.as_deref().unwrap_or("/"));
                return url.map_err(|problem| format!("path {problem}"));
            }
            (Some(_), ..) => return Err("relay takes the place of url and binding".into()),
            _ if self.path.is_some() => return Err("path is only for an entry with a relay".into()),
            (_, Some(url), Some(_), _) => Url::parse(url).map_err(|problem| problem.to_string()),
            (_, Some(url), None, _) => public_url(url, allow_loopback),
            (_, None, Some(_), _) => public_url(BINDING_URL, false),
            (_, None, None, Engine::Inngest) => public_url(INNGEST_URL, false),
            (_, None, None, _) => match &self.region {
                Some(region) => public_url(&step_functions_url(region), false),
                None => Err("is required".into()),
            },
        };
        url.map_err(|problem| format!("url {problem}"))
    }

    fn headers(&self, env: &dyn Environment) -> Checked<Headers> {
        let mut headers = Headers::new();
        if let Some(name) = &self.token_secret {
            headers.insert(
                "authorization".into(),
                format!("Bearer {}", secret("tokenSecret", name, env)?),
            );
        }
        for (header, name) in &self.secret_headers {
            let is_word = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
            if header.is_empty() || !header.chars().all(is_word) {
                return Err(
                    "secretHeaders: a header's name has only letters, digits, `-` and `_`".into()
                );
            }
            let (field, header) = (format!("secretHeaders.{header}"), header.to_ascii_lowercase());
            let value = secret(&field, name, env)?;
            let is_ours = header.starts_with("webhook-") || OUR_HEADERS.contains(&&*header);
            if is_ours || headers.insert(header, value).is_some() {
                return Err(format!("{field}: every call has this header already"));
            }
        }
        Ok(headers)
    }

    fn aws_access(&self, env: &dyn Environment) -> Checked<AwsAccess> {
        let region = self.region.clone().filter(|region| is_region(region));
        let read = |field, name: &Option<String>| {
            name.as_ref().map(|name| secret(field, name, env)).transpose()
        };
        let required = |field, name| read(field, name)?.ok_or(format!("{field} is required"));
        Ok(AwsAccess {
            region: region.ok_or("region must name an AWS region, such as us-east-1")?,
            access_key_id: required("accessKeyIdSecret", &self.access_key_id_secret)?,
            secret_access_key: required("secretAccessKeySecret", &self.secret_access_key_secret)?,
            session_token: read("sessionTokenSecret", &self.session_token_secret)?,
        })
    }

    fn check_fields_fit_type(&self) -> Checked<()> {
        let engine = self.r#type;
        let is_workflow = engine == Engine::Workflow;
        if is_workflow && self.binding.is_none() {
            return Err("binding is required".into());
        }
        let is_aws = engine == Engine::StepFunctions;
        let has_signals = matches!(engine, Engine::Workflow | Engine::Temporal | Engine::Inngest);
        let misfits = [
            ("url", self.url.is_some() && is_workflow),
            ("binding", self.binding.is_some() && is_aws),
            ("relay", self.relay.is_some() && (is_workflow || is_aws)),
            ("tokenSecret", self.token_secret.is_some() && (is_workflow || is_aws)),
            ("secretHeaders", !self.secret_headers.is_empty() && (is_workflow || is_aws)),
            ("batch", self.batch && engine != Engine::Http),
            ("namespace", self.namespace.is_some() && engine != Engine::Temporal),
            ("signals", self.signals.is_some() && !has_signals),
            ("region", self.region.is_some() && !is_aws),
            ("accessKeyIdSecret", self.access_key_id_secret.is_some() && !is_aws),
            ("secretAccessKeySecret", self.secret_access_key_secret.is_some() && !is_aws),
            ("sessionTokenSecret", self.session_token_secret.is_some() && !is_aws),
        ];
        match misfits.into_iter().find(|(_, misfit)| *misfit) {
            Some((field, _)) => Err(format!("type {engine} takes no {field}")),
            None => Ok(()),
        }
    }
}

/// The value of the Worker secret that `field` names.
fn secret(field: &str, secret_name: &str, env: &dyn Environment) -> Checked<String> {
    const OUR_SECRETS: [&str; 5] = ["API_KEY", "WAITER_KEY", "MASTER_KEY", "ID_KEY", "CALLBACK"];
    let ours = secret_name.strip_prefix("HOOKWAIT_");
    if ours.is_some_and(|rest| OUR_SECRETS.iter().any(|name| rest.starts_with(name))) {
        return Err(format!("{field} may not name one of hookwait's own secrets"));
    }
    let value = Vars(env).text(secret_name).ok_or_else(|| {
        // Someone who pasted the token itself here must not find it in an error.
        let is_aws_key_id = secret_name.starts_with("AKIA") || secret_name.starts_with("ASIA");
        let looks_like_a_name =
            !is_aws_key_id && secret_name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
        let shown = if looks_like_a_name { secret_name } else { "that it names" };
        format!("{field}: the secret {shown} is not set")
    })?;
    // A listener's `fetch` would refuse it, with an error that quotes it.
    if !value.chars().all(|c| c == ' ' || c.is_ascii_graphic()) {
        return Err(format!("{field}: its secret must be one line of ASCII"));
    }
    Ok(value)
}
