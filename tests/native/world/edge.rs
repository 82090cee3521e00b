//! The stateless Worker: one request in one isolate, and its calls to objects.

use std::cell::{Cell, RefCell};
use std::future::pending;
use std::ops::Range;
use std::rc::Rc;

use futures_channel::oneshot;
use futures_util::future::{Either, LocalBoxFuture, select};
use hookwait::base::error::{Error, Result};
use hookwait::base::http::{Headers, Response};
use hookwait::base::limits::DEAD_REQUEST_MS;
use hookwait::base::runtime::{Bytes, Runtime};
use hookwait::edge::{self, Edge};
use hookwait::edge::{Address, EdgeRuntime};

use super::http::{Reply, Request};
use super::invocation::{Buffer, Invocation};
use super::platform::{Part, Platform};
use super::providers::Fetch;
use super::sender;
use super::socket::Wire;

/// As in `src/cloudflare/edge.rs`.
const RETRY_DELAYS_MS: [i64; 2] = [50, 250];

pub struct EdgeRole {
    label: usize,
    visitor: Option<String>,
    body: Buffer,
    read: Cell<usize>,
    socket: Option<Wire>,
    /// Dropping it ends the request.
    death: Cell<Option<oneshot::Sender<()>>>,
}

/// Bytes that the runtime holds. A rider's message tells the platform whose it is when it is read,
/// which is how the parts of a shared call get their labels.
pub struct Held {
    bytes: Vec<u8>,
    read_by: Option<(usize, Rc<RefCell<Vec<usize>>>)>,
}

impl Bytes for Held {
    fn size(&self) -> usize {
        self.bytes.len()
    }

    fn read(&self, range: Range<usize>) -> Vec<u8> {
        self.read_by.iter().for_each(|(label, labels)| labels.borrow_mut().push(*label));
        self.bytes[range].to_vec()
    }
}

pub async fn serve(platform: Rc<Platform>, request: Request, socket: Option<Wire>) -> Reply {
    let Request { method, url, headers, body, visitor, isolate, label } = request;
    let start = || Rc::new(Edge::new(platform.settings(Part::Isolate(isolate)), &[]));
    let edge = Rc::clone(platform.isolates.borrow_mut().entry(isolate).or_insert_with(start));
    let (death, died) = oneshot::channel();
    let (body, read, death) = (body.into(), Cell::new(0), Cell::new(Some(death)));
    let role = EdgeRole { label, visitor, body, read, socket, death };
    let (part, budget) = (Part::Isolate(isolate), Rc::default());
    let invocation = Invocation { platform: Rc::clone(&platform), part, budget, role };
    let serving: LocalBoxFuture<Response> =
        Box::pin(
            async move { edge.handle(&invocation, &edge::Request { method, url, headers }).await },
        );
    match select(serving, died).await {
        Either::Left((response, _)) => response.into(),
        Either::Right((_, serving)) => {
            // As in production, what it holds is dropped only much later.
            let executor = Rc::clone(&platform.executor);
            platform.spawn(async move {
                executor.sleep(DEAD_REQUEST_MS).await;
                drop(serving);
            });
            Error::unavailable("The request was cut off").response().into()
        }
    }
}

impl EdgeRuntime for Invocation<EdgeRole> {
    type Body = Held;
    type Socket = Wire;

    fn declared_length(&self) -> Option<usize> {
        Some(self.role.body.size())
    }

    async fn read_body_piece(&self, bytes: usize) -> Option<Held> {
        let EdgeRole { body, read, .. } = &self.role;
        let end = body.size().min(read.get() + bytes);
        Some(Held { bytes: body.read(read.replace(end)..end), read_by: None })
    }

    fn hold(&self, bytes: Vec<u8>) -> Held {
        Held { bytes, read_by: Some((self.role.label, Rc::clone(&self.platform.labels_read))) }
    }

    fn bell(&self) -> (Box<dyn FnOnce()>, impl Future<Output = ()>) {
        let (ring, rung) = oneshot::channel();
        let rung = async {
            if rung.await.is_err() {
                pending().await
            }
        };
        (Box::new(move || ring.send(()).unwrap_or(())), rung)
    }

    async fn call(&self, to: Address, message: Vec<u8>, repeatable: bool) -> Result<Vec<u8>> {
        let (message, riders) = (Buffer::from(message), self.platform.labels_read.take());
        let object = self.platform.object(to);
        if let Some(calls) = object.overload.get() {
            object.overload.set(Some(calls + 1));
            self.sleep(object.delay_ms.get()).await;
            return Err(Error { is_overload: true, ..Error::unavailable("It is overloaded") });
        }
        if riders.len() > 1 {
            return self.carry(to, message, riders).await;
        }
        if repeatable && self.platform.happens("repeated message", |it| it.repeated_message) {
            self.send_stray_copy(to, message.clone());
        }
        let mut delays = RETRY_DELAYS_MS.into_iter().filter(|_| repeatable);
        loop {
            if let Some(reply) = self.attempt(to, message.clone()).await {
                return Ok(reply);
            }
            let failure = || Error::unavailable("An object could not be reached");
            self.sleep(delays.next().ok_or_else(failure)?).await;
        }
    }

    async fn call_sender(&self, name: &str, message: Vec<u8>) -> Result<Vec<u8>> {
        let (_fetch, (reply, replied)) = (self.budget.fetch_object(), oneshot::channel());
        sender::hand_over(&self.platform, name.to_owned(), message.into(), reply);
        sender::all_lines(replied).await
    }

    async fn hand_over_socket(&self, name: &str, pass: &str) -> Result<()> {
        let (_fetch, wire) = (self.budget.fetch_object(), self.accept_socket()?);
        self.platform
            .travel()
            .await
            .ok_or_else(|| Error::unavailable("It could not be reached"))?;
        if wire.close_code().is_none() {
            sender::connect(&self.platform, name, &wire, pass);
        }
        Ok(())
    }

    fn accept_socket(&self) -> Result<Wire> {
        Ok(self.role.socket.clone().unwrap())
    }

    async fn visitor_email(&self) -> Result<Option<String>> {
        Ok(self.role.visitor.clone())
    }

    async fn fetch(
        &self,
        url: &str,
        headers: &Headers,
        body: Option<&str>,
        limit: usize,
    ) -> Option<Vec<u8>> {
        let _fetch = self.budget.fetch_outside();
        let providers = &self.platform.providers;
        let (url, headers, body) = (url.to_owned(), headers.clone(), body.map(str::to_owned));
        providers.fetches.borrow_mut().push(Fetch { url: url.clone(), headers, body });
        self.sleep(providers.delay_ms.get()).await;
        let document = providers.documents.borrow().get(&url).cloned();
        document.map(String::into_bytes).filter(|it| it.len() <= limit)
    }
}

impl Invocation<EdgeRole> {
    /// A shared call. Its carrier may die before the message leaves, or before the reply is back.
    async fn carry(&self, to: Address, message: Buffer, riders: Vec<usize>) -> Result<Vec<u8>> {
        let (_fetch, object) = (self.budget.fetch_object(), self.platform.object(to));
        self.platform.note("requests share a call");
        self.die_by_chance().await;
        let reply = object.receive_from_afar(riders, message).await;
        self.die_by_chance().await;
        reply.ok_or_else(|| Error::unavailable("An object could not be reached"))
    }

    async fn die_by_chance(&self) {
        if self.platform.happens("carrier dies", |it| it.carrier_death) {
            self.role.death.take();
            pending().await
        }
    }

    async fn attempt(&self, to: Address, message: Buffer) -> Option<Vec<u8>> {
        let _fetch = self.budget.fetch_object();
        self.platform.object(to).receive_from_afar(vec![self.role.label], message).await
    }

    /// An attempt that seemed to fail, and that arrives after the retry has been answered.
    fn send_stray_copy(&self, to: Address, message: Buffer) {
        let (object, label) = (self.platform.object(to), self.role.label);
        self.platform.spawn(async move {
            object.platform.linger().await;
            object.receive(vec![label], message).await;
        });
    }
}
