//! The time that a sender puts on a request, which bounds how long a copy of it can be replayed.

use std::time::{Duration, UNIX_EPOCH};

use crate::base::limits::SECOND_MS;
use crate::base::time;
use crate::source::request::{Field, Refusal};

/// As milliseconds this is in 1973, and as seconds in 5138.
const LEAST_MILLISECONDS: i64 = 100_000_000_000;

/// Where a request's time is found, and how far off it may be.
#[derive(Clone)]
pub struct Timestamp {
    pub field: Field,
    pub format: TimeFormat,
    /// How far from now it may be, either way. `None`: any distance.
    pub tolerance_ms: Option<i64>,
    /// False only inside a signed body, from which no one but the sender can drop it.
    pub required: bool,
}

/// How a sender writes a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimeFormat {
    Seconds,
    Milliseconds,
    /// Seconds or milliseconds, told apart by size.
    Unix,
    /// In UTC, if it names no zone.
    Iso8601,
    HttpDate,
}

impl Timestamp {
    /// Refuses a request whose time, `text`, is unreadable or too far from now.
    pub fn check(&self, text: Option<&str>, now_ms: i64) -> Result<(), Refusal> {
        if text.is_none() && !self.required {
            return Ok(());
        }
        let sent_ms = text.and_then(|text| self.format.parse(text)).ok_or(Refusal::BadTimestamp)?;
        let distance_ms = sent_ms.saturating_sub(now_ms).saturating_abs();
        if self.tolerance_ms.is_some_and(|tolerance_ms| distance_ms > tolerance_ms) {
            return Err(Refusal::StaleTimestamp);
        }
        Ok(())
    }
}

impl TimeFormat {
    /// Milliseconds since the epoch.
    pub(super) fn parse(self, text: &str) -> Option<i64> {
        match self {
            Self::Seconds => parse_unix(text)?.checked_mul(SECOND_MS),
            Self::Milliseconds => parse_unix(text),
            Self::Unix if parse_unix(text)? < LEAST_MILLISECONDS => Self::Seconds.parse(text),
            Self::Unix => Self::Milliseconds.parse(text),
            Self::Iso8601 => {
                time::parse_date(text).or_else(|| time::parse_date(&format!("{text}Z")))
            }
            Self::HttpDate => {
                let since_epoch = httpdate::parse_http_date(text).ok()?.duration_since(UNIX_EPOCH);
                since_epoch.ok()?.as_millis().try_into().ok()
            }
        }
    }

    /// A time as the sender would write it.
    pub fn write(self, epoch_ms: i64) -> String {
        match self {
            Self::Seconds => (epoch_ms / SECOND_MS).to_string(),
            Self::Milliseconds | Self::Unix => epoch_ms.to_string(),
            Self::Iso8601 => time::format_date(epoch_ms),
            Self::HttpDate => {
                httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_millis(epoch_ms.unsigned_abs()))
            }
        }
    }
}

/// Drops any fraction.
fn parse_unix(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit()))
}
