//! Calls that leave an invocation: to our own objects, and to the world.

use js_sys::{Object, Promise, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use worker::{Env, web_sys};

use super::platform::Platform;
use super::{js, reply, requests};
use crate::edge::Address;
use crate::sender::SenderRuntime;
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

/// Each call takes a new stub, since one that has failed stays broken.
pub fn call_object(
    env: &Env,
    binding: &str,
    name: &str,
    message: &Uint8Array,
) -> Result<Promise, JsValue> {
    post_to_object(env, binding, name, message, js::object)
}

/// As [`call_object`], for a caller that may give up. Until it is aborted, a call that hangs is one
/// of the caller's six.
pub fn call_object_abortably(
    env: &Env,
    to: Address,
    message: &Uint8Array,
) -> impl Future<Output = Result<Vec<u8>, JsValue>> + use<> {
    let (binding, name) = locate(to);
    let started = Abortable::new().map(|abortable| {
        (post_to_object(env, binding, &name, message, |fields| abortable.init(fields)), abortable)
    });
    async move {
        let (sending, mut abortable) = started?;
        let reply = reply::read(sending).await;
        abortable.0 = None;
        reply
    }
}

fn post_to_object(
    env: &Env,
    binding: &str,
    name: &str,
    message: &Uint8Array,
    init: impl FnOnce(&[(&str, &JsValue)]) -> Object,
) -> Result<Promise, JsValue> {
    let stub = js::property(env, binding).unchecked_into::<js::Namespace>().get_by_name(name)?;
    stub.send(OBJECT_URL, &init(&[("method", &"POST".into()), ("body", message)]))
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

    /// Discards the body. Aborting would too, but builds an exception each time.
    fn finish(mut self, response: &web_sys::Response) {
        if let Some(body) = response.body() {
            js::unawaited(body.cancel());
        }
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

pub struct SenderRole;

impl SenderRuntime for Platform<SenderRole> {
    async fn send(&self, call: Call) -> Answer {
        match call {
            Call::Post { binding, url, headers, body } => {
                let answer = self.post(binding, &url, &headers, js::moved_out(body)).await;
                answer.unwrap_or(Answer::Unreachable)
            }
            Call::SendEvent { binding, instance_id, event_type, payload } => {
                let sent = self.send_event(&binding, &instance_id, &event_type, payload).await;
                sent.map_or_else(
                    |thrown| Answer::EventRefused(js::message(&thrown)),
                    |()| Answer::EventSent,
                )
            }
        }
    }
}

impl Platform<SenderRole> {
    async fn post(
        &self,
        binding: Option<String>,
        url: &str,
        headers: &[(&'static str, String)],
        body: Uint8Array,
    ) -> Result<Answer, JsValue> {
        let abortable = Abortable::new()?;
        let init = abortable.init(&[
            ("method", &"POST".into()),
            ("headers", &js::header_list(headers)),
            ("body", &body),
        ]);
        let sending = match binding {
            Some(name) => {
                js::property(&self.env, &name).unchecked_into::<js::Fetcher>().send(url, &init)
            }
            None => js::fetch(url, &init),
        };
        let response: web_sys::Response = js::resolved(sending).await?;
        abortable.finish(&response);
        let retry_after =
            if response.ok() { None } else { response.headers().get("retry-after")? };
        Ok(Answer::Status { status: response.status(), retry_after })
    }

    async fn send_event(
        &self,
        binding: &str,
        instance_id: &str,
        event_type: &str,
        payload: Vec<u8>,
    ) -> Result<(), JsValue> {
        let parsed = js_sys::JSON::parse(&String::from_utf8_lossy(&payload))?;
        drop(payload);
        let workflow: js::Workflow = js::property(&self.env, binding).unchecked_into();
        let instance: js::WorkflowInstance = js::resolved(workflow.get(instance_id)).await?;
        let event = js::object(&[("type", &event_type.into()), ("payload", &parsed)]);
        js::resolved::<JsValue>(instance.send_event(&event)).await.map(drop)
    }
}
