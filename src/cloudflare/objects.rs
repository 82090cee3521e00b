//! The endpoints' and the registry's Durable Object classes, each a shell around its part of the
//! core. They are exported directly: `worker`'s macro would convert every request and response.

use std::rc::Rc;

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use worker::Env;
use worker::web_sys::{Request, Response};

use super::js::{self, Chunks, JsBytes, ObjectState};
use super::outbound::{call_abortably, locate};
use super::platform::{Platform, sleep};
use super::storage::ObjectSql;
use super::{reply, requests};
use crate::base::allowance::{Allowance, Share};
use crate::base::error::{Error, Result};
use crate::base::limits::{HELD_MESSAGE_BYTES, SMALL_BODY_BYTES};
use crate::edge::Address;
use crate::endpoint::Actor;
use crate::endpoint::{EndpointRuntime, Outcomes};
use crate::model::ids::ObjectName;
use crate::model::settings::Settings;
use crate::registry::Registry;

pub const SENDER_BUSY: u16 = 429;
/// How often a large message that is waiting to be read looks for its turn.
const MESSAGE_RETRY_MS: i64 = 10;

pub type Thrown<T> = std::result::Result<T, JsValue>;

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        js_sys::Error::new(&error.message).into()
    }
}

/// Reads the request's message and answers it.
pub fn serve(
    request: &Request,
    answer: impl AsyncFnOnce(JsBytes) -> Thrown<Response> + 'static,
) -> Promise {
    let message = js::whole_body(request.array_buffer());
    requests::run(Box::pin(async move { answer(message.await?).await }))
}

/// Leaves a large message unread until the isolate's objects hold few enough others.
async fn turn_to_read(request: &Request) -> Option<Share> {
    thread_local! {
        static MESSAGES: Allowance = Allowance::default();
    }
    let bytes = js::declared_length(&request.headers().get("content-length").ok()??)?;
    if bytes <= SMALL_BODY_BYTES {
        return None;
    }
    loop {
        match MESSAGES.with(Allowance::clone).take(bytes, HELD_MESSAGE_BYTES) {
            Some(share) => return Some(share),
            None => sleep(MESSAGE_RETRY_MS).await,
        }
    }
}

impl ObjectState {
    pub fn set_alarm(&self, at: i64) -> Result<()> {
        let set = self.storage().set_alarm(at as f64);
        set.map_err(|thrown| js::failure("The alarm could not be set", &thrown))
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.wait_until(&future_to_promise(async {
            task.await;
            Ok(JsValue::UNDEFINED)
        }));
    }
}

#[wasm_bindgen]
pub struct EndpointObject(Rc<Actor<Platform<EndpointRole>>>);

#[wasm_bindgen]
impl EndpointObject {
    #[wasm_bindgen(constructor)]
    pub fn new(state: ObjectState, env: Env) -> Self {
        let (sql, settings) = (ObjectSql::boxed(state.storage()), Rc::new(Settings::read(&env)));
        Self(Actor::new(Platform { env, role: EndpointRole(state) }, sql, settings))
    }

    pub fn fetch(&self, request: Request) -> Promise {
        let actor = Rc::clone(&self.0);
        requests::run(Box::pin(async move {
            let _turn = turn_to_read(&request).await;
            let message = js::whole_body(request.array_buffer()).await?;
            drop(request);
            reply::to_response(actor.handle(message).await)
        }))
    }

    pub fn alarm(&self) -> Promise {
        let actor = Rc::clone(&self.0);
        future_to_promise(async move { Ok(actor.on_alarm().map(|()| JsValue::UNDEFINED)?) })
    }
}

struct EndpointRole(ObjectState);

impl EndpointRuntime for Platform<EndpointRole> {
    type Outcomes = Chunks;

    fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.role.0.spawn(task);
    }

    async fn alarm(&self) -> Result<Option<i64>> {
        let at = js::resolved::<JsValue>(self.role.0.storage().get_alarm()).await;
        let at = at.map_err(|thrown| js::failure("The alarm could not be read", &thrown))?;
        Ok(at.as_f64().map(|at| at as i64))
    }

    fn set_alarm(&self, at: i64) -> Result<()> {
        self.role.0.set_alarm(at)
    }

    fn call(
        &self,
        to: ObjectName,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        call(&self.env, Address::Endpoint(to), message)
    }

    fn call_registry(&self, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        call(&self.env, Address::Registry, message)
    }

    fn dispatch(
        &self,
        sender: &str,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Option<Chunks>>> + use<> {
        let sending = call_abortably(&self.env, "SENDERS", sender, message);
        async move {
            let response = sending.await;
            let response =
                response.map_err(|thrown| js::failure("A sender could not be reached", &thrown))?;
            Ok(response
                .body()
                .filter(|_| response.status() != SENDER_BUSY)
                .as_ref()
                .map(Chunks::of))
        }
    }
}

/// Sends a message from one object to another, and gives its reply.
pub fn call(
    env: &Env,
    to: Address,
    message: Vec<u8>,
) -> impl Future<Output = Result<Vec<u8>>> + use<> {
    let (binding, name) = locate(to);
    let sending = call_abortably(env, binding, &name, message);
    async move {
        let reply = reply::read(sending).await;
        reply.map_err(|thrown| js::failure("An object could not be reached", &thrown))
    }
}

impl Outcomes for Chunks {
    async fn next_chunk(&mut self) -> Option<Vec<u8>> {
        Some(self.next().await.ok()??.to_vec())
    }
}

#[wasm_bindgen]
pub struct RegistryObject(Rc<Registry>);

#[wasm_bindgen]
impl RegistryObject {
    #[wasm_bindgen(constructor)]
    pub fn new(state: &ObjectState) -> Self {
        Self(Rc::new(Registry::new(ObjectSql::boxed(state.storage()))))
    }

    pub fn fetch(&self, request: &Request) -> Promise {
        let registry = Rc::clone(&self.0);
        serve(request, async move |message| reply::to_response(registry.handle(&message)))
    }
}
