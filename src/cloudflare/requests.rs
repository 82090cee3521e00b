//! Runs each request's future, and sees that it is dropped even if the request dies.
//!
//! When the runtime ends a request early it says nothing: the promises that the future awaits just
//! never settle. All that the future holds would stay for the isolate's life, so later requests
//! drop any that has not run for longer than a live one can wait.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;

use futures_channel::oneshot;
use futures_util::future::{Either, LocalBoxFuture, select};
use js_sys::{Date, Promise};
use lru::LruCache;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use worker::web_sys::Response;

use crate::base::limits::DEAD_REQUEST_MS;

struct Running {
    /// When each last ran. Dropping the sender drops its future.
    by_id: LruCache<u64, (i64, oneshot::Sender<()>)>,
    arrivals: u64,
}

thread_local! {
    static RUNNING: RefCell<Running> = Running { by_id: LruCache::unbounded(), arrivals: 0 }.into();
    static IS_DROPPING_DEAD: Cell<bool> = const { Cell::new(false) };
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

/// The promise of `work`'s response. That of a dead request never settles.
pub fn run(mut work: LocalBoxFuture<'static, Result<Response, JsValue>>) -> Promise {
    let (id, dead) = RUNNING.with_borrow_mut(Running::add);
    let work = poll_fn(move |context| {
        RUNNING.with_borrow_mut(|running| running.note_run(id));
        work.as_mut().poll(context)
    });
    let mut settlers = None;
    let promise = Promise::new(&mut |resolve, reject| settlers = Some((resolve, reject)));
    spawn_local(async move {
        match select(dead, work).await {
            Either::Left((_, work)) => {
                IS_DROPPING_DEAD.set(true);
                drop(work);
                IS_DROPPING_DEAD.set(false);
            }
            Either::Right((outcome, _)) => {
                RUNNING.with_borrow_mut(|running| running.by_id.pop(&id));
                let Some((resolve, reject)) = settlers else { return };
                let _ = match outcome {
                    Ok(response) => resolve.call1(&JsValue::UNDEFINED, &response),
                    Err(thrown) => reject.call1(&JsValue::UNDEFINED, &thrown),
                };
            }
        }
    });
    promise
}

/// Whether what is being dropped belongs to a dead request. Its timers and fetches must then be
/// left alone: they went with it, and their ids mean something else to the request that is running.
pub fn is_dropping_dead() -> bool {
    IS_DROPPING_DEAD.get()
}
