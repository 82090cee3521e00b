//! The deployment's vars and secrets. Each is parsed alone and keeps its own error, so a bad one
//! stops only the routes that need it.

use data_encoding::BASE64;
use url::Url;

use crate::base::error::Result;
use crate::base::limits::DAY_MS;
use crate::base::time::parse_duration;
use crate::model::environment::{Environment, Setting, Vars, misconfigured};
use crate::model::ids::{INGEST_PATH, IdKey, Kind};
use crate::model::orchestrator::Orchestrators;
use crate::model::place::JURISDICTIONS;
use crate::model::public_url::public_url;
use crate::model::relay;
use crate::model::rotating::Rotating;
use crate::model::seal::MasterKey;

/// What a Durable Object can store on the paid plan.
const PLATFORM_STORAGE_BYTES: i64 = 10_000_000_000;

/// Everything that an operator can set.
pub struct Settings {
    /// Opens every route of the API.
    pub api_key: Setting<Rotating<String>>,
    /// Opens only the routes that a workflow run needs.
    pub waiter_key: Setting<Option<Rotating<String>>>,
    /// Seals endpoints' secrets, and the keys to their targets' URLs.
    pub master_key: Setting<MasterKey>,
    /// Makes and checks ids and ingest URLs.
    pub id_key: Setting<IdKey>,
    /// Signs callbacks.
    pub callback_key: Setting<Rotating<Vec<u8>>>,
    /// Where alerts are posted. It is a credential, so it is never stored, shown or logged.
    pub alert_url: Setting<Option<String>>,
    /// The origin of the URLs that the API gives out. `None`: the request's own.
    pub public_url: Setting<Option<String>>,
    /// Cloudflare's id for this version of the Worker, by which a deploy knows its own upload.
    pub upload_id: Option<String>,
    /// The legal region that all objects are kept in. `None`: wherever Cloudflare puts them.
    pub jurisdiction: Setting<Option<&'static str>>,
    /// Whether callbacks may go to this machine, for local use.
    pub allow_loopback: Setting<bool>,
    /// The named places that targets can refer to.
    pub orchestrators: Orchestrators,
    /// The most live waiters on one endpoint.
    pub waiters_per_endpoint: Setting<i64>,
    /// The most live waiters on all endpoints together.
    pub waiters_per_environment: Setting<i64>,
    /// The most different sets of `match` paths among an endpoint's live waiters.
    pub shapes: Setting<i64>,
    /// The rate at which one endpoint takes requests.
    pub ingest_per_second: Setting<i64>,
    /// The most attempts under way at once to one destination.
    pub callback_concurrency: Setting<i64>,
    /// How long finished records are kept.
    pub retention_ms: Setting<i64>,
    /// The size that an endpoint's database must stay under.
    pub storage_bytes: Setting<i64>,
}

impl Settings {
    /// Reads them all. It cannot fail, since each keeps its own error.
    pub fn read(env: &dyn Environment) -> Self {
        let vars = Vars(env);
        let allow_loopback = vars.parsed("ALLOW_LOOPBACK_CALLBACKS", false, "true or false", |v| {
            v.to_ascii_lowercase().parse().ok()
        });
        let waiter_key = vars.text("HOOKWAIT_WAITER_KEY");
        let id_key = Setting(vars.secret("HOOKWAIT_ID_KEY").map(|it| IdKey::new(&it)));
        let alert_url = vars
            .text("ALERT_URL")
            .map(|url| alert_url(&url, allow_loopback.0 == Ok(true), id_key.get().ok()));
        Self {
            api_key: Setting(vars.rotating("HOOKWAIT_API_KEY", plain)),
            waiter_key: Setting(
                waiter_key.map(|_| vars.rotating("HOOKWAIT_WAITER_KEY", plain)).transpose(),
            ),
            master_key: Setting(vars.rotating("HOOKWAIT_MASTER_KEY", plain).map(MasterKey::new)),
            id_key,
            alert_url: Setting(alert_url.transpose()),
            callback_key: Setting(vars.rotating("HOOKWAIT_CALLBACK_SECRET", signing_key)),
            public_url: vars.parsed("PUBLIC_URL", None, "an origin, as https://a.example", |v| {
                origin(v).map(Some)
            }),
            upload_id: vars.text("CF_VERSION_METADATA").and_then(|json| version_id(&json)),
            jurisdiction: vars.parsed(
                "JURISDICTION",
                None,
                "eu, us, fedramp or fedramp-high",
                |v| JURISDICTIONS.into_iter().find(|it| it.eq_ignore_ascii_case(v)).map(Some),
            ),
            orchestrators: Orchestrators::read(env, allow_loopback.0 == Ok(true)),
            allow_loopback,
            waiters_per_endpoint: vars.count("WEBHOOK_WAITER_MAX_PER_ENDPOINT", 10_000),
            waiters_per_environment: vars.count("WEBHOOK_WAITER_MAX_PER_ENVIRONMENT", 1_000_000),
            shapes: vars.count("WEBHOOK_WAITER_MAX_SHAPES", 25),
            ingest_per_second: vars.count("WEBHOOK_INGEST_MAX_PER_SECOND", 1_000),
            callback_concurrency: vars.count("WEBHOOK_CALLBACK_CONCURRENCY", 96),
            retention_ms: vars.parsed(
                "WEBHOOK_RETENTION",
                30 * DAY_MS,
                "a duration, as 30d",
                |v| parse_duration(v).filter(|ms| *ms > 0),
            ),
            storage_bytes: vars.count("WEBHOOK_STORAGE_LIMIT", PLATFORM_STORAGE_BYTES),
        }
    }

    /// Fails with the first setting that is missing or wrong.
    pub fn check(&self) -> Result<()> {
        self.api_key.get()?;
        self.waiter_key.get()?;
        self.master_key.get()?;
        self.id_key.get()?;
        self.callback_key.get()?;
        self.public_url.get()?;
        self.jurisdiction.get()?;
        self.allow_loopback.get()?;
        self.alert_url.get()?;
        for number in [
            &self.waiters_per_endpoint,
            &self.waiters_per_environment,
            &self.shapes,
            &self.ingest_per_second,
            &self.callback_concurrency,
            &self.retention_ms,
            &self.storage_bytes,
        ] {
            number.get()?;
        }
        self.orchestrators.all().map(drop)
    }

    /// The relay that a destination's callbacks go through, if any.
    pub fn relay_for<'a>(&'a self, destination: &'a str) -> Option<&'a str> {
        match self.orchestrators.get(destination) {
            Ok(Some(entry)) => entry.relay.as_deref(),
            _ => destination.strip_prefix(relay::PREFIX),
        }
    }

    /// `ALERT_URL`, if it is set and sound. A bad one stops nothing but alerts.
    pub fn alerts_go_to(&self) -> Option<&str> {
        self.alert_url.get().ok()?.as_deref()
    }
}

fn plain(_name: &str, secret: String) -> Result<String> {
    Ok(secret)
}

fn signing_key(name: &str, secret: String) -> Result<Vec<u8>> {
    let key = secret.strip_prefix("whsec_").and_then(|key| BASE64.decode(key.as_bytes()).ok());
    key.ok_or_else(|| misconfigured(name, "must be whsec_ followed by base64"))
}

fn alert_url(text: &str, allow_loopback: bool, id_key: Option<&IdKey>) -> Result<String> {
    let url = public_url(text, allow_loopback).map_err(|it| misconfigured("ALERT_URL", it))?;
    let opaque = url.path().strip_prefix(INGEST_PATH).and_then(|rest| rest.split('/').next());
    if opaque.zip(id_key).is_some_and(|(opaque, key)| key.open(Kind::Url, opaque).is_some()) {
        let problem = "must not be one of this deployment's own webhook URLs, where an alert could \
                       cause the next";
        return Err(misconfigured("ALERT_URL", problem));
    }
    Ok(url.into())
}

fn version_id(metadata: &str) -> Option<String> {
    Some(serde_json::from_str::<serde_json::Value>(metadata).ok()?.get("id")?.as_str()?.to_owned())
}

fn origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok()?;
    let origin = url.origin().ascii_serialization();
    let is_bare = url.as_str().strip_suffix('/') == Some(&origin);
    (is_bare && matches!(url.scheme(), "http" | "https")).then_some(origin)
}
