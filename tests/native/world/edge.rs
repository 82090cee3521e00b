//! The stateless Worker: one request in one isolate, and its calls to objects.

use std::cell::Cell;
use std::rc::Rc;

use hookwait::base::error::{Error, Result};
use hookwait::base::runtime::{Bytes, Runtime};
use hookwait::edge::{self, Edge};
use hookwait::edge::{Address, EdgeRuntime};

use super::http::{Reply, Request};
use super::invocation::{Buffer, Invocation};
use super::platform::{Part, Platform};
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
}

pub async fn serve(platform: Rc<Platform>, request: Request, socket: Option<Wire>) -> Reply {
    let Request { method, url, headers, body, visitor, isolate, label } = request;
    let start = || Rc::new(Edge::new(platform.settings(Part::Isolate(isolate)), &[]));
    let edge = Rc::clone(platform.isolates.borrow_mut().entry(isolate).or_insert_with(start));
    let role = EdgeRole { label, visitor, body: body.into(), read: Cell::new(0), socket };
    let invocation =
        Invocation { platform, part: Part::Isolate(isolate), budget: Rc::default(), role };
    edge.handle(&invocation, &edge::Request { method, url, headers }).await.into()
}

impl EdgeRuntime for Invocation<EdgeRole> {
    type Body = Buffer;
    type Socket = Wire;

    fn declared_length(&self) -> Option<usize> {
        Some(self.role.body.size())
    }

    async fn read_body_piece(&self, bytes: usize) -> Option<Buffer> {
        let EdgeRole { body, read, .. } = &self.role;
        let end = body.size().min(read.get() + bytes);
        Some(body.read(read.replace(end)..end).into())
    }

    async fn call(&self, to: Address, message: Vec<u8>, repeatable: bool) -> Result<Vec<u8>> {
        let message = Buffer::from(message);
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

    /// No provider publishes its keys in this world.
    async fn get(&self, _url: &str, _limit: usize) -> Option<Vec<u8>> {
        let _fetch = self.budget.fetch_outside();
        None
    }
}

impl Invocation<EdgeRole> {
    async fn attempt(&self, to: Address, message: Buffer) -> Option<Vec<u8>> {
        let _fetch = self.budget.fetch_object();
        self.platform.object(to).receive_from_afar(self.role.label, message).await
    }

    /// An attempt that seemed to fail, and that arrives after the retry has been answered.
    fn send_stray_copy(&self, to: Address, message: Buffer) {
        let (object, label) = (self.platform.object(to), self.role.label);
        self.platform.spawn(async move {
            object.platform.linger().await;
            object.receive(label, message).await;
        });
    }
}
