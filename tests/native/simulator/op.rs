//! The things that runs, providers and operators do, and the HTTP request for each.

use data_encoding::HEXLOWER;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::plan::{Plan, SECOND};
use crate::world::Request;

/// A target is known by the URL that it is called at.
pub type Target = &'static str;

pub const BATCH_URL: Target = "https://private.example.com/batch";
/// It is reached through the relay, as the batches are in some seeds.
pub const RELAY_URL: Target = "https://private.example.com/resume";
pub const DEFAULT_URL: Target = "https://app.example.com/default";
/// It asks for callbacks without the event.
pub const LEAN_URL: Target = "https://app.example.com/lean";
pub const OUTAGE_URL: Target = "https://down.example.com/resume";
/// Every group calls it, and nothing else does.
pub const GROUP_URL: Target = "https://groups.example.com/resume";

/// The ids that an endpoint's subscribers can have.
pub const SUBSCRIBERS: [&str; 2] = ["audit", "books"];

const ID_BYTES: usize = 96;

/// A waiter's or a delivery's id, in a form that can be copied.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id([u8; ID_BYTES], usize);

impl Id {
    pub fn new(text: &str) -> Self {
        let mut bytes = [0; ID_BYTES];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Self(bytes, text.len())
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0[..self.1]).unwrap()
    }
}

impl std::fmt::Debug for Id {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.as_str())
    }
}

#[derive(Debug, Clone)]
pub enum Op {
    Put { name: &'static str, secret: Option<String>, definition: Definition },
    SetSecret { name: &'static str, secret: String, overlap_ms: i64 },
    SetActive { name: &'static str, is_active: bool },
    Delete { name: &'static str },
    List,
    Stats { name: &'static str },
    Reseal { master_key: &'static str },
    Create { name: &'static str, wait: Wait },
    Deliver { name: &'static str, url: String, secret: String, event: Event },
    Read { waiter: Id, hold_ms: i64, is_peek: bool },
    Events { waiter: Id, after: usize, hold_ms: i64, is_peek: bool },
    Attach { waiter: Id, target: Target },
    Cancel { waiter: Id },
    Erase { waiter: Id },
    Redeliver { waiter: Id },
    RedeliverAll,
    CancelCallbacks { destination: Option<Target> },
    Replay { delivery: Id, only: Option<&'static str> },
    EraseDelivery { delivery: Id },
    Group(GroupOp),
}

#[derive(Debug, Clone)]
pub enum GroupOp {
    Create(GroupWait),
    Read(Id),
    Cancel(Id),
    Erase(Id),
}

#[derive(Debug, Clone)]
pub struct GroupWait {
    pub members: Vec<Id>,
    pub wait_for: WaitFor,
    pub keeps_rest: bool,
    pub has_key: bool,
    /// No other create has the same.
    pub context: usize,
}

#[derive(Debug, Clone, Copy)]
pub enum WaitFor {
    Count(usize),
    All,
    Settled,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Definition {
    pub has_default_target: bool,
    /// In the order of [`SUBSCRIBERS`].
    pub subscribers: [Option<Subscriber>; 2],
}

#[derive(Debug, Clone, Copy)]
pub struct Subscriber {
    pub least_amount: u8,
    pub url: Target,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Event {
    pub id: usize,
    /// Tells the copies of one event apart.
    pub copy: usize,
    pub order: u8,
    pub is_paid: bool,
    pub amount: u8,
    /// Bytes that only take up room.
    pub padding: usize,
}

/// With neither `order` nor `is_paid`, the waiter has its own URL.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Condition {
    pub order: Option<u8>,
    pub is_paid: Option<bool>,
    pub least_amount: Option<u8>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Wait {
    pub condition: Condition,
    pub timeout_ms: i64,
    pub key: Option<usize>,
    pub key_ttl_ms: Option<i64>,
    pub reach: Option<Reach>,
    pub picks_latest: bool,
    pub target: Option<Target>,
    pub context: usize,
    pub stream: Option<Stream>,
}

/// What ends a stream. It has at least one of the two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stream {
    pub until_amount: Option<u8>,
    pub max_events: Option<usize>,
}

/// Where a lookback starts.
#[derive(Debug, Clone, Copy)]
pub enum Reach {
    Back(i64),
    After(Id),
}

impl Event {
    /// An order's number is text in every other event, and matches all the same.
    pub fn json(&self) -> Value {
        let Self { id, copy, order, is_paid, amount, padding } = self;
        let order = if id % 2 == 0 { json!(order) } else { json!(order.to_string()) };
        let data = json!({ "order": order, "paid": is_paid, "amount": amount });
        json!({ "id": format!("evt_{id}"), "copy": copy, "data": data, "note": "x".repeat(*padding) })
    }
}

impl Condition {
    pub fn shape(&self) -> Option<(bool, bool)> {
        Some((self.order.is_some(), self.is_paid.is_some())).filter(|it| *it != (false, false))
    }

    pub fn matches(&self, event: &Event) -> bool {
        self.order.is_none_or(|order| order == event.order)
            && self.is_paid.is_none_or(|is_paid| is_paid == event.is_paid)
    }

    pub fn takes(&self, event: &Event) -> bool {
        self.matches(event) && self.least_amount.is_none_or(|least| event.amount >= least)
    }
}

impl Wait {
    /// Whether the waiter is resumed by this event, as the `n`th that it takes.
    pub fn ends_with(&self, n: usize, event: &Event) -> bool {
        self.stream.is_none_or(|it| {
            it.max_events == Some(n) || it.until_amount.is_some_and(|least| event.amount >= least)
        })
    }
}

impl Op {
    pub fn wait(&self) -> Option<&Wait> {
        if let Self::Create { wait, .. } = self { Some(wait) } else { None }
    }

    pub fn request(&self, plan: &Plan, now: i64) -> Request {
        let (method, path, body) = match self {
            Self::Deliver { url, secret, event, .. } => {
                return Request::stripe(url, secret, &event.json().to_string(), now);
            }
            Self::Put { name, secret, definition } => {
                ("PUT", format!("/endpoints/{name}"), endpoint(secret, definition, plan))
            }
            Self::SetSecret { name, secret, overlap_ms } => (
                "PUT",
                format!("/endpoints/{name}/secret"),
                json!({ "secret": secret, "previousSecretTtlSeconds": overlap_ms / SECOND }),
            ),
            Self::SetActive { name, is_active } => {
                let verb = if *is_active { "enable" } else { "disable" };
                ("POST", format!("/endpoints/{name}/{verb}"), Value::Null)
            }
            Self::Delete { name } => ("DELETE", format!("/endpoints/{name}"), Value::Null),
            Self::List => ("GET", "/endpoints".into(), Value::Null),
            Self::Create { name, wait } => {
                ("POST", format!("/endpoints/{name}/waiters"), waiter(wait))
            }
            Self::Stats { name } => ("GET", format!("/endpoints/{name}/stats"), Value::Null),
            Self::Reseal { master_key } => {
                let digest = Sha256::digest(format!("hookwait fingerprint {master_key}"));
                ("POST", format!("/keys/reseal?key={}", HEXLOWER.encode(&digest[..8])), Value::Null)
            }
            Self::Read { waiter, hold_ms, is_peek } => {
                ("GET", format!("/waiters/{waiter:?}?wait={hold_ms}ms&peek={is_peek}"), Value::Null)
            }
            Self::Events { waiter, after, hold_ms, is_peek } => {
                let query = format!("after={after}&wait={hold_ms}ms&peek={is_peek}");
                ("GET", format!("/waiters/{waiter:?}/events?{query}"), Value::Null)
            }
            Self::Attach { waiter, target } => {
                ("POST", format!("/waiters/{waiter:?}/wait"), json!({ "resume": resume(target) }))
            }
            Self::Cancel { waiter } | Self::Group(GroupOp::Cancel(waiter)) => {
                ("POST", format!("/waiters/{waiter:?}/cancel"), Value::Null)
            }
            Self::Group(GroupOp::Read(group)) => {
                ("GET", format!("/waiters/{group:?}"), Value::Null)
            }
            Self::Erase { waiter } | Self::Group(GroupOp::Erase(waiter)) => {
                ("DELETE", format!("/waiters/{waiter:?}"), Value::Null)
            }
            Self::Redeliver { waiter } => {
                ("POST", format!("/waiters/{waiter:?}/redeliver"), Value::Null)
            }
            Self::Group(GroupOp::Create(wait)) => ("POST", "/groups".into(), group(wait)),
            Self::RedeliverAll => ("POST", "/callbacks/redeliver".into(), Value::Null),
            Self::CancelCallbacks { destination: to } => {
                let filter = without_nulls(json!({ "destination": to.map(destination) }));
                ("POST", "/callbacks/cancel".into(), filter)
            }
            Self::Replay { delivery, only } => {
                let query = only.map(|id| format!("?targetId={id}")).unwrap_or_default();
                ("POST", format!("/deliveries/{delivery:?}/replay{query}"), Value::Null)
            }
            Self::EraseDelivery { delivery } => {
                ("DELETE", format!("/deliveries/{delivery:?}"), Value::Null)
            }
        };
        Request::api(method, &path, &body)
    }
}

fn endpoint(secret: &Option<String>, definition: &Definition, plan: &Plan) -> Value {
    let subscribers = SUBSCRIBERS.into_iter().zip(definition.subscribers).filter_map(|(id, it)| {
        let mut subscriber = resume(it?.url);
        (subscriber["id"], subscriber["filter"]) = (json!(id), json!(filter(it?.least_amount)));
        Some(subscriber)
    });
    without_nulls(json!({
        "source": "stripe",
        "secret": secret,
        "dedupeWindow": plan.dedupe_ms.map(duration),
        "resume": definition.has_default_target.then(|| resume(DEFAULT_URL)),
        "subscribers": subscribers.collect::<Value>(),
    }))
}

fn waiter(wait: &Wait) -> Value {
    let Condition { order, is_paid, least_amount } = wait.condition;
    let paths = without_nulls(json!({ "event.data.order": order, "event.data.paid": is_paid }));
    let (lookback, after) = match &wait.reach {
        None => (None, None),
        Some(Reach::Back(ms)) => (Some(duration(*ms)), None),
        Some(Reach::After(id)) => (None, Some(id.as_str())),
    };
    without_nulls(json!({
        "match": wait.condition.shape().map(|_| paths),
        "filter": least_amount.map(filter),
        "until": wait.stream.and_then(|it| it.until_amount).map(filter),
        "maxEvents": wait.stream.and_then(|it| it.max_events),
        "timeout": duration(wait.timeout_ms),
        "idempotencyKey": wait.key.map(|key| format!("key-{key}")),
        "idempotencyKeyTTL": wait.key_ttl_ms.map(duration),
        "lookback": lookback,
        "after": after,
        "pick": wait.picks_latest.then_some("latest"),
        "resume": wait.target.map(resume),
        "context": wait.context,
    }))
}

fn group(wait: &GroupWait) -> Value {
    let wait_for = match wait.wait_for {
        WaitFor::Count(1) => json!("any"),
        WaitFor::Count(count) => json!(count),
        WaitFor::All => json!("all"),
        WaitFor::Settled => json!("settled"),
    };
    without_nulls(json!({
        "waiters": wait.members.iter().map(Id::as_str).collect::<Vec<_>>(),
        "waitFor": wait_for,
        "rest": wait.keeps_rest.then_some("keep"),
        "idempotencyKey": wait.has_key.then(|| format!("key-{}", wait.context)),
        "resume": resume(GROUP_URL),
        "context": wait.context,
    }))
}

fn resume(target: &str) -> Value {
    match target {
        BATCH_URL => json!({ "orchestrator": "batch" }),
        RELAY_URL => json!({ "relay": "laptop", "path": "/resume" }),
        LEAN_URL => json!({ "url": target, "omitEvent": true }),
        _ => json!({ "url": target }),
    }
}

/// What filters know a target by: its orchestrator's name, or its origin.
pub fn destination(target: Target) -> &'static str {
    match target {
        BATCH_URL => "batch",
        RELAY_URL => "relay:laptop",
        _ => target.rsplit_once('/').unwrap().0,
    }
}

fn filter(least_amount: u8) -> String {
    format!("event.data.amount >= {least_amount}")
}

fn duration(ms: i64) -> String {
    format!("{ms}ms")
}

fn without_nulls(mut object: Value) -> Value {
    let fields: &mut Map<_, _> = object.as_object_mut().unwrap();
    fields.retain(|_, value| !value.is_null());
    object
}
