//! Having a listener make a call, and reading its answer.

use futures_channel::oneshot;
use serde::Deserialize;
use serde_json::json;

use super::call::RelayCall;
use super::connections::{Connection, Connections};
use super::runtime::{Answer, SenderRuntime};
use crate::base::error::Code;
use crate::base::limits::{ATTEMPT_MS, FRAME_BYTES, LISTENER_GRACE_MS};
use crate::base::runtime::within;
use crate::base::socket::Socket;
use crate::model::messages::sender::Verdict;

/// What a listener says.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Message {
    Answer(Report),
    /// From a later release.
    #[serde(other)]
    Unknown,
}

/// What came of a call: its receiver's `status`, or else an `error`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    id: String,
    status: Option<u16>,
    retry_after: Option<String>,
    error: Option<String>,
}

/// Gives the call to the least busy listener. The error is what to make of there being no answer.
pub async fn send<R: SenderRuntime>(
    connections: &Connections<R>,
    call: RelayCall,
) -> Result<Answer, Verdict> {
    let load = |it: &Connection<R::Socket>| (it.unanswered.borrow().len(), it.last_call.get());
    let listener = connections.trusted().into_iter().min_by_key(|it| load(it));
    let listener = listener.ok_or(Verdict::Skipped)?;
    let number = connections.number_call(&listener);
    // The numbers start again when the object has slept, and a late answer may outlast that.
    let id = format!("{}.{number}", connections.runtime.now());
    let (answer, answered) = oneshot::channel();
    listener.unanswered.borrow_mut().insert(id.clone(), answer);
    write(&listener.socket, &id, call);

    match within(&connections.runtime, ATTEMPT_MS + LISTENER_GRACE_MS, answered).await {
        Some(Ok(answer)) => {
            listener.latest_answered.update(|latest| latest.max(number));
            answer.ok_or_else(|| Verdict::retry("The listener could not reach its receiver"))
        }
        Some(Err(oneshot::Canceled)) => Err(Verdict::retry("The listener disconnected")),
        None => {
            listener.unanswered.borrow_mut().remove(&id);
            // It may not even be reading, and all that it is sent would pile up in memory.
            if listener.latest_answered.get() < number {
                connections.dismiss(&listener, 408, "unanswered", "A call had no answer in time.");
            }
            Err(Verdict::retry("The listener did not answer"))
        }
    }
}

/// Takes the call, so that its body is freed before anything is awaited.
fn write(socket: &impl Socket, id: &str, RelayCall { path, headers, body, .. }: RelayCall) {
    let frame = json!({
        "type": "call",
        "id": id,
        "path": path,
        "headers": headers,
        "size": body.len(),
        "timeoutMs": ATTEMPT_MS,
    });
    socket.send_text(&frame.to_string());
    body.chunks(FRAME_BYTES).for_each(|piece| socket.send_bytes(piece));
}

/// An answer counts only from the connection that was sent its call, and only while it is awaited.
pub fn on_message<R: SenderRuntime>(
    connections: &Connections<R>,
    socket: &R::Socket,
    text: Option<&str>,
) {
    let Some(listener) = connections.find(socket) else { return };
    listener.heard_at.set(connections.runtime.now());
    match text.and_then(|text| serde_json::from_str(text).ok()) {
        Some(Message::Answer(Report { id, status, retry_after, error })) => {
            let timed_out = (error.as_deref() == Some("timeout")).then_some(Answer::TimedOut);
            let answer = status.map(|status| Answer::Status { status, retry_after }).or(timed_out);
            if let Some(awaited) = listener.unanswered.borrow_mut().remove(&id) {
                drop(awaited.send(answer));
            }
        }
        Some(Message::Unknown) => {}
        None => {
            let problem =
                "A message must be `ping`, or short JSON text as docs/relays.md describes.";
            connections.refuse(&listener, &Code::InvalidRequest.error(problem));
        }
    }
}
