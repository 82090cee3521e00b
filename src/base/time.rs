//! Durations and dates as users write them. Times are milliseconds; dates count from 1970, UTC.

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, Utc};

use crate::base::limits::{DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS};

/// Longer than any limit, yet safe to add to a date and exact as a double.
const LONGEST_DURATION_MS: i64 = 1_000 * 365 * DAY_MS;
/// The years 0000 to 9999, which ISO 8601 writes without a sign.
const FIRST_DATE_MS: i64 = -62_167_219_200_000;
const LAST_DATE_MS: i64 = 253_402_300_799_999;

const PRINTED_UNITS: [(&str, i64); 5] =
    [("d", DAY_MS), ("h", HOUR_MS), ("m", MINUTE_MS), ("s", SECOND_MS), ("ms", 1)];

/// Reads `30s`, `1h30m` and the like. A huge duration saturates, so that callers refuse it as too
/// long and not as malformed.
pub fn parse_duration(text: &str) -> Option<i64> {
    let mut rest = text.trim();
    let mut total_ms = 0_i64;
    loop {
        let (count, after) = split_while(rest, |c| c.is_ascii_digit())?;
        let (unit, after) = split_while(after, |c| c.is_ascii_alphabetic())?;
        let count = count.parse().unwrap_or(i64::MAX);
        total_ms = total_ms.saturating_add(unit_ms(unit)?.saturating_mul(count));
        rest = after.trim_start();
        if rest.is_empty() {
            return Some(total_ms.min(LONGEST_DURATION_MS));
        }
    }
}

/// Splits off a leading run of at least one character.
fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> Option<(&str, &str)> {
    let length = text.find(|c| !belongs(c)).unwrap_or(text.len());
    text.split_at_checked(length).filter(|_| length > 0)
}

fn unit_ms(unit: &str) -> Option<i64> {
    match unit {
        "w" => Some(7 * DAY_MS),
        "hr" => Some(HOUR_MS),
        _ => PRINTED_UNITS.iter().find(|(name, _)| *name == unit).map(|(_, ms)| *ms),
    }
}

/// Writes a duration for messages, as `1h30m`.
pub fn format_duration(ms: i64) -> String {
    let mut text = String::new();
    let mut rest = ms;
    for (name, unit_ms) in PRINTED_UNITS {
        if rest >= unit_ms {
            text += &format!("{}{name}", rest / unit_ms);
            rest %= unit_ms;
        }
    }
    if text.is_empty() { "0s".to_owned() } else { text }
}

/// Reads an ISO 8601 time that has an offset or `Z`, or a bare date as midnight UTC. A time with no
/// offset is refused: its zone would be a guess.
pub fn parse_date(text: &str) -> Option<i64> {
    let text = text.trim();
    // chrono alone would read `27-1-2` as the year 27.
    if !text.get(..4)?.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    if let Ok(day) = NaiveDate::parse_from_str(text, "%Y-%m-%d") {
        return Some(day.and_time(NaiveTime::MIN).and_utc().timestamp_millis());
    }
    DateTime::parse_from_rfc3339(text)
        .or_else(|_| DateTime::parse_from_str(text, "%Y-%m-%dT%H:%M:%S%.f%#z"))
        .or_else(|_| DateTime::parse_from_str(text, "%Y-%m-%dT%H:%M%#z"))
        .ok()
        .map(|date| date.timestamp_millis().clamp(FIRST_DATE_MS, LAST_DATE_MS))
}

/// Writes a date as JavaScript's `toISOString` does, held to the years 0000 to 9999.
pub fn format_date(epoch_ms: i64) -> String {
    date(epoch_ms).to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// Writes a date for a person, as `2 January 2030 at 14:05 UTC`.
pub fn format_date_in_words(epoch_ms: i64) -> String {
    date(epoch_ms).format("%-d %B %Y at %H:%M UTC").to_string()
}

fn date(epoch_ms: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(epoch_ms.clamp(FIRST_DATE_MS, LAST_DATE_MS)).unwrap_or_default()
}

/// The earliest of the times that are set.
pub fn earliest(times: impl IntoIterator<Item = Option<i64>>) -> Option<i64> {
    times.into_iter().flatten().min()
}
