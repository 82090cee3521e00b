//! Paths through keys with dots, and into the JSON or XML that a string holds.

use hookwait::base::limits::{EVENT_DEPTH, KEY_DOTS, STRING_LAYERS, XML_NODES};
use hookwait::event::filter::Filter;
use hookwait::event::{Json, Path, xml};
use serde_json::{Value, json};

use crate::json_paths::with_view;

/// What `match` compares. A source reads its ids another way, which must agree.
#[track_caller]
fn read(event: &Value, keys: &str) -> Option<String> {
    let (event, path) = (event.to_string(), Path::parse(&format!("event.{keys}")).unwrap());
    let text = with_view(&event, |view| view.text(&path).map(String::from));
    assert_eq!(Json::trusted(&event).scalar_at(keys).map(String::from), text, "{keys}");
    text
}

#[track_caller]
fn assert_reads(event: impl Into<Value>, expected: &[(&str, Option<&str>)]) {
    let event = event.into();
    for (keys, text) in expected {
        assert_eq!(read(&event, keys).as_deref(), *text, "{keys} in {event}");
    }
}

#[test]
fn a_key_with_dots_is_found_where_the_nested_reading_finds_nothing() {
    // A large object is read by its index.
    for pad in [0, 1_000] {
        let event = json!({
            "pad": "x".repeat(pad),
            "a": { "b": "nested", "none": null, "x.y": { "z.0": 1 } },
            "a.b": "hidden", "a.c": "dotted", "a.none": "hidden", "k8s.io/name": ["web"],
            "a.x.y": { "w": 2 },
        });
        assert_reads(
            event,
            &[
                ("a.b", Some("nested")),
                ("a.c", Some("dotted")),
                ("a.none", None),
                ("a.x.y.z.0", Some("1")),
                ("a.x.y.w", Some("2")),
                ("k8s.io/name.0", Some("web")),
                ("a.d", None),
                ("k8s", None),
            ],
        );
    }
    for (dots, text) in [(KEY_DOTS, Some("1")), (KEY_DOTS + 1, None)] {
        let key = format!("a{}", ".a".repeat(dots));
        assert_reads(json!({ &key: 1 }), &[(&key, text)]);
    }
}

#[test]
fn a_path_goes_on_into_json_in_a_string() {
    let message = r#" {"job": {"id": 9007199254740993}, "a.b": ["x"]} "#;
    assert_reads(
        json!({ "Message": message, "cut": r#"{"a": 1"#, "n": "12", "list": "[7]" }),
        &[
            ("Message", Some(message)),
            ("Message.job.id", Some("9007199254740993")),
            ("Message.a.b.0", Some("x")),
            ("Message.job", None),
            ("list.0", Some("7")),
            ("cut.a", None),
            ("n.0", None),
        ],
    );
    assert_reads(r#"{"twice": "encoded"}"#, &[("twice", Some("encoded"))]);
}

#[test]
fn a_path_goes_on_into_xml() {
    let xml = r#"<?xml version="1.0"?>
        <!-- before -->
        <s:payment xmlns="urn:a" xmlns:s="urn:s" xmlns:n="urn:n" id=" p&amp;1" s:kind='card'>
          <invoice>
            1007
          </invoice>
          <item><sku>a</sku></item>
          <amount currency="EUR">10.50</amount>
          <item><sku>b</sku><gift/></item>
          <note>Zo&#xEB; <![CDATA[<&>]]><!-- inside --> &lt;3</note>
          <order.id>7</order.id>
          <data>{"ids": [5]}</data>
          <mixed>a<b>c</b>d</mixed>
        </s:payment>
    "#;
    assert_reads(
        xml,
        &[
            ("payment.invoice", Some("1007")),
            ("payment.invoice.0", Some("1007")),
            ("payment.invoice.1", None),
            ("payment.@id", Some(" p&1")),
            ("payment.@kind", Some("card")),
            ("payment.@n", None),
            ("payment.id", None),
            ("payment.amount", Some("10.50")),
            ("payment.amount.@currency", Some("EUR")),
            ("payment.item.sku", Some("a")),
            ("payment.item.0.sku", Some("a")),
            ("payment.item.1.sku", Some("b")),
            ("payment.item.1.gift", Some("")),
            ("payment.item.gift", None),
            ("payment.note", Some("Zoë <&> <3")),
            ("payment.order.id", Some("7")),
            ("payment.data.ids.0", Some("5")),
            ("payment.mixed", None),
            ("payment.mixed.b", Some("c")),
            ("payment", None),
            ("invoice", None),
            ("Payment.invoice", None),
        ],
    );
    assert_reads(json!({ "xml": "<a><b>1</b></a>" }), &[("xml.a.b", Some("1"))]);
}

#[test]
fn xml_that_is_ill_formed_or_has_a_dtd_is_only_text() {
    for xml in [
        "<!DOCTYPE a><a><b>1</b></a>",
        r#"<!DOCTYPE a [<!ENTITY e "1">]><a><b>&e;</b></a>"#,
        "<a><b>1</b><c>&nbsp;</c></a>",
        "<a><b>1</b>",
        "<a><b>1</b></c>",
        "<a><b>1</b></a></a>",
        "<a><b>1</b></a><a/>",
        "<a><b>1</b></a>more",
        "<a><b>1</b>R&D</a>",
        "<a x='1' x='2'><b>1</b></a>",
        "<a x=1><b>1</b></a>",
    ] {
        assert_reads(xml, &[("a.b", None)]);
    }
}

#[test]
fn what_a_string_holds_has_the_limits_of_an_event() {
    for (extra, text) in [(0, Some("1")), (1, None)] {
        let inner = EVENT_DEPTH + extra - 1;
        let json = format!(r#"{{"b": 1, "c": {}{}}}"#, "[".repeat(inner), "]".repeat(inner));
        assert_reads(json, &[("b", text)]);
        let xml = format!("<a b='1'>{}{}</a>", "<c>".repeat(inner), "</c>".repeat(inner));
        assert_reads(xml, &[("a.@b", text)]);

        let wide = format!("<a b='1'>{}</a>", "<c/>".repeat(XML_NODES + extra - 2));
        assert_eq!(hookwait::event::xml::is_readable(&wide), text.is_some());

        let layers = STRING_LAYERS + extra;
        let wrapped = (0..layers).fold(json!([1]), |inner, _| json!([inner.to_string()]));
        assert_reads(wrapped, &[(&["0"].repeat(layers + 1).join("."), text)]);
    }
}

#[test]
fn a_string_is_parsed_only_for_a_path_that_goes_into_it_and_only_once() {
    let pad = "x".repeat(100_000);
    let xml = format!("<a><id>1</id><pad>{pad}</pad></a>");
    let message = json!({ "id": 1, "pad": pad }).to_string();
    let event = json!({ "id": 1, "xml": xml, "message": message, "small": "[1]" }).to_string();
    with_view(&event, |view| {
        let parsing_for = |filter: &str| {
            assert!(Filter::parse(filter).unwrap().passes(view), "{filter}");
            view.take_parsing_steps()
        };
        let outside = "event.id == 1 && event.other.id == null && event.xml contains '<id>'";
        assert_eq!(parsing_for(outside), 0);
        for (first, other) in [
            ("event.xml.a.id == 1", "event.xml.a.other == null"),
            ("event.message.id == 1", "event.message.other == null"),
            ("event.small.0 == 1", "event.small.1 == null"),
        ] {
            assert!(parsing_for(first) > 0);
            view.take_steps();
            assert_eq!((0..100).map(|_| parsing_for(other)).sum::<usize>(), 0);
            assert!(view.take_steps() < 100 * 20, "{other}");
        }
    });
}

#[test]
fn more_small_strings_than_are_kept_all_read_right() {
    let rows = (0..12_000).map(|n| json!({ "m": format!("<a n='{n}'/>") }));
    with_view(&Value::from_iter(rows).to_string(), |view| {
        let passes = |filter: &str| Filter::parse(filter).unwrap().passes(view);
        assert!(passes("event any (m.a.@n == 11999) && event all (m.a.@n < 12000)"));
        assert!(passes("event.11998.m.a.@n == 11998 && event.11997.m.a.@n == 11997"));
    });
}

#[test]
fn mangled_xml_is_read_and_cut_alike_or_not_at_all() {
    const PIECES: [&str; 14] = [
        "<",
        ">",
        "/",
        "&",
        "é",
        "\u{feff}",
        "&#x41;",
        "&lt;",
        "<b/>",
        "<b>1</b>",
        "</b>",
        " c='é'",
        "<![CDATA[<]]>",
        "<!--x-->",
    ];
    let (mut random, mut readable) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..3_000 {
        let mut text = r#"<?xml version="1.0"?><p:a i="1"><b>x</b> <b>y</b></p:a>"#.to_owned();
        for _ in 0..random.usize(1..4) {
            let at = text.floor_char_boundary(random.usize(..=text.len()));
            text.insert_str(at, random.choice(PIECES).unwrap());
        }
        let (event, cut) = (json!(text), xml::elements(&text, "a.b"));
        readable += usize::from(cut.is_some());
        let cut = cut.unwrap_or_default();
        for position in 0..=cut.len() {
            let alone = cut.get(position).and_then(|element| read(&json!(element), "b"));
            assert_eq!(read(&event, &format!("a.b.{position}")), alone, "{text}");
        }
    }
    assert!(readable > 100, "{readable}");
}
