//! Rust's futures on JavaScript's event loop.
//!
//! A promise that settles calls in with the id of the future that awaits it, and that future runs
//! there and then. `wasm-bindgen-futures` makes two closures and a microtask for each await, which
//! cost more than a delivery's own work.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use futures_channel::oneshot;
use futures_executor::{LocalPool, LocalSpawner};
use futures_util::task::LocalSpawnExt;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

pub type Thrown<T> = Result<T, JsValue>;

#[wasm_bindgen(raw_module = "hookwait:glue/instance.ts")]
extern "C" {
    fn watch(id: f64, promise: &Promise);
    #[wasm_bindgen(js_name = startTimer, catch)]
    fn start_timer(id: f64, ms: f64) -> Thrown<JsValue>;
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timer: &JsValue);

    /// A promise, and the means to settle it.
    #[derive(Clone)]
    pub type Pending;
    #[wasm_bindgen(js_namespace = Promise, js_name = withResolvers)]
    pub fn pending() -> Pending;
    #[wasm_bindgen(method, getter)]
    pub fn promise(this: &Pending) -> Promise;
    #[wasm_bindgen(method)]
    pub fn resolve(this: &Pending, value: &JsValue);
    #[wasm_bindgen(method)]
    fn reject(this: &Pending, thrown: &JsValue);
}

thread_local! {
    static POOL: RefCell<LocalPool> = RefCell::default();
    static SPAWNER: LocalSpawner = POOL.with_borrow(LocalPool::spawner);
    static AWAITED: RefCell<BTreeMap<u64, oneshot::Sender<Thrown<JsValue>>>> = RefCell::default();
    static LAST_ID: Cell<u64> = const { Cell::new(0) };
    static IS_DROPPING_DEAD: Cell<bool> = const { Cell::new(false) };
}

/// Adds a task, which begins once the running one has paused, or else with [`run`].
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    // It fails only when the pool is gone.
    let _ = SPAWNER.with(|spawner| spawner.spawn_local(task));
}

/// Runs every task that can go on. Each entry point ends with this.
pub fn run() {
    SPAWNER.with(|_| ());
    POOL.with(|pool| pool.try_borrow_mut().iter_mut().for_each(|pool| pool.run_until_stalled()));
}

impl Pending {
    pub fn settle(&self, outcome: Thrown<JsValue>) {
        match outcome {
            Ok(value) => self.resolve(&value),
            Err(thrown) => self.reject(&thrown),
        }
    }
}

/// What JavaScript calls when a promise has settled or a timer has rung.
#[wasm_bindgen]
pub fn settle(id: f64, is_fulfilled: bool, value: JsValue) {
    if let Some(sender) = AWAITED.with_borrow_mut(|awaited| awaited.remove(&(id as u64))) {
        drop(sender.send(if is_fulfilled { Ok(value) } else { Err(value) }));
        run();
    }
}

/// An id that JavaScript may settle, until this is dropped.
struct Awaited(u64, oneshot::Receiver<Thrown<JsValue>>);

impl Awaited {
    fn new() -> Self {
        let (id, (sender, receiver)) = (LAST_ID.get() + 1, oneshot::channel());
        LAST_ID.set(id);
        AWAITED.with_borrow_mut(|awaited| awaited.insert(id, sender));
        Self(id, receiver)
    }

    async fn outcome(&mut self) -> Thrown<JsValue> {
        (&mut self.1).await.unwrap_or(Err(JsValue::UNDEFINED))
    }
}

impl Drop for Awaited {
    fn drop(&mut self) {
        AWAITED.with_borrow_mut(|awaited| awaited.remove(&self.0));
    }
}

/// Awaits a call that may throw at once or reject later.
pub fn resolved<T: JsCast>(promise: Thrown<Promise>) -> impl Future<Output = Thrown<T>> {
    // Watched at once, or a rejection that nobody has yet awaited would be reported as unhandled.
    let awaited = promise.map(|promise| {
        let awaited = Awaited::new();
        watch(awaited.0 as f64, &promise);
        awaited
    });
    async move { Ok(awaited?.outcome().await?.unchecked_into()) }
}

/// Waits for `ms`. Dropping the future cancels the timer.
pub async fn sleep(ms: i64) {
    let mut awaited = Awaited::new();
    let mut timer = Timer(start_timer(awaited.0 as f64, ms as f64).ok());
    let _rung = awaited.outcome().await;
    timer.0 = None;
}

struct Timer(Option<JsValue>);

impl Drop for Timer {
    fn drop(&mut self) {
        self.0.iter().filter(|_| !is_dropping_dead()).for_each(clear_timeout);
    }
}

/// Drops what a request held when it died. Its timers and fetches must be left alone: they went
/// with it, and their ids mean something else to the request that is running.
pub fn drop_dead<T>(work: T) {
    IS_DROPPING_DEAD.set(true);
    drop(work);
    IS_DROPPING_DEAD.set(false);
}

pub fn is_dropping_dead() -> bool {
    IS_DROPPING_DEAD.get()
}
