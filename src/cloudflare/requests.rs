//! Runs each request's future, and sees that it is dropped even if the request dies.
//!
//! When the runtime ends a request early it says nothing: the promises that the future awaits just
//! never settle. All that the future holds would stay for the isolate's life, so later requests
//! drop any that has not run for longer than a live one can wait.

use std::cell::RefCell;
use std::future::poll_fn;

use futures_channel::oneshot;
use futures_util::future::{Either, LocalBoxFuture, select};
use js_sys::Date;
use lru::LruCache;
use wasm_bindgen::JsValue;

use super::tasks::{self, Pending, Thrown};
use crate::base::limits::DEAD_REQUEST_MS;

struct Running {
    /// When each last ran. Dropping the sender drops its future.
    by_id: LruCache<u64, (i64, oneshot::Sender<()>)>,
    arrivals: u64,
}

thread_local! {
    static RUNNING: RefCell<Running> = Running { by_id: LruCache::unbounded(), arrivals: 0 }.into();
}

impl Running {
    fn add(&mut self) -> (u64, oneshot::Receiver<()>) {
        let now = Date::now() as i64;
        while self.by_id.peek_lru().is_some_and(|(_, (ran_at, _))| now - ran_at >= DEAD_REQUEST_MS)
        {
            self.by_id.pop_lru();
        }
        let (sender, receiver) = oneshot::channel();
        self.arrivals += 1;
        self.by_id.put(self.arrivals, (now, sender));
        (self.arrivals, receiver)
    }

    fn note_run(&mut self, id: u64) {
        if let Some((ran_at, _)) = self.by_id.get_mut(&id) {
            *ran_at = Date::now() as i64;
        }
    }
}

/// Settles `response` with what `work` comes to. That of a dead request never settles.
pub fn run(response: Pending, mut work: LocalBoxFuture<'static, Thrown<JsValue>>) {
    let (id, dead) = RUNNING.with_borrow_mut(Running::add);
    let work = poll_fn(move |context| {
        RUNNING.with_borrow_mut(|running| running.note_run(id));
        work.as_mut().poll(context)
    });
    tasks::spawn(async move {
        match select(dead, work).await {
            Either::Left((_, work)) => tasks::drop_dead(work),
            Either::Right((outcome, _)) => {
                RUNNING.with_borrow_mut(|running| running.by_id.pop(&id));
                response.settle(outcome);
            }
        }
    });
    tasks::run();
}
