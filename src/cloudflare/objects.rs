//! The endpoints' and the registry's Durable Objects, each a shell around its part of the core.

use std::rc::Rc;

use futures_util::TryFutureExt;
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use super::calls::{Callee, as_response, as_result, unreachable};
use super::http::{self, JsBytes, Reader, Request, moved_out};
use super::js::{self, Env, ObjectState};
use super::platform::Platform;
use super::requests;
use super::storage::ObjectSql;
use super::tasks::{self, Pending, Thrown, resolved, sleep};
use crate::base::allowance::{Allowance, Share};
use crate::base::error::Result;
use crate::base::limits::{HELD_MESSAGE_BYTES, SMALL_BODY_BYTES};
use crate::edge::Address;
use crate::endpoint::Actor;
use crate::endpoint::{EndpointRuntime, Outcomes};
use crate::model::ids::ObjectName;
use crate::model::place::LocationHint;
use crate::model::settings::Settings;
use crate::registry::Registry;

pub const SENDER_BUSY: u16 = 429;
/// How often a large message that is waiting to be read looks for its turn.
const MESSAGE_RETRY_MS: i64 = 10;

/// Reads the request's message and answers it.
pub fn serve(
    request: &Request,
    response: Pending,
    answer: impl AsyncFnOnce(JsBytes) -> Thrown<JsValue> + 'static,
) {
    let message = request.whole_body();
    requests::run(response, Box::pin(async move { answer(message.await?).await }));
}

/// Runs an alarm's work, and settles `done`.
pub fn ring(done: Pending, work: impl Future<Output = Result<()>> + 'static) {
    tasks::spawn(
        async move { done.settle(work.await.map(|()| JsValue::NULL).map_err(Into::into)) },
    );
    tasks::run();
}

/// Leaves a large message unread until the isolate's objects hold few enough others.
async fn turn_to_read(request: &Request) -> Option<Share> {
    thread_local! {
        static MESSAGES: Allowance = Allowance::default();
    }
    let bytes = http::declared_length(&request.header("content-length")?)?;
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
        let done = tasks::pending();
        self.wait_until(&done.promise());
        tasks::spawn(async move {
            task.await;
            done.resolve(&JsValue::NULL);
        });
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

    pub fn answer(&self, message: Uint8Array, reply: Pending) {
        let actor = Rc::clone(&self.0);
        let answer = async move { as_result(actor.handle(JsBytes::new(message)).await) };
        requests::run(reply, Box::pin(answer));
    }

    pub fn fetch(&self, request: Request, response: Pending) {
        let actor = Rc::clone(&self.0);
        let answer = async move {
            let _turn = turn_to_read(&request).await;
            let message = request.whole_body().await?;
            drop(request);
            as_response(actor.handle(message).await)
        };
        requests::run(response, Box::pin(answer));
    }

    pub fn alarm(&self, done: Pending) {
        let actor = Rc::clone(&self.0);
        ring(done, async move { actor.on_alarm() });
    }
}

struct EndpointRole(ObjectState);

impl EndpointRuntime for Platform<EndpointRole> {
    type Outcomes = Reader;

    fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.role.0.spawn(task);
    }

    async fn alarm(&self) -> Result<Option<i64>> {
        let at = resolved::<JsValue>(self.role.0.storage().get_alarm()).await;
        let at = at.map_err(|thrown| js::failure("The alarm could not be read", &thrown))?;
        Ok(at.as_f64().map(|at| at as i64))
    }

    fn set_alarm(&self, at: i64) -> Result<()> {
        self.role.0.set_alarm(at)
    }

    fn call(
        &self,
        to: ObjectName,
        near: Option<LocationHint>,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let to = near.map_or(Address::Endpoint(to), |near| Address::EndpointNear(to, near));
        Callee::at(&self.env, to).ask_abortably(message)
    }

    fn call_registry(&self, message: Vec<u8>) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        Callee::at(&self.env, Address::Registry).ask_abortably(message)
    }

    fn call_sender(
        &self,
        sender: &str,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        Callee::sender(&self.env, sender).ask(moved_out(message)).map_err(unreachable)
    }

    fn dispatch(
        &self,
        sender: &str,
        message: Vec<u8>,
    ) -> impl Future<Output = Result<Option<Reader>>> + use<> {
        Callee::sender(&self.env, sender).post(message, async |response| {
            let stream = response.body().filter(|_| response.status() != SENDER_BUSY);
            stream.as_ref().map(Reader::of_chunks).transpose()
        })
    }
}

impl Outcomes for Reader {
    async fn next_chunk(&mut self) -> Option<Vec<u8>> {
        Some(self.chunk().await.ok()??.to_vec())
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

    pub fn answer(&self, message: Uint8Array, reply: Pending) {
        reply.settle(as_result(self.0.handle(&JsBytes::new(message))));
    }

    pub fn fetch(&self, request: &Request, response: Pending) {
        let registry = Rc::clone(&self.0);
        serve(request, response, async move |message| as_response(registry.handle(&message)));
    }
}
