//! How an object that still runs 0.1.0 reads a message: it refuses a command that it does not
//! know, and silently drops a field that it does not know. Today's code does the rest.

use hookwait::base::codec::{self, MessageWriter};
use hookwait::base::error::{Error, Result};
use serde_json::{Value, json};

use super::invocation::Buffer;

const BARE_COMMANDS: [&str; 6] =
    ["Describe", "Delete", "ConfirmSecret", "Reseal", "Source", "Stats"];

/// Every field that 0.1.0 reads. A 0 stands for all of a field's value.
fn known_fields() -> Value {
    let filter = json!({ "statuses": 0, "destinations": 0 });
    let window = json!({ "start": 0, "count": 0 });
    let waiter = json!({
        "expected": 0, "written_match": 0, "filter": 0, "timeout": 0, "tags": 0, "context": 0,
        "idempotency_key": 0, "key_ttl": 0, "resume": 0, "lookback_ms": 0,
    });
    let command = json!({
        "Put": { "declared_id": 0, "definition": 0, "secret": 0 },
        "SetActive": 0,
        "Retire": { "ticket": 0 },
        "SetSecret": { "secret": 0, "overlap_ms": 0 },
        "Verifier": { "version": 0, "refused": 0 },
        "Ingest": { "url": 0, "verifier_version": 0, "content": 0 },
        "Create": { "waiter": waiter, "grant": 0 },
        "Release": { "epoch": 0 },
        "Waiter": { "waiter": 0, "hold_ms": 0 },
        "Attach": { "waiter": 0, "target": 0 },
        "Cancel": 0,
        "Explain": 0,
        "RedeliverWaiter": 0,
        "EraseWaiter": 0,
        "Delivery": 0,
        "Replay": { "delivery": 0, "subscriber": 0 },
        "EraseDelivery": 0,
        "Waiters": { "statuses": 0, "tags": 0, "window": window },
        "Deliveries": { "statuses": 0, "period": 0, "window": window },
        "Callbacks": { "filter": filter, "window": window },
        "Redeliver": filter,
    });
    json!({ "id_nonce": 0, "across_all": 0, "ticket": 0, "origin": 0, "command": command })
}

/// What 0.1.0 makes of the message, or the error that it answers with.
pub fn read_as_0_1_0(message: &Buffer) -> Result<Buffer> {
    let mut header: Value = codec::header(message)?;
    keep_only(&mut header, &known_fields());
    let is_known = match &header["command"] {
        Value::String(name) => BARE_COMMANDS.contains(&name.as_str()),
        command => *command != json!({}),
    };
    let lookback = &header["command"]["Create"]["waiter"]["lookback_ms"];
    if !is_known || !(lookback.is_null() || lookback.is_i64()) {
        return Err(Error::unavailable("unknown variant"));
    }
    // The payloads keep their places, and the first header is left among them unread.
    let mut writer = MessageWriter::default();
    writer.push(message.0.to_vec());
    writer.finish(&header).map(Buffer::from)
}

fn keep_only(value: &mut Value, known: &Value) {
    if let (Some(fields), Some(known)) = (value.as_object_mut(), known.as_object()) {
        fields.retain(|name, field| known.get(name).map(|it| keep_only(field, it)).is_some());
    }
}
