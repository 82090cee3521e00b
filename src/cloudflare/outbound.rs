//! Calls to the world.

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::http::{self, Reader, Response, add_header, moved_out};
use super::js::{self, Env};
use super::tasks::{self, Thrown, resolved};
use crate::base::http::Headers;
use crate::base::limits::KIB;
use crate::base::runtime::Bytes;
use crate::event::Json;
use crate::sender::{Answer, Call};

const AWS_REFUSAL_BYTES: usize = 16 * KIB;

#[wasm_bindgen(raw_module = "hookwait:glue/http.ts")]
extern "C" {
    #[wasm_bindgen(catch)]
    fn send(
        binding: Option<&JsValue>,
        url: &str,
        body: Option<&Uint8Array>,
        abort: &AbortController,
    ) -> Thrown<Promise>;
}

#[wasm_bindgen]
extern "C" {
    pub type AbortController;
    #[wasm_bindgen(constructor, catch)]
    fn new() -> Thrown<AbortController>;
    #[wasm_bindgen(method)]
    fn abort(this: &AbortController);
}

/// Aborts its fetch when dropped, which also discards a body that nobody read.
pub struct Abortable {
    pub controller: AbortController,
    is_armed: bool,
}

impl Abortable {
    pub fn new() -> Thrown<Self> {
        Ok(Self { controller: AbortController::new()?, is_armed: true })
    }

    pub fn disarm(mut self) {
        self.is_armed = false;
    }
}

impl Drop for Abortable {
    fn drop(&mut self) {
        if self.is_armed && !tasks::is_dropping_dead() {
            self.controller.abort();
        }
    }
}

/// A POST, or with no body a GET.
async fn request(
    binding: Option<JsValue>,
    url: &str,
    headers: &Headers,
    body: Option<Uint8Array>,
) -> Thrown<(Response, Abortable)> {
    let abortable = Abortable::new()?;
    headers.iter().for_each(|(name, value)| add_header(name, value));
    let sending = send(binding.as_ref(), url, body.as_ref(), &abortable.controller);
    Ok((resolved(sending).await?, abortable))
}

/// `None` if there is none, or it is longer than `limit`.
async fn body_of(response: &Response, limit: usize) -> Option<Vec<u8>> {
    let body = Reader::of_pieces(&response.body()?).ok()?.piece(limit as u32 + 1).await.ok()?;
    (body.size() <= limit).then(|| body.read_all())
}

/// The body of a 200 answer of at most `limit` bytes.
pub async fn fetch(
    url: &str,
    headers: &Headers,
    body: Option<&str>,
    limit: usize,
) -> Option<Vec<u8>> {
    let (response, _abortable) =
        request(None, url, headers, body.map(|it| it.as_bytes().into())).await.ok()?;
    if response.status() == 200 { body_of(&response, limit).await } else { None }
}

/// Makes one attempt at a callback.
pub async fn make_call(env: &Env, call: Call) -> Answer {
    match call {
        Call::Post { binding, url, headers, body } => {
            let answer = post(env, binding, &url, headers, moved_out(body)).await;
            answer.unwrap_or(Answer::Unreachable)
        }
        Call::Aws { url, headers, body } => {
            post_to_aws(&url, headers, moved_out(body)).await.unwrap_or(Answer::Unreachable)
        }
        Call::SendEvent { binding, instance_id, event_type, payload } => {
            let sent = send_event(env, &binding, &instance_id, &event_type, payload).await;
            sent.map_or_else(
                |thrown| Answer::EventRefused(js::message(&thrown)),
                |()| Answer::EventSent,
            )
        }
    }
}

async fn post(
    env: &Env,
    binding: Option<String>,
    url: &str,
    headers: Headers,
    body: Uint8Array,
) -> Thrown<Answer> {
    let binding = binding.map(|name| js::property(env, &name));
    let (response, abortable) = request(binding, url, &headers, Some(body)).await?;
    http::discard_body(&response);
    abortable.disarm();
    let status = response.status();
    if matches!(status, 307 | 308)
        && let Some(location) = response.header("location")
    {
        return Ok(Answer::Moved { status, location });
    }
    let retry_after = if status / 100 == 2 { None } else { response.header("retry-after") };
    Ok(Answer::Status { status, retry_after })
}

async fn post_to_aws(url: &str, headers: Headers, body: Uint8Array) -> Thrown<Answer> {
    let (response, abortable) = request(None, url, &headers, Some(body)).await?;
    let status = response.status();
    if status / 100 == 2 {
        http::discard_body(&response);
        abortable.disarm();
        return Ok(Answer::Status { status, retry_after: None });
    }
    let refusal = body_of(&response, AWS_REFUSAL_BYTES).await.unwrap_or_default();
    let in_body =
        || Some(Json::parse(str::from_utf8(&refusal).ok()?).ok()?.get("__type")?.as_str()?.into());
    let error_type = response.header("x-amzn-errortype").or_else(in_body).unwrap_or_default();
    Ok(Answer::AwsRefused { status, error_type })
}

async fn send_event(
    env: &Env,
    binding: &str,
    instance_id: &str,
    event_type: &str,
    payload: Vec<u8>,
) -> Thrown<()> {
    let parsed = js_sys::JSON::parse(&String::from_utf8_lossy(&payload))?;
    drop(payload);
    let workflow: js::Workflow = js::property(env, binding).unchecked_into();
    let instance: js::WorkflowInstance = resolved(workflow.get(instance_id)).await?;
    let event = js::object(&[("type", &event_type.into()), ("payload", &parsed)]);
    resolved::<JsValue>(instance.send_event(&event)).await.map(drop)
}
