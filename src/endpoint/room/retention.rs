//! Retention: how long history stays while there is room.

use crate::base::limits::{HOUR_MS, SECOND_MS};
use crate::base::sql::FAR;
use crate::model::settings::Settings;

/// How long history is kept, and how exactly.
#[derive(Clone, Copy)]
pub struct Retention {
    pub ms: i64,
    /// The evictor also takes what would expire within this time, so that it wakes seldom and
    /// nothing stays too long.
    slack_ms: i64,
}

impl Retention {
    /// With a setting that does not parse, nothing ever ages.
    pub fn of(settings: &Settings) -> Self {
        let ms = settings.retention_ms.get().map_or(FAR, |ms| *ms);
        Self { ms, slack_ms: (ms / 20).min(HOUR_MS) }
    }

    /// The least time between two walks that only age calls for.
    pub fn rest_ms(self) -> i64 {
        self.slack_ms.max(SECOND_MS)
    }

    /// Records from this time or before have aged.
    pub fn cutoff(self, now: i64) -> i64 {
        now - self.ms + self.slack_ms
    }

    /// The time of a record that is due after the next rest.
    pub fn soon(self, now: i64) -> i64 {
        now + self.rest_ms() - self.ms
    }
}
