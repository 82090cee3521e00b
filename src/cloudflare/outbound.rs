//! Calls that leave an invocation: to our own objects, and to the world.

use js_sys::{Object, Promise, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use worker::{Env, web_sys};

use super::sockets::PASS_HEADER;
use super::{js, requests};
use crate::base::http::Headers;
use crate::edge::Address;
use crate::sender::{Answer, Call};

/// Objects ignore the URL.
const OBJECT_URL: &str = "http://object/";

/// An object's binding, and its name there.
pub fn locate(address: Address) -> (&'static str, String) {
    match address {
        Address::Registry => ("REGISTRY", "registry".to_owned()),
        Address::Endpoint(object) => ("ENDPOINTS", object.to_string()),
    }
}

/// Each call takes a new one, since one that has failed stays broken.
fn stub(env: &Env, binding: &str, name: &str) -> Result<js::Fetcher, JsValue> {
    js::property(env, binding).unchecked_into::<js::Namespace>().get_by_name(name)
}

/// Asks a sender's object for a WebSocket, and gives the client's end.
pub async fn open_socket(env: &Env, sender: &str, pass: &str) -> Result<JsValue, JsValue> {
    let headers = js::object(&[("upgrade", &"websocket".into()), (PASS_HEADER, &pass.into())]);
    let init = js::object(&[("headers", &headers)]);
    let response: JsValue =
        js::resolved(stub(env, "SENDERS", sender)?.send(OBJECT_URL, &init)).await?;
    Ok(js::property(&response, "webSocket"))
}

pub fn call_object(
    env: &Env,
    binding: &str,
    name: &str,
    message: &Uint8Array,
    abortable: Option<&Abortable>,
) -> Result<Promise, JsValue> {
    let stub = stub(env, binding, name)?;
    let fields = [("method", &"POST".into()), ("body", message.as_ref())];
    stub.send(OBJECT_URL, &abortable.map_or_else(|| js::object(&fields), |it| it.init(&fields)))
}

/// Starts a call that gives its fetch back if it is dropped before the object has answered.
pub fn call_abortably(
    env: &Env,
    binding: &str,
    name: &str,
    message: Vec<u8>,
) -> impl Future<Output = Result<web_sys::Response, JsValue>> + use<> {
    let started = Abortable::new().map(|abortable| {
        (call_object(env, binding, name, &js::moved_out(message), Some(&abortable)), abortable)
    });
    async move {
        let (sending, abortable) = started?;
        js::resolved(sending).await.inspect(|_| abortable.disarm())
    }
}

/// Aborts its fetch when dropped, which also discards a body that nobody read.
pub struct Abortable(Option<web_sys::AbortController>);

impl Abortable {
    pub fn new() -> Result<Self, JsValue> {
        web_sys::AbortController::new().map(Some).map(Self)
    }

    /// A redirect would turn a POST into a GET, and a lost callback would look delivered.
    pub fn init(&self, fields: &[(&str, &JsValue)]) -> Object {
        let signal = self.0.as_ref().map(web_sys::AbortController::signal).into();
        js::object(&[fields, &[("redirect", &"manual".into()), ("signal", &signal)]].concat())
    }

    fn post(&self, headers: Headers, body: &Uint8Array) -> Object {
        let headers = js::header_list(headers);
        self.init(&[("method", &"POST".into()), ("headers", &headers), ("body", body)])
    }

    /// Discards the body. Aborting would too, but builds an exception each time.
    fn finish(self, response: &web_sys::Response) {
        if let Some(body) = response.body() {
            js::unawaited(body.cancel());
        }
        self.disarm();
    }

    fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for Abortable {
    fn drop(&mut self) {
        if !requests::is_dropping_dead() {
            self.0.iter().for_each(web_sys::AbortController::abort);
        }
    }
}

/// Makes one attempt at a callback.
pub async fn make_call(env: &Env, call: Call) -> Answer {
    match call {
        Call::Post { binding, url, headers, body } => {
            let answer = post(env, binding, &url, headers, js::moved_out(body)).await;
            answer.unwrap_or(Answer::Unreachable)
        }
        Call::Aws { url, headers, body } => {
            post_to_aws(&url, headers, js::moved_out(body)).await.unwrap_or(Answer::Unreachable)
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
) -> Result<Answer, JsValue> {
    let abortable = Abortable::new()?;
    let init = abortable.post(headers, &body);
    let sending = match binding {
        Some(name) => js::property(env, &name).unchecked_into::<js::Fetcher>().send(url, &init),
        None => js::fetch(url, &init),
    };
    let response: web_sys::Response = js::resolved(sending).await?;
    abortable.finish(&response);
    if let status @ (307 | 308) = response.status()
        && let Some(location) = response.headers().get("location")?
    {
        return Ok(Answer::Moved { status, location });
    }
    let retry_after = if response.ok() { None } else { response.headers().get("retry-after")? };
    Ok(Answer::Status { status: response.status(), retry_after })
}

async fn post_to_aws(url: &str, headers: Headers, body: Uint8Array) -> Result<Answer, JsValue> {
    let abortable = Abortable::new()?;
    let sending = js::fetch(url, &abortable.post(headers, &body));
    let response: web_sys::Response = js::resolved(sending).await?;
    let status = response.status();
    if response.ok() {
        abortable.finish(&response);
        return Ok(Answer::Status { status, retry_after: None });
    }
    let refusal: JsValue = js::resolved(response.json()).await.unwrap_or_default();
    abortable.disarm();
    let named = response.headers().get("x-amzn-errortype")?;
    let error_type = named.or_else(|| js::property(&refusal, "__type").as_string());
    Ok(Answer::AwsRefused { status, error_type: error_type.unwrap_or_default() })
}

async fn send_event(
    env: &Env,
    binding: &str,
    instance_id: &str,
    event_type: &str,
    payload: Vec<u8>,
) -> Result<(), JsValue> {
    let parsed = js_sys::JSON::parse(&String::from_utf8_lossy(&payload))?;
    drop(payload);
    let workflow: js::Workflow = js::property(env, binding).unchecked_into();
    let instance: js::WorkflowInstance = js::resolved(workflow.get(instance_id)).await?;
    let event = js::object(&[("type", &event_type.into()), ("payload", &parsed)]);
    js::resolved::<JsValue>(instance.send_event(&event)).await.map(drop)
}
