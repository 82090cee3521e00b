//! The Worker's entry point.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;
use worker::{Env, web_sys};

use super::js::{self, ByteReader, Chunks, ExecutionContext, JsBytes};
use super::outbound::{Abortable, call_object, locate, open_socket};
use super::platform::Platform;
use super::sockets::{self, WebSocket};
use super::{reply, requests};
use crate::base::error::Result;
use crate::base::http::{Headers, Response};
use crate::base::runtime::{Bytes, Runtime};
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
    static EDGE: RefCell<Option<(JsValue, Rc<Edge>)>> = RefCell::default();
}

fn edge_for(env: &Env) -> Rc<Edge> {
    EDGE.with_borrow_mut(|cached| {
        cached.take_if(|(source, _)| *source != **env);
        let fresh = || (env.clone().into(), Rc::new(Edge::new(Settings::read(env), DASHBOARD)));
        Rc::clone(&cached.get_or_insert_with(fresh).1)
    })
}

#[wasm_bindgen]
pub fn fetch(raw: web_sys::Request, env: Env, context: ExecutionContext) -> Promise {
    let own_context = context.clone();
    let response = requests::run(Box::pin(async move {
        let request = Request { method: raw.method(), url: raw.url(), headers: headers(&raw)? };
        let declared_length =
            request.headers.get("content-length").and_then(|it| js::declared_length(it));
        let edge = edge_for(&env);
        let role = EdgeRole {
            raw,
            context: own_context,
            declared_length,
            reader: OnceCell::new(),
            client_socket: OnceCell::new(),
        };
        let platform = Platform { env, role };
        let response = edge.handle(&platform, &request).await;
        to_js(response, platform.role.client_socket.get())
    }));
    // If the caller hangs up, the request gets 30 seconds more to end and free what it holds.
    context.wait_until(&response);
    response
}

fn headers(request: &web_sys::Request) -> std::result::Result<Headers, JsValue> {
    let text = |value: JsValue| value.as_string().unwrap_or_default();
    let pairs = js::collect(&request.headers())?;
    let pairs = pairs.iter().map(Array::unchecked_from_js);
    Ok(pairs.map(|pair: Array| (text(pair.get(0)), text(pair.get(1)))).collect())
}

fn to_js(
    Response { status, headers, body }: Response,
    socket: Option<&JsValue>,
) -> std::result::Result<web_sys::Response, JsValue> {
    let (status, headers) = (status.into(), js::header_list(headers));
    let mut fields = vec![("status", &status), ("headers", headers.as_ref())];
    fields.extend(socket.map(|socket| ("webSocket", socket)));
    let init = js::object(&fields);
    let body = (!body.is_empty()).then(|| js::moved_out(body));
    web_sys::Response::new_with_opt_js_u8_array_and_init(body.as_ref(), init.unchecked_ref())
}

struct EdgeRole {
    raw: web_sys::Request,
    context: ExecutionContext,
    declared_length: Option<usize>,
    reader: OnceCell<Option<ByteReader>>,
    /// Goes back with the response that completes a handshake.
    client_socket: OnceCell<JsValue>,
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
            return js::whole_body(raw.array_buffer()).await.ok();
        }
        let Some(stream) = raw.body() else { return Some(JsBytes::default()) };
        reader.get_or_init(|| ByteReader::of(stream).ok()).as_ref()?.next(bytes as u32).await.ok()
    }

    async fn call(&self, to: Address, message: Vec<u8>, repeatable: bool) -> Result<Vec<u8>> {
        let message = js::moved_out(message);
        let (binding, name) = locate(to);
        let mut delays = RETRY_DELAYS_MS.into_iter().filter(|_| repeatable);
        loop {
            let sending = call_object(&self.env, binding, &name, &message, None);
            let thrown = match reply::read(js::resolved(sending)).await {
                Ok(reply) => return Ok(reply),
                Err(thrown) => thrown,
            };
            let flag = |name| js::property(&thrown, name).is_truthy();
            match delays.next().filter(|_| flag("retryable") && !flag("overloaded")) {
                Some(ms) => self.sleep(ms).await,
                None => return Err(js::failure("An object could not be reached", &thrown)),
            }
        }
    }

    async fn hand_over_socket(&self, sender: &str, pass: &str) -> Result<()> {
        let client = open_socket(&self.env, sender, pass).await;
        let client =
            client.map_err(|thrown| js::failure("An object could not be reached", &thrown))?;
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
        let identity: JsValue = js::resolved(access.get_identity())
            .await
            .map_err(|thrown| js::failure("Access did not name the visitor", &thrown))?;
        Ok(js::property(&identity, "email").as_string().filter(|email| !email.is_empty()))
    }

    async fn get(&self, url: &str, limit: usize) -> Option<Vec<u8>> {
        let abortable = Abortable::new().ok()?;
        let response: web_sys::Response =
            js::resolved(js::fetch(url, &abortable.init(&[]))).await.ok()?;
        let stream = response.body().filter(|_| response.status() == 200)?;
        Some(Chunks::of(&stream).up_to(limit).await.ok()??.read_all())
    }
}
