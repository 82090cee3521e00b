//! A path prints and parses back, and reads what a plain walk of the event reads.
#![no_main]

use hookwait::event::{Json, Path};
use hookwait_fuzz::view;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(path) = Path::parse(text) else { return };
    assert!(path.to_string().eq_ignore_ascii_case(text));
    assert_eq!(Path::parse(&path.to_string()).as_ref(), Ok(&path));

    // Large enough to be indexed.
    let event = format!(r#"{{"a":[{}0],"0":{{"a":"b"}}}}"#, r#"1,{"a":2.0},"#.repeat(100));
    let event = Json::trusted(&event);
    let found = view(event).text(&path);
    if let Some(keys) = path.event_keys() {
        assert_eq!(found, event.at(keys).and_then(Json::scalar));
    }
});
