//! What a provider calls an event's type, for people who read a list. Nothing is matched by it.

use crate::base::http::Headers;
use crate::event::{Json, shorten};

/// How the name ends of a header that holds it, such as `x-github-event` or `x-shopify-topic`.
const HEADER_ENDINGS: [&str; 6] =
    ["-event", "-event-type", "-event-name", "-event-key", "-topic", "-hook-resource"];
/// The members that hold it, the most telling first. Slack's own `type` only names its envelope.
const MEMBERS: [&str; 20] = [
    "event.type",
    "event_type",
    "eventType",
    "event_name",
    "eventCode",
    "triggerEvent",
    "webhookEvent",
    "topic",
    "event",
    "type",
    "event_type.id",
    "data.event_type",
    "data.attributes.name",
    "data.type",
    "payload.action",
    "meta.event",
    "detail-type",
    "RecordType",
    "category",
    "trigger",
];
/// Types that say only that this is an event.
const ENVELOPES: [&str; 2] = ["event", "webhook_event"];

/// The type that the first usual header or member names.
pub fn event_type(headers: &Headers, event: Option<Json>) -> Option<String> {
    let names_it = |name: &str| HEADER_ENDINGS.iter().any(|ending| name.ends_with(ending));
    if let Some((_, value)) = headers.iter().find(|(name, _)| names_it(name)) {
        return Some(shorten(value));
    }
    let mut types = MEMBERS.iter().filter_map(|member| event?.at(member)?.as_str());
    types.find(|it| !ENVELOPES.contains(&&**it)).map(|it| shorten(&it))
}
