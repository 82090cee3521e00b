//! Body scanning agrees with `serde_json`'s tree, and text that is not JSON causes no panic.
#![no_main]

use hookwait::event::{EventView, Json, Path};
use hookwait_fuzz::view;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match serde_json::from_str::<Value>(text) {
        Ok(tree) => {
            let json = Json::parse(text).expect("valid JSON was refused");
            compare(json, &tree, &view(json), "event");
        }
        Err(_) => read_everything(Json::parse(text).unwrap_or(Json::trusted(text))),
    }
});

fn compare(json: Json, tree: &Value, view: &EventView, at: &str) {
    if let Ok(path) = Path::parse(at) {
        assert_eq!(view.text(&path), json.scalar(), "the index disagrees at {at}");
    }
    let compare_child = |key: &str, child| {
        // The nested reading may hide a key with a dot in it.
        let at = if key.contains('.') { String::new() } else { format!("{at}.{key}") };
        compare(json.get(key).expect("a child was not found"), child, view, &at);
    };
    match tree {
        Value::Object(members) => {
            assert!(json.members().unwrap().all(|(key, _)| members.contains_key(&*key)));
            members.iter().for_each(|(key, child)| compare_child(key, child));
        }
        Value::Array(elements) => {
            assert_eq!(json.elements().unwrap().count(), elements.len());
            elements.iter().zip(0..).for_each(|(child, i)| compare_child(&i.to_string(), child));
        }
        Value::Number(_) => {
            if let Some(plain) = json.scalar() {
                assert_eq!(plain.parse::<f64>().unwrap(), json.text().parse::<f64>().unwrap());
                assert_eq!(Json::parse(&plain).unwrap().scalar().unwrap(), plain);
            }
        }
        Value::String(text) => assert_eq!(&json.as_str().unwrap(), text),
        Value::Bool(value) => assert_eq!(json.scalar().unwrap(), value.to_string()),
        Value::Null => assert!(json.is_null()),
    }
}

fn read_everything(json: Json) {
    let view = view(json);
    for path in ["event.0", "event.1.0", "event.a", "event.a.a"] {
        view.describe(&Path::parse(path).unwrap());
    }
    json.has_unsafe_integer();
    let members = json.members().into_iter().flatten().map(|(_, value)| value);
    for value in members.chain(json.elements().into_iter().flatten()).chain([json]) {
        value.scalar();
    }
}
