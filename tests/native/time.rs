use hookwait::base::limits::{DAY_MS, HOUR_MS, MINUTE_MS};
use hookwait::base::time::{format_date, format_duration, parse_date, parse_duration};

const NEW_YEAR_2027_MS: i64 = 1_798_761_600_000;

#[test]
fn durations_add_up_their_parts() {
    for (text, ms) in [
        ("0s", 0),
        ("250ms", 250),
        ("30s", 30_000),
        ("10m", 10 * MINUTE_MS),
        ("1hr", HOUR_MS),
        ("1h30m", 90 * MINUTE_MS),
        (" 1h 30m\n", 90 * MINUTE_MS),
        ("30m1h", 90 * MINUTE_MS),
        ("2d", 2 * DAY_MS),
        ("1w2d", 9 * DAY_MS),
    ] {
        assert_eq!(parse_duration(text), Some(ms), "{text}");
    }
}

#[test]
fn a_duration_is_never_guessed() {
    for text in ["", " ", "30", "m", "1h30", "-1h", "+1h", "1.5h", "1M", "1y", "1hrs", "1h,", "١h"]
    {
        assert_eq!(parse_duration(text), None, "{text}");
    }
}

#[test]
fn a_huge_duration_is_too_long_yet_safe_to_add_to_a_date() {
    for text in ["99999999999999999999999999w", "9223372036854775807s9223372036854775807s"] {
        let ms = parse_duration(text).unwrap();
        assert!(ms > 100 * 365 * DAY_MS && NEW_YEAR_2027_MS + ms < 1 << 53, "{text}");
    }
}

#[test]
fn a_printed_duration_parses_back() {
    assert_eq!(format_duration(90 * MINUTE_MS), "1h30m");
    assert_eq!(format_duration(90 * DAY_MS), "90d");
    assert_eq!(format_duration(0), "0s");
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1_000 {
        let ms = random.i64(0..400 * DAY_MS) >> random.u32(0..32);
        assert_eq!(parse_duration(&format_duration(ms)), Some(ms));
    }
}

#[test]
fn one_instant_has_many_spellings() {
    for text in [
        "2027-01-01",
        "2027-01-01T00:00Z",
        "2027-01-01T00:00:00Z",
        "2027-01-01T00:00:00.000Z",
        "2027-01-01T00:00:00.000999+00:00",
        "2027-01-01 00:00:00Z",
        "2027-01-01T05:30:00+05:30",
        "2027-01-01T05:30:00+0530",
        "2026-12-31T19:00:00-05",
    ] {
        assert_eq!(parse_date(text), Some(NEW_YEAR_2027_MS), "{text}");
    }
}

#[test]
fn a_date_is_never_guessed() {
    for text in ["", "2027", "2027-01-01T00:00:00", "2027-02-30", "27-1-2", "01/02/2027", "1h"] {
        assert_eq!(parse_date(text), None, "{text}");
    }
}

#[test]
fn an_offset_cannot_push_a_date_past_what_can_be_printed() {
    assert_eq!(parse_date("9999-12-31T23:59:19-12"), parse_date("9999-12-31T23:59:59.999Z"));
    assert_eq!(parse_date("0000-01-01T00:00:00+12"), parse_date("0000-01-01"));
}

#[test]
fn dates_print_as_javascript_prints_them() {
    assert_eq!(format_date(NEW_YEAR_2027_MS), "2027-01-01T00:00:00.000Z");
    assert_eq!(format_date(-1), "1969-12-31T23:59:59.999Z");
    assert_eq!(format_date(i64::MAX), "9999-12-31T23:59:59.999Z");
    assert_eq!(format_date(i64::MIN), "0000-01-01T00:00:00.000Z");
}
