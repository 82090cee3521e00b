//! A duration or date that is accepted prints and parses back.
#![no_main]

use hookwait::base::time::{format_date, format_duration, parse_date, parse_duration};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(ms) = parse_duration(text) {
        assert_eq!(parse_duration(&format_duration(ms)), Some(ms));
    }
    if let Some(epoch_ms) = parse_date(text) {
        assert_eq!(parse_date(&format_date(epoch_ms)), Some(epoch_ms));
    }
});
