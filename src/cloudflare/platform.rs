//! Time, randomness, logs and settings: what the edge and every object share.

use futures_channel::oneshot;
use js_sys::JSON;
use wasm_bindgen::prelude::*;
use worker::Env;

use super::{js, requests};
use crate::base::allowance::Allowance;
use crate::base::runtime::{Host, Runtime};
use crate::model::environment::Environment;

/// `Role` is what only the edge, an endpoint or a sender has.
pub struct Platform<Role> {
    pub env: Env,
    pub role: Role,
}

impl<Role> Host for Platform<Role> {
    fn now(&self) -> i64 {
        js_sys::Date::now() as i64
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        js::get_random_values(bytes);
    }

    fn write_log(&self, line: &str) {
        worker::console_log!("{line}");
    }
}

impl<Role: 'static> Runtime for Platform<Role> {
    fn sleep(&self, ms: i64) -> impl Future<Output = ()> {
        sleep(ms)
    }

    fn long_polls(&self) -> Allowance {
        thread_local! {
            static LONG_POLLS: Allowance = Allowance::default();
        }
        LONG_POLLS.with(Allowance::clone)
    }
}

/// Waits for `ms`. Dropping the future cancels the timer.
pub async fn sleep(ms: i64) {
    let (ring, rung) = oneshot::channel::<()>();
    let callback = Closure::once(move || drop(ring));
    let _timer = js::set_timeout(&callback, ms as f64).map(Timer);
    let _ = rung.await;
}

/// Our own, since `worker::Delay` expects a timer's id to be a number.
struct Timer(JsValue);

impl Drop for Timer {
    fn drop(&mut self) {
        if !requests::is_dropping_dead() {
            js::clear_timeout(&self.0);
        }
    }
}

impl Environment for Env {
    fn var(&self, name: &str) -> Option<String> {
        let value = Some(js::property(self, name)).filter(|value| !value.is_null_or_undefined())?;
        value.as_string().or_else(|| JSON::stringify(&value).ok()?.as_string())
    }

    fn has_binding(&self, name: &str) -> bool {
        let binding = js::property(self, name);
        binding.is_object() || binding.is_function()
    }
}
