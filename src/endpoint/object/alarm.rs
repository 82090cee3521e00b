//! The object's one alarm, and what is known of it without asking the platform.

use std::cell::Cell;

use super::runtime::EndpointRuntime;
use crate::base::error::Result;
use crate::base::limits::MINUTE_MS;

/// An alarm can be a minute late. One that is later than that has been lost.
const LOST_MS: i64 = MINUTE_MS;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Unknown,
    Unset,
    At(i64),
}

#[derive(Default)]
pub struct Alarm(Cell<State>);

impl Alarm {
    /// Asks the platform when it is set for, unless that is known.
    pub async fn learn(&self, runtime: &impl EndpointRuntime) -> Result<()> {
        if self.0.get() == State::Unknown {
            let at = runtime.alarm().await?;
            // It may have rung, or another request have set it, in the meantime.
            if self.0.get() == State::Unknown {
                self.0.set(at.map_or(State::Unset, State::At));
            }
        }
        Ok(())
    }

    pub fn note_rung(&self) {
        self.0.set(State::Unset);
    }

    /// Only ever moves it earlier. One that rings early finds nothing to do and is set again.
    pub fn arm(&self, runtime: &impl EndpointRuntime, at: i64) -> Result<()> {
        let now = runtime.now();
        let at = at.max(now + 1);
        if matches!(self.0.get(), State::At(armed) if (now - LOST_MS..=at).contains(&armed)) {
            return Ok(());
        }
        self.0.set(State::Unset);
        runtime.set_alarm(at)?;
        self.0.set(State::At(at));
        Ok(())
    }
}
