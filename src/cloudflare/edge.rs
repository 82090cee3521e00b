//! The Worker's entry point.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::calls::{Callee, unreachable};
use super::http::{self, JsBytes, Reader, moved_out};
use super::js::{self, Env, ExecutionContext};
use super::platform::Platform;
use super::sockets::{self, WebSocket};
use super::tasks::{self, Pending, resolved};
use super::{outbound, requests};
use crate::base::error::Result;
use crate::base::http::{Headers, Response};
use crate::base::limits::KIB;
use crate::base::runtime::Runtime;
use crate::edge::{Address, EdgeRuntime};
use crate::edge::{Edge, Request, StaticFile};
use crate::model::settings::Settings;

/// The waits before trying an object again, as when a deploy restarts it.
const RETRY_DELAYS_MS: [i64; 2] = [50, 250];

const DASHBOARD: &[StaticFile] = &[
    StaticFile {
        path: "/dashboard",
        content_type: "text/html; charset=utf-8",
        body: include_str!("../../dashboard/dist/index.html"),
    },
    StaticFile {
        path: "/dashboard/app.js",
        content_type: "text/javascript; charset=utf-8",
        body: include_str!("../../dashboard/dist/app.js"),
    },
    StaticFile {
        path: "/dashboard/app.css",
        content_type: "text/css; charset=utf-8",
        body: include_str!("../../dashboard/dist/app.css"),
    },
];

thread_local! {
    /// With the `env` that it was made from: an isolate can outlive a change of secrets.
    static EDGE: RefCell<Option<(Env, Rc<Edge>)>> = RefCell::default();
}

fn edge_for(env: &Env) -> Rc<Edge> {
    EDGE.with_borrow_mut(|cached| {
        cached.take_if(|(source, _)| source != env);
        let fresh = || (env.clone(), Rc::new(Edge::new(Settings::read(env), DASHBOARD)));
        Rc::clone(&cached.get_or_insert_with(fresh).1)
    })
}

/// `head` has a line each for the method, the URL, and every header's name and value.
#[wasm_bindgen]
pub fn serve(
    head: &str,
    raw: http::Request,
    env: Env,
    context: ExecutionContext,
    response: Pending,
) {
    let mut lines = head.split('\n').map(str::to_owned);
    let (method, url) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let headers = std::iter::from_fn(|| lines.next().zip(lines.next())).collect();
    let request = Request { method, url, headers };
    let role = EdgeRole {
        raw,
        context,
        unprotected: Cell::new(Some(response.clone())),
        declared_length: request
            .headers
            .get("content-length")
            .and_then(|it| http::declared_length(it)),
        reader: OnceCell::new(),
        client_socket: OnceCell::new(),
    };
    let answer = async move {
        let (edge, platform) = (edge_for(&env), Platform { env, role });
        let Response { status, headers, body } = edge.handle(&platform, &request).await;
        headers.iter().for_each(|(name, value)| http::add_header(name, value));
        let response = match (1..=KIB).contains(&body.len()).then(|| str::from_utf8(&body)) {
            Some(Ok(text)) => http::text_response(status, text),
            _ => http::response(status, &body, platform.role.client_socket.get()),
        };
        response.map(Into::into)
    };
    requests::run(response, Box::pin(answer));
}

struct EdgeRole {
    raw: http::Request,
    context: ExecutionContext,
    /// The response, until [`EdgeRole::outlive_caller`].
    unprotected: Cell<Option<Pending>>,
    declared_length: Option<usize>,
    reader: OnceCell<Option<Reader>>,
    /// Goes back with the response that completes a handshake.
    client_socket: OnceCell<JsValue>,
}

impl EdgeRole {
    /// If the caller hangs up, the request gets 30 seconds more to end and free what it holds.
    /// That costs as much as verifying a webhook, so it is done only before a call or a long body.
    fn outlive_caller(&self) {
        self.unprotected.take().inspect(|response| self.context.wait_until(&response.promise()));
    }
}

impl EdgeRuntime for Platform<EdgeRole> {
    type Body = JsBytes;
    type Socket = WebSocket;

    fn declared_length(&self) -> Option<usize> {
        self.role.declared_length
    }

    async fn read_body_piece(&self, bytes: usize) -> Option<JsBytes> {
        let EdgeRole { raw, declared_length, reader, .. } = &self.role;
        if declared_length.is_some_and(|length| length < bytes) {
            // Most bodies are one piece, and this is quicker than a stream.
            return raw.whole_body().await.ok();
        }
        let Some(stream) = raw.body() else { return Some(JsBytes::default()) };
        self.role.outlive_caller();
        let reader = reader.get_or_init(|| Reader::of_pieces(&stream).ok());
        reader.as_ref()?.piece(bytes as u32).await.ok()
    }

    fn hold(&self, bytes: Vec<u8>) -> JsBytes {
        JsBytes::new(moved_out(bytes))
    }

    /// The runtime runs what follows a promise in the request that made it, whoever settles it.
    fn bell(&self) -> (Box<dyn FnOnce()>, impl Future<Output = ()>) {
        let pending = tasks::pending();
        let rung = resolved::<JsValue>(Ok(pending.promise()));
        (Box::new(move || pending.resolve(&JsValue::NULL)), async { drop(rung.await) })
    }

    async fn call(&self, to: Address, message: Vec<u8>, repeatable: bool) -> Result<Vec<u8>> {
        self.role.outlive_caller();
        let message = moved_out(message);
        let mut delays = RETRY_DELAYS_MS.into_iter().filter(|_| repeatable);
        loop {
            let thrown = match Callee::at(&self.env, to).ask(message.clone()).await {
                Ok(reply) => return Ok(reply),
                Err(thrown) => thrown,
            };
            let flag = |name| js::property(&thrown, name).is_truthy();
            match delays.next().filter(|_| flag("retryable") && !flag("overloaded")) {
                Some(ms) => self.sleep(ms).await,
                None => return Err(unreachable(thrown)),
            }
        }
    }

    async fn call_sender(&self, sender: &str, message: Vec<u8>) -> Result<Vec<u8>> {
        self.role.outlive_caller();
        Callee::sender(&self.env, sender).ask(moved_out(message)).await.map_err(unreachable)
    }

    async fn hand_over_socket(&self, sender: &str, pass: &str) -> Result<()> {
        let client =
            Callee::sender(&self.env, sender).open_socket(pass).await.map_err(unreachable)?;
        self.role.client_socket.get_or_init(|| client);
        Ok(())
    }

    fn accept_socket(&self) -> Result<WebSocket> {
        let pair = sockets::pair().and_then(|pair| pair.1.accept().map(|()| pair));
        let (client, server) = pair.map_err(|thrown| js::failure("A socket failed", &thrown))?;
        self.role.client_socket.get_or_init(|| client);
        Ok(server)
    }

    async fn visitor_email(&self) -> Result<Option<String>> {
        let Some(access) = self.role.context.access() else { return Ok(None) };
        let identity: JsValue = resolved(access.get_identity())
            .await
            .map_err(|thrown| js::failure("Access did not name the visitor", &thrown))?;
        Ok(js::property(&identity, "email").as_string().filter(|email| !email.is_empty()))
    }

    async fn fetch(
        &self,
        url: &str,
        headers: &Headers,
        body: Option<&str>,
        limit: usize,
    ) -> Option<Vec<u8>> {
        self.role.outlive_caller();
        outbound::fetch(url, headers, body, limit).await
    }
}
