use fastrand::Rng;
use hookwait::base::http::Headers;
use hookwait::event::{EventView, Json, Path, PathError, Webhook};

pub fn with_view<T>(event: &str, read: impl FnOnce(&EventView) -> T) -> T {
    let headers = Headers::from([("x-attempt".to_owned(), "3".to_owned())]);
    let webhook = Webhook {
        id: "wh_1",
        source: "stripe",
        delivery_id: "whd_1",
        tenant_id: Some("t1"),
        external_ref: None,
    };
    read(&EventView::new(Json::parse(event).unwrap(), &headers, webhook))
}

fn path(text: &str) -> Path {
    Path::parse(text).unwrap()
}

#[test]
fn a_path_that_can_never_match_is_refused() {
    for (text, why) in [
        ("type", PathError::NoNamespace),
        ("event", PathError::NoNamespace),
        ("Event.type", PathError::NoNamespace),
        ("headers.host", PathError::NoNamespace),
        ("event.", PathError::EmptySegment),
        ("event..a", PathError::EmptySegment),
        ("event.a.", PathError::EmptySegment),
        ("header.", PathError::EmptySegment),
        ("header.x shop", PathError::NotAHeaderName),
        ("webhook.tenantid", PathError::UnknownWebhookField),
        ("webhook.id.length", PathError::UnknownWebhookField),
        (&format!("event.{}", "a".repeat(507)), PathError::TooLong),
    ] {
        assert_eq!(Path::parse(text), Err(why), "{text}");
    }
}

#[test]
fn only_header_names_lose_their_case() {
    assert_eq!(path("header.X-Shop").header_name(), Some("x-shop"));
    let paths: Vec<Path> = serde_json::from_str(r#"["header.X-Shop","event.orderId"]"#).unwrap();
    assert_eq!(serde_json::to_string(&paths).unwrap(), r#"["header.x-shop","event.orderId"]"#);
    assert!(serde_json::from_str::<Path>(r#""orderId""#).is_err());
}

#[test]
fn each_namespace_reads_its_own_values() {
    with_view(r#"{"id":4.2e1,"data[first name]":"Ada"}"#, |view| {
        for (text, expected) in [
            ("event.id", Some("42")),
            ("event.data[first name]", Some("Ada")),
            ("header.X-Attempt", Some("3")),
            ("header.id", None),
            ("webhook.id", Some("wh_1")),
            ("webhook.source", Some("stripe")),
            ("webhook.deliveryId", Some("whd_1")),
            ("webhook.tenantId", Some("t1")),
            ("webhook.externalRef", None),
        ] {
            assert_eq!(view.text(&path(text)).as_deref(), expected, "{text}");
        }
    });
}

#[test]
fn descriptions_are_short() {
    with_view(&format!(r#"[null,{{}},[],1.50,"{}"]"#, "é".repeat(5_000)), |view| {
        let shown = (0..6).filter_map(|index| view.describe(&path(&format!("event.{index}"))));
        let cut = "é".repeat(200) + "…";
        assert_eq!(shown.collect::<Vec<_>>(), ["null", "an object", "an array", "1.5", &cut]);
    });
}

/// A container of small and large values, with uneven spacing and repeated keys.
fn random_json(random: &mut Rng, depth: u32) -> String {
    let is_object = random.bool();
    let items = (0..random.usize(0..40)).map(|_| {
        let value = match random.u8(0..12) {
            0 if depth > 0 => random_json(random, depth - 1),
            1 => format!(r#""\"]:,{}{}""#, random.u32(..), r"\\".repeat(random.usize(0..400))),
            _ => random.u32(..).to_string(),
        };
        let space = " ".repeat(random.usize(0..3));
        match (is_object, random.bool()) {
            (true, true) => format!(r#""\u003{}":{value}"#, random.u8(0..10)),
            (true, false) => format!(r#"{space}"{}"{space}:{space}{value}"#, random.u8(0..30)),
            (false, _) => format!("{space}{value}{space}"),
        }
    });
    let items = items.collect::<Vec<_>>().join(",");
    if is_object { format!("{{{items}}}") } else { format!("[{items}]") }
}

fn assert_reads_as_tree(view: &EventView, at: &str, tree: &serde_json::Value, seed: u64) {
    for index in 0..42 {
        let child = tree.get(index).or_else(|| tree.get(index.to_string()));
        let expected = child.and_then(|child| {
            child.as_str().map(String::from).or(child.as_u64().map(|number| number.to_string()))
        });
        let at = format!("{at}.{index}");
        assert_eq!(view.text(&path(&at)).map(String::from), expected, "seed {seed}: {at}");
        if let Some(container) = child.filter(|_| expected.is_none()) {
            assert_reads_as_tree(view, &at, container, seed);
        }
    }
}

#[test]
fn indexed_reading_agrees_with_a_parsed_tree() {
    for seed in 0..100 {
        let event = random_json(&mut Rng::with_seed(seed), 2);
        let tree = serde_json::from_str(&event).unwrap();
        with_view(&event, |view| assert_reads_as_tree(view, "event", &tree, seed));
    }
}

#[test]
fn objects_that_the_first_path_passes_through_read_as_a_parsed_tree_does() {
    let mut checked = 0;
    for seed in 0..300 {
        let event = random_json(&mut Rng::with_seed(seed), 3);
        let tree: serde_json::Value = serde_json::from_str(&event).unwrap();
        for (first, child) in tree.as_object().into_iter().flatten() {
            let inner = child.as_object().into_iter().flatten().filter(|(_, it)| it.is_object());
            for (second, grandchild) in inner {
                with_view(&event, |view| {
                    assert_reads_as_tree(
                        view,
                        &format!("event.{first}.{second}"),
                        grandchild,
                        seed,
                    );
                    assert_reads_as_tree(view, "event", &tree, seed);
                });
                checked += 1;
            }
        }
    }
    assert!(checked > 20, "{checked}");
}

#[test]
fn every_element_of_a_long_array_is_found() {
    let event = serde_json::to_string(&(0..3_000).collect::<Vec<_>>()).unwrap();
    with_view(&event, |view| {
        for index in 0..3_000 {
            assert_eq!(view.text(&path(&format!("event.{index}"))).unwrap(), index.to_string());
        }
        assert_eq!(view.text(&path("event.3000")), None);
        assert_eq!(view.text(&path("event.4294967296")), None);
    });
}

#[test]
fn a_path_reads_the_same_whichever_was_read_before_it() {
    let event = r#"{"a":{"b":{"c":1},"b.d":2,"s":"{\"c\":3}"},"a.b":{"c":9,"d":9,"e":4},"c":5}"#;
    let paths = ["a.b.c", "a.b.d", "a.b.e", "a.s.c", "c", "a.b.f", "x.b.c"];
    let values = [Some("1"), Some("2"), Some("4"), Some("3"), Some("5"), None, None];
    for before in paths {
        for (keys, value) in paths.into_iter().zip(values) {
            with_view(event, |view| {
                view.text(&path(&format!("event.{before}")));
                let read = view.text(&path(&format!("event.{keys}")));
                assert_eq!(read.as_deref(), value, "{keys} after {before}");
            });
        }
    }
}
