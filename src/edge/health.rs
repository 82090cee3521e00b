//! `/health`: whether the settings are sound, and the master key opens what is stored.
//!
//! Anyone may ask, so an isolate asks the registry at most once in [`RECHECK_MS`], and no endpoint.

use std::cell::{Cell, RefCell};

use super::context::RequestContext;
use super::objects::ask_registry;
use super::runtime::EdgeRuntime;
use crate::base::error::{Code, Error, Result};
use crate::base::limits::SECOND_MS;
use crate::model::api::Health;
use crate::model::environment::misconfigured;
use crate::model::messages::registry::Command;

const RECHECK_MS: i64 = 15 * SECOND_MS;
/// Requests cannot await each other, so those that come during the first check look this often.
const POLL_MS: i64 = 20;
const POLLS: usize = 100;

/// What the registry last said of this isolate's master keys.
#[derive(Default)]
pub struct KeyCheck {
    verdict: RefCell<Option<Result<()>>>,
    again_at: Cell<i64>,
}

/// The answer to `/health`, or what is wrong.
pub async fn health(cx: &RequestContext<'_, impl EdgeRuntime>, check: &KeyCheck) -> Result<Health> {
    cx.settings.check()?;
    if cx.runtime.now() >= check.again_at.get() {
        check.again_at.set(cx.runtime.now() + RECHECK_MS);
        check.verdict.replace(Some(ask(cx).await));
    }
    check.verdict(cx).await?;
    let upload = cx.settings.upload_id.clone();
    Ok(Health { status: "ok", upload, version: env!("CARGO_PKG_VERSION") })
}

impl KeyCheck {
    async fn verdict(&self, cx: &RequestContext<'_, impl EdgeRuntime>) -> Result<()> {
        for _ in 0..POLLS {
            if let Some(verdict) = self.verdict.borrow().clone() {
                return verdict;
            }
            cx.runtime.sleep(POLL_MS).await;
        }
        Err(Error::unavailable("The master key is still being checked"))
    }
}

async fn ask(cx: &RequestContext<'_, impl EdgeRuntime>) -> Result<()> {
    let keys = cx.settings.master_key.get()?.fingerprints.clone();
    let opens_all = ask_registry(cx, &Command::CheckKeys(keys)).await.map_err(|error| {
        if error.code == Code::NotConfigured {
            return error;
        }
        let why = "The registry cannot check the master key, as for 5 minutes after an upgrade";
        error.code.error(format!("{why}. {error}"))
    });
    if opens_all? {
        return Ok(());
    }
    Err(misconfigured(
        "HOOKWAIT_MASTER_KEY",
        "does not open all that is stored. Set the key that it replaced as \
         HOOKWAIT_MASTER_KEY_PREVIOUS, or if that is lost, set each endpoint's secret again. \
         Then run `hookwait reseal`",
    ))
}
