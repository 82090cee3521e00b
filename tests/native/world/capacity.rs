//! An object takes only so many requests a second, and the rest wait their turn.

use std::cell::Cell;

use super::platform::Platform;

#[derive(Default)]
pub struct Queue {
    /// In microseconds.
    busy_until: Cell<i64>,
}

impl Queue {
    /// Returns once the object has had the time for these, and for all that came before them.
    pub async fn wait(&self, platform: &Platform, requests: usize) {
        let Some(per_second) = platform.requests_per_second.get() else { return };
        let start = self.busy_until.get().max(platform.now() * 1_000);
        self.busy_until.set(start + requests as i64 * 1_000_000 / per_second);
        platform.executor.sleep(self.busy_until.get() / 1_000 - platform.now()).await;
    }
}
