//! What a string holds, XML or JSON, is read alike by paths, by search and by its sieve.
#![no_main]

use hookwait::event::search::{Likeness, Sieve, Sightings, Term};
use hookwait::event::{Json, Path, xml};
use hookwait_fuzz::view;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let event = serde_json::Value::from(text).to_string();
    let json = Json::trusted(&event);
    let view = view(json);
    for (at, value) in view.first_values(16, 64) {
        let term = Term::new(&value);
        let mut sightings = Sightings::of(&term);
        sightings.in_delivery(&view);
        assert_eq!(sightings.closest_first()[0].likeness, Likeness::Same, "{at}");
        assert!(Sieve::all(&[term]).passes(&[&event]), "the sieve hid {value:?} at {at}");

        let Ok(path) = Path::parse(&at) else { continue };
        let read = view.text(&path);
        assert_eq!(read, json.scalar_at(path.event_keys().unwrap()), "the index disagrees at {at}");
        // Duplicate keys, dots and a name that is a number can each hide a value from its path.
        let is_plain = !text.contains(['{', '.', '@', '&'])
            && !text.contains(|c: char| c.is_ascii_digit())
            && !at.contains('…');
        assert!(!is_plain || read.as_deref() == Some(&value), "{at} is {read:?}, not {value:?}");
    }
    for element in ["a", "a.a"].iter().flat_map(|path| xml::elements(text, path)).flatten() {
        assert!(xml::is_readable(element), "{element}");
    }
});
