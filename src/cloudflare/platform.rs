//! Time, randomness, logs and settings: what the edge and every object share.

use js_sys::JSON;
use wasm_bindgen::prelude::*;

use super::js::{self, Env};
use super::tasks::sleep;
use crate::base::allowance::Allowance;
use crate::base::runtime::{Host, Runtime};
use crate::model::environment::Environment;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
    fn get_random_values(bytes: &mut [u8]);
    #[wasm_bindgen(js_namespace = console)]
    fn log(line: &str);
}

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
        get_random_values(bytes);
    }

    fn write_log(&self, line: &str) {
        log(line);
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
