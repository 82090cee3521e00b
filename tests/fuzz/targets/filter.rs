//! A filter prints and parses back with the same verdict, or is refused at a column inside it.
//! The input is a filter, then optionally a NUL and an event.
#![no_main]

use hookwait::event::Json;
use hookwait::event::filter::Filter;
use hookwait_fuzz::view;

const EVENT: &str = r#"{"a":1.5,"b":"1e3","c":[{"a":null},{"a":"x","b":[]}],"d":1e999,"e":true}"#;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (text, event) = input.split_once('\0').unwrap_or((input, EVENT));
    match Filter::parse(text) {
        Ok(filter) => {
            let reparsed = Filter::parse(&filter.to_string()).expect("its print was refused");
            assert_eq!(reparsed, filter);
            let view = view(Json::parse(event).unwrap_or(Json::trusted(EVENT)));
            assert_eq!(reparsed.check(&view), filter.check(&view));
        }
        Err(error) => assert!((1..=text.chars().count() + 1).contains(&error.column)),
    }
});
