//! Time, randomness, logs and settings: what the edge and every object share.

use js_sys::{Function, JSON, Promise};
use wasm_bindgen::JsValue;
use worker::Env;

use super::js;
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
    async fn sleep(&self, ms: i64) {
        let mut _timer = None;
        let rung = Promise::new(&mut |ring, _| {
            _timer = js::set_timeout(&ring, ms as f64).ok().map(|id| Timer { id, ring });
        });
        let _ = js::resolved::<JsValue>(Ok(rung)).await;
    }
}

/// Our own, since `worker::Delay` expects a timer's id to be a number.
struct Timer {
    id: JsValue,
    ring: Function,
}

impl Drop for Timer {
    fn drop(&mut self) {
        js::clear_timeout(&self.id);
        // The closures that await a promise are freed only when it settles.
        let _ = self.ring.call0(&JsValue::UNDEFINED);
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
