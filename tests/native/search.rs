//! Sighting a term in JSON, and the sieve that must never rule a sighting out.

use hookwait::event::Json;
use hookwait::event::search::{Likeness, Sieve, Sightings, Term};

fn sighted(json: &str, text: &str) -> Vec<(String, Likeness)> {
    let term = Term::new(text);
    let mut sightings = Sightings::of(&term);
    sightings.in_json("event", Json::parse(json).unwrap());
    let found: Vec<_> =
        sightings.closest_first().into_iter().map(|it| (it.at, it.likeness)).collect();
    assert!(found.is_empty() || passes(json, text), "the sieve hid {text} in {json}");
    found
}

fn passes(json: &str, text: &str) -> bool {
    Sieve::all(&[Term::new(text)]).passes(&[json])
}

#[test]
fn a_term_is_sighted_in_any_case_and_however_json_spells_it() {
    use Likeness::{Alike, Part, PartOfName, Same, SameName};
    for (value, text, likeness) in [
        (r#""ord_81""#, "ord_81", Same),
        (r#"" ORD_81\n""#, "ord_81", Alike),
        (r#""paid ORD_81 today""#, "ord_81", Part),
        (r#""\u006Frd\u005f81""#, "ord_81", Same),
        (r#""https:\/\/a.example\/b""#, "https://a.example/b", Same),
        (r#""say \"hi\" \\n""#, r#"say "hi" \n"#, Same),
        (r#""M\u00DCLLER""#, "müller", Alike),
        (r#""Иванов""#, "ИВАН", Part),
        (r#""ΟΔΟΣ""#, "οδος", Alike),
        (r#""Straße""#, "STRASSE", Alike),
        (r#""İSTANBUL""#, "istanbul", Alike),
        (r#""\ud801\udc00 \ud83d\ude00""#, "\u{10428} 😀", Alike),
        (r#""\ud83d\u0041""#, "\u{fffd}a", Alike),
        (r#""100%_a""#, "0%_", Part),
        (r#""https://a.example/?to=J%C3%96RG%40x.de""#, "jörg@x.de", Part),
        (r#""to=jane+tag%40x.de""#, "jane+tag@x.de", Part),
        (r#""name=Jane+Doe""#, "jane doe", Part),
        ("9007199254740993", "9007199254740993", Same),
        ("42.50", "42.5", Same),
        ("4.2E3", "4200", Same),
        ("-420e-1", "-42", Same),
        ("14200", "4200", Part),
    ] {
        let json = format!(r#"{{"a": [{{}}, [], {{"b": null, "c": {value}}}]}}"#);
        assert_eq!(sighted(&json, text), [("event.a.2.c".to_owned(), likeness)], "{value}");
    }
    assert_eq!(sighted(r#""just text""#, "TEXT"), [("event".to_owned(), Part)]);
    assert_eq!(
        sighted(r#"{"x_k1": 0, "id": "evt_k1", "k1": {"n": "K1"}, "last": "k1"}"#, "k1"),
        [("last", Same), ("k1", SameName), ("k1.n", Alike), ("id", Part), ("x_k1", PartOfName)]
            .map(|(at, likeness)| (format!("event.{at}"), likeness))
    );
}

#[test]
fn xml_and_deeper_strings_are_looked_into_however_they_spell_a_value() {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let thrice = format!("[{}]", quoted(&format!("[{}]", quoted(r#"["Zo\u00eb"]"#))));
    for (held, text, at) in [
        ("<s:a><b> ord_1 </b></s:a>", "ord_1", "event.a.b"),
        ("<a><b/><c/><b id='ord_1'/></a>", "ord_1", "event.a.b.1.@id"),
        ("<a>R&amp;D &lt;x&gt; &quot;y&quot;</a>", r#"R&D <x> "y""#, "event.a"),
        ("\u{feff} <a>Zo&#235;</a>", "Zoë", "event.a"),
        ("<a>or<![CDATA[d]]>_1</a>", "ord_1", "event.a"),
        ("<a>or<!-- -->d_1</a>", "ord_1", "event.a"),
        (r"<a>\u&#235;</a>", r"\uë", "event.a"),
        ("<a>or<?b?>d_1</a>", "ord_1", "event.a"),
        ("<a>one\r\ntwo</a>", "one\ntwo", "event.a"),
        ("<a>&lt;b>Zo&amp;#235;&lt;/b></a>", "Zoë", "event.a.b"),
        (r#"<a>{"n":"Zo\u00eb"}</a>"#, "Zoë", "event.a.n"),
        (r#"{"x":"\u003ca\u003eZo\u0026#235;\u003c/a\u003e"}"#, "Zoë", "event.x.a"),
        (&thrice, "Zoë", "event.0.0.0"),
    ] {
        let first = sighted(&quoted(held), text).into_iter().next();
        assert_eq!(first, Some((at.to_owned(), Likeness::Same)), "{held}");
    }
    for other in ["<?xml version='1.0'?><a>R&amp;D</a>", "Markdown <!-- &#8203; -->"] {
        assert!(!passes(&quoted(other), "ord_1"), "{other}");
    }
}

#[test]
fn json_that_a_string_holds_is_looked_into() {
    let message = r#" {"to": ["j\u00f6rg@x.de"], "link": "\/?n=Zo%C3%AB\u0026", "n": 4.2e3}"#;
    let json = serde_json::json!({ "Message": message }).to_string();
    for (text, at, likeness) in [
        ("jörg@x.de", "event.Message.to.0", Likeness::Same),
        ("ZOË&", "event.Message.link", Likeness::Part),
        ("4200", "event.Message.n", Likeness::Same),
    ] {
        assert_eq!(sighted(&json, text), [(at.to_owned(), likeness)]);
    }
}

#[test]
fn what_only_looks_like_the_term_is_not_sighted() {
    for (json, text) in [
        (r#"{"a": "ord_82"}"#, "ord_81"),
        (r#"{"a": "ordx81"}"#, "ord_81"),
        (r#"{"a": "\u00fc"}"#, "00fc"),
        (r#"{"a": "line\nend"}"#, "nend"),
        (r#"{"hash": "ab12e34cd", "uuid": "a-4e12-b", "n": 17}"#, "4200"),
    ] {
        assert!(!passes(json, text) && sighted(json, text).is_empty(), "{text} in {json}");
    }
    assert_eq!(sighted(r#"{"a": "x", "b": null}"#, r#""x", "b"#), []);
    assert_eq!(sighted(r#"{"a": "x\\u0041"}"#, "xa"), []);
    assert_eq!(sighted(r#"{"a": null}"#, "null"), []);
}

#[test]
fn the_closest_sighting_is_kept_among_any_number() {
    let json = format!(r#"[{}"a1"]"#, r#""A1", "xa1", "#.repeat(100));
    let found = sighted(&json, "a1");
    assert_eq!((found.len(), &found[0]), (8, &("event.200".to_owned(), Likeness::Same)));
}

#[test]
fn any_stretch_of_a_string_is_sighted_wherever_it_falls_and_whatever_is_escaped() {
    let alphabet: Vec<_> = "aZ0 @[`{'\"\\/\n\tuéÉЖßΣ中😀".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let value: Vec<_> =
            (0..random.usize(1..60)).map(|_| *random.choice(&alphabet).unwrap()).collect();
        let mut json = String::new();
        for c in &value {
            if random.u8(..4) == 0 {
                json.extend(
                    c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")),
                );
            } else {
                let quoted = serde_json::to_string(c).unwrap();
                json.push_str(&quoted[1..quoted.len() - 1]);
            }
        }
        let start = random.usize(..value.len());
        let stretch: String = value[start..=random.usize(start..value.len())].iter().collect();
        let text = if random.bool() { stretch.to_uppercase() } else { stretch.to_lowercase() };
        let found = sighted(&format!(r#"["{json}"]"#), &text);
        assert!(!found.is_empty() || text.trim().is_empty(), "{text:?} in {json}");
    }
}
