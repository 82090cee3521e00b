use hookwait::base::limits::EVENT_DEPTH;
use hookwait::event::{Json, JsonError};

fn scalar(text: &str, dotted: &str) -> Option<String> {
    Json::parse(text).unwrap().at(dotted)?.scalar().map(String::from)
}

#[test]
fn takes_what_javascript_takes() {
    for text in ["1e999", r#""\ud800""#, r#"{"":0}"#, " \t\r\n[ ] ", "\"\u{7f}\u{2028}\"", "-0"] {
        assert_eq!(Json::parse(text).unwrap().text(), text.trim());
    }
    for text in [
        "",
        "[1,]",
        r#"{"a":1,}"#,
        "{a:1}",
        "01",
        "1.",
        "NaN",
        "'a'",
        "\"\n\"",
        r#""\x41""#,
        r#""\u12g4""#,
        "{} {}",
        "[}",
        "\u{feff}{}",
        "\u{a0}1",
    ] {
        assert_eq!(Json::parse(text).err(), Some(JsonError::Syntax), "{text}");
    }
}

#[test]
fn nesting_is_limited_but_brackets_in_strings_and_siblings_do_not_count() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(Json::parse(&format!("[{0},{0}]", nested(EVENT_DEPTH - 1))).is_ok());
    assert!(Json::parse(&format!(r#"["\"{}"]"#, "[{".repeat(500))).is_ok());
    for depth in [EVENT_DEPTH + 1, 100_000] {
        assert_eq!(Json::parse(&nested(depth)).err(), Some(JsonError::TooDeep));
    }
}

#[test]
fn the_last_duplicate_key_wins_however_it_is_spelled() {
    assert_eq!(scalar(r#"{"id":1,"\u0069d":2}"#, "id").unwrap(), "2");
    assert_eq!(scalar(r#"{"a":{"id":1},"a":{}}"#, "a.id"), None);
}

#[test]
fn text_inside_a_string_is_never_structure() {
    let text = r#"{"note":"\"},\"id\":\"x\\","id" : "real" ,"tail":["]}\\\""]}"#;
    assert_eq!(scalar(text, "id").unwrap(), "real");
    assert_eq!(scalar(text, "tail.0").unwrap(), r#"]}\""#);
}

#[test]
fn escapes_decode_and_each_lone_surrogate_is_one_replacement_character() {
    for (text, expected) in [
        (r#""\u00e9\/\n\ud83d\ude00""#, "é/\n😀"),
        (r#""a\ud83db""#, "a\u{fffd}b"),
        (r#""\ude00\ud83d""#, "\u{fffd}\u{fffd}"),
        (r#""\ud83d\ud83d\ude00""#, "\u{fffd}😀"),
        (r#""\ud83d\n\ud83d\u0041""#, "\u{fffd}\n\u{fffd}A"),
    ] {
        assert_eq!(Json::parse(text).unwrap().as_str().unwrap(), expected);
    }
}

#[test]
fn arrays_take_only_plain_indexes() {
    let text = r#"{"items":[{"id":"a"},{"id":"b"}],"map":{"01":"c"},"word":"abc"}"#;
    assert_eq!(scalar(text, "items.1.id").unwrap(), "b");
    assert_eq!(scalar(text, "map.01").unwrap(), "c");
    for dotted in ["items.2.id", "items.01.id", "items.+1.id", "items.-1", "items.length", "word.0"]
    {
        assert_eq!(scalar(text, dotted), None, "{dotted}");
    }
}

#[test]
fn only_strings_numbers_and_booleans_have_match_text() {
    let json = Json::parse(r#"["042", 4.2e1, true, "", null, {}, [], 1e400]"#).unwrap();
    let texts: Vec<_> = json.elements().unwrap().map(Json::scalar).collect();
    let texts: Vec<_> = texts.iter().map(Option::as_deref).collect();
    assert_eq!(texts, [Some("042"), Some("42"), Some("true"), Some(""), None, None, None, None]);
}

#[test]
fn members_keep_their_order_and_their_text() {
    let json = Json::parse(r#"{ "b" : [ 1.0 ] , "\u0061":null }"#).unwrap();
    let members: Vec<_> = json.members().unwrap().map(|(key, value)| (key, value.text())).collect();
    assert_eq!(members, [("b".into(), "[ 1.0 ]"), ("a".into(), "null")]);
    assert!(json.get("a").unwrap().is_null() && json.elements().is_none());
}

#[test]
fn finds_integers_that_javascript_may_round() {
    for (value, expected) in [
        ("9007199254740991", false),
        ("-9007199254740991", false),
        ("9007199254740992", true),
        ("-9007199254740993", true),
        ("9.007199254740993e15", true),
        ("1e999", true),
        ("0.30000000000000004", false),
        (r#""\"9007199254740993""#, false),
    ] {
        let text = format!(r#"{{"ok":true,"a":[1e3,{{"b":{value}}}]}}"#);
        assert_eq!(Json::parse(&text).unwrap().has_unsafe_integer(), expected, "{value}");
    }
}

#[test]
fn a_container_ends_where_it_should_wherever_its_escapes_fall() {
    for awkward in [r#"\""#, r"\\", r#"\\\"]"#, "}]", r"\u005d", "é["] {
        for padding in 0..40 {
            let inner =
                format!(r#"{{"{}{awkward}":["{awkward}{awkward}",[]]}}"#, "x".repeat(padding));
            let text = format!("[{inner},7]");
            let json = Json::parse(&text).unwrap();
            let texts: Vec<_> = json.elements().unwrap().map(Json::text).collect();
            assert_eq!(texts, [inner.as_str(), "7"]);
        }
    }
}
