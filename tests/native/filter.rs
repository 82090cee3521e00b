//! What filters mean. `filter_syntax` covers how they are written.

use hookwait::event::filter::{Filter, Miss};

use crate::json_paths::with_view;

/// It also checks that an index by required values would have found a filter that passes.
fn check(text: &str, event: &str) -> Result<(), Miss> {
    let filter = Filter::parse(text).unwrap();
    with_view(event, |view| {
        let is_found = filter.required_values().iter().any(|required| {
            required.iter().all(|(path, key)| view.equality_key(path).as_ref() == Some(key))
        });
        assert!(is_found || !filter.passes(view), "an index would miss {text} on {event}");
        filter.check(view)
    })
}

#[track_caller]
fn assert_verdicts(event: &str, passing: &[&str], failing: &[&str]) {
    for filter in passing {
        assert_eq!(check(filter, event), Ok(()), "{filter}");
    }
    for filter in failing {
        assert!(check(filter, event).is_err(), "{filter} passed");
    }
}

/// Checks tests of `event.x`, and that each means the same for an array's only element.
#[track_caller]
fn assert_tests(value: &str, passing: &[&str], failing: &[&str]) {
    let member = if value.is_empty() { String::new() } else { format!(r#""x":{value},"#) };
    let event = format!(r#"{{{member}"list":[{{{member}"y":0}}]}}"#);
    for form in ["event.x TEST", "event.list any (x TEST)", "event.list all (x TEST)"] {
        let passes = |test: &&str| check(&form.replace("TEST", test), &event).is_ok();
        let passed: Vec<_> = passing.iter().chain(failing).copied().filter(passes).collect();
        assert_eq!(passed, passing, "{form} on {value}");
    }
}

#[test]
fn a_number_equals_its_other_forms_and_strings_that_hold_it() {
    assert_tests(
        "4.2e1",
        &["== 42", "== 42.0", "== '42'", "== '42.00'", "!= '042'", "in ['a', '42']"],
        &["!= 42", "== '042'", "== ' 42'", "== '0x2a'", "not in [1, 42]", "startsWith '4'"],
    );
    assert_tests("-0.0", &["== 0", "== -0", ">= 0"], &["< 0", "== false", "== ''", "== null"]);
}

#[test]
fn strings_are_never_altered() {
    assert_tests(r#""42.0""#, &["== 42", "== '42.0'", "!= '42'", "> 41"], &["== '42'"]);
    assert_tests(r#""042""#, &["== '042'", "!= 42"], &["== 42", "> 0", "<= 42"]);
    assert_tests(r#""""#, &["== ''", "!= null"], &["== 0", "== false", "== null", ">= 0"]);
    assert_tests(r#""null""#, &["== 'null'", "!= null"], &["== null"]);
    assert_tests(r#""Paid""#, &["!= 'paid'"], &["== 'paid'", "> 0", "<= 0"]);
}

#[test]
fn booleans_equal_their_text_and_nothing_else() {
    assert_tests("true", &["== true", "== 'true'", "!= false"], &["== 1", "> 0", "contains 't'"]);
    assert_tests(r#""false""#, &["== false"], &["== 0", "== null", "== true"]);
}

#[test]
fn long_ids_keep_every_digit() {
    for id in ["9007199254740993", r#""9007199254740993""#] {
        assert_tests(
            id,
            &["== 9007199254740993", "> 9007199254740992", "< 9007199254740993.000001"],
            &["== 9007199254740992", "<= 9007199254740992", "in ['9007199254740992']"],
        );
    }
}

#[test]
fn comparisons_are_numeric() {
    assert_tests("10", &["> 9", ">= 10", "<= 1e1", "< 10.5", "> -11"], &["> 10", "< 10", "< 9"]);
    assert_tests("-2.5", &["< -2.49", "> -10"], &["> -2", "<= -3"]);
}

#[test]
fn string_operators_respect_case_and_position() {
    assert_tests(
        r#""refs/heads/it's é\\""#,
        &["startsWith 'refs/'", r"endsWith 'é\\'", r"contains 'it\'s'"],
        &["startsWith 'heads'", "endsWith 'refs'", "contains 'HEADS'"],
    );
}

#[test]
fn a_missing_field_passes_only_a_test_for_null() {
    assert_tests(
        "",
        &["== null", "in ['a', null]"],
        &["!= null", "!= 'a'", "not in ['a']", "== 0", "== ''", "< 1", ">= 0", "contains ''"],
    );
}

#[test]
fn null_differs_from_every_other_value() {
    assert_tests(
        "null",
        &["== null", "!= 0", "!= 'null'", "not in ['', false]"],
        &["!= null", "== 0", "== ''", "== false", "== 'null'", "not in [1, null]", ">= 0", "< 1"],
    );
}

#[test]
fn objects_arrays_and_overlong_numbers_are_only_present() {
    for value in ["{}", "[]", r#"["a"]"#, "[1]", "1e400", "1e-400"] {
        assert_tests(
            value,
            &["!= null", "not in [null]"],
            &["== null", "== 1", "!= 1", "== 'a'", "not in ['b']", "> 0", "< 2", "contains 'b'"],
        );
    }
}

#[test]
fn a_list_contains_what_one_of_its_elements_equals() {
    assert_tests(
        r#"["app.yaml", 42, "7.0", null, ["deep"], {"a": "b"}]"#,
        &["contains 'app.yaml'", "contains 42", "contains '42'", "contains 4.2e1", "contains 7"],
        &["contains 'app'", "contains 'APP.YAML'", "contains ''", "contains 4", "contains 'deep'"],
    );
    assert_tests("[]", &[], &["contains ''", "contains 0"]);
    assert_tests(r#""42""#, &["contains 42", "contains '4'"], &["contains 4"]);
    let long = serde_json::to_string(&Vec::from_iter(0..1_000)).unwrap();
    assert_tests(&long, &["contains 999"], &["contains 1000"]);
    assert_verdicts(r#"["a"]"#, &["event contains 'a'"], &["event contains 'b'"]);
}

#[test]
fn every_operator_reads_into_json_in_a_string_and_into_xml() {
    let message = r#"{"n": 2, "tags": ["a"], "rows": "[{\"ok\": true}]"}"#;
    assert_verdicts(
        &serde_json::json!({ "m": message, "n": 1 }).to_string(),
        &["event.m.n > event.n", "event.m.tags contains 'a'", "event.m.rows all (ok == true)"],
        &["event.m.n == 1", "event.m any (n == 2)", "event.m.x != null"],
    );
    let xml = r#"<o n="2"><one><q>1</q></one><two><q>1</q></two><x/><two><q>5</q></two>
        <tag>ab</tag><tag>cd</tag></o>"#;
    assert_verdicts(
        &serde_json::Value::from(xml).to_string(),
        &[
            "event.o.@n >= 2 && event.o.x == '' && event.o.one != null",
            "event.o.one all (q == 1) && event.o.two any (q > 4) && event.o.two all (q > 0)",
            "event.o.tag contains 'cd' && event contains '<x/>'",
        ],
        &["event.o.two all (q == 1)", "event.o.tag contains 'c'", "event.o.one == '1'"],
    );
}

#[test]
fn two_fields_compare_as_a_field_and_a_value_do() {
    assert_verdicts(
        r#"{"a":"US","b":"US","c":"FR","n":3.0,"ten":"10","none":null}"#,
        &[
            "event.a == event.b",
            "event.a != event.c",
            "event.a != event.none",
            "event.n == header.X-Attempt",
            "event.ten > header.x-attempt",
            "event.a != webhook.tenantId",
        ],
        &["event.a == event.c", "event.a != event.b", "event.a > event.c", "event.n >= event.ten"],
    );
}

#[test]
fn two_fields_without_values_are_neither_equal_nor_different() {
    let event = r#"{"null":null,"object":{},"array":[],"long":1e400,"one":1}"#;
    let without_values = ["missing", "null", "object", "array", "long"];
    let pairs = without_values.iter().flat_map(|a| without_values.iter().map(move |b| (*a, *b)));
    for (a, b) in pairs.chain([("one", "missing"), ("missing", "one"), ("one", "object")]) {
        for operator in ["==", "!=", "<", "<=", ">", ">="] {
            assert_verdicts(event, &[], &[&format!("event.{a} {operator} event.{b}")]);
        }
    }
}

#[test]
fn any_needs_one_element_and_all_needs_every_one() {
    assert_verdicts(
        r#"{"items":[{"n":0,"price":{"in":"usd"}},{"n":2}]}"#,
        &[
            "event.items any (n > 1)",
            "event.items all (n >= 0)",
            "event.items any (price.in != null)",
        ],
        &[
            "event.items any (n > 2)",
            "event.items all (n > 0)",
            "event.items all (price.in != 'eur')",
        ],
    );
    assert_verdicts(r#"[{"event":"open"}]"#, &["event all (event == 'open')"], &[]);
}

#[test]
fn any_and_all_fail_without_elements() {
    for event in [r#"{"items":[]}"#, "{}", r#"{"items":null}"#, r#"{"items":{"0":{}}}"#, r#""a""#] {
        let filters =
            ["event.items any (n == null)", "event.items all (n == null)", "event all (n == null)"];
        assert_verdicts(event, &[], &filters);
    }
}

#[test]
fn many_filters_over_one_large_array_each_get_their_own_verdict() {
    let items: Vec<_> = (0..200).map(|n| format!(r#"{{"id":{n},"parity":{}}}"#, n % 2)).collect();
    with_view(
        &format!(r#"{{"a":[{}],"b":[{}]}}"#, items.join(","), items[..99].join(",")),
        |view| {
            let passes = |filter: String| Filter::parse(&filter).unwrap().check(view).is_ok();
            // Reading this many long paths also uses up the room for remembering values.
            for n in 0..500 {
                assert_eq!(passes(format!("event.a any (id == {n})")), n < 200);
                assert_eq!(passes(format!("event.b all (id < {n})")), n >= 99);
                assert_eq!(passes(format!("event.b any (parity == {n})")), n < 2);
                assert!(passes(format!("event.b all ({n:0500} == null)")));
            }
            assert!(passes("event.a any (parity == 1)".to_owned()));
            assert!(!passes("event.a all (parity == 1)".to_owned()));
        },
    );
}

#[test]
fn and_binds_tighter_than_or() {
    assert_verdicts(
        r#"{"a":1,"b":0}"#,
        &[
            "event.a == 1 || event.a == 2 && event.b == 1",
            "event.b == 1 && event.a == 2 || event.a == 1",
        ],
        &["(event.a == 1 || event.a == 2) && event.b == 1", "event.a == 2 || event.b == 2"],
    );
}

#[test]
fn a_miss_names_the_clause_and_what_it_read() {
    let event = r#"{"type":"b","amount":5,"note":""}"#;
    for (filter, expected) in [
        ("event.type == 'b' && event.amount>1e1", "`event.amount > 10` is false: found 5"),
        ("event.typo != 'a'", "`event.typo != 'a'` is false: the field is missing"),
        ("event.note == 'a'", "`event.note == 'a'` is false: found an empty string"),
        (
            "event.type == event.kind",
            "`event.type == event.kind` is false: found b against nothing",
        ),
        ("event any (id == 1)", "`event any (id == 1)` is false: found an object"),
        ("event.type == 'a' || event.type == 'c'", "`event.type == 'a'` is false: found b"),
        (
            "event.type == 'a' && event.amount > 1 || event.type == 'b' && event.amount > 7",
            "`event.amount > 7` is false: found 5",
        ),
    ] {
        assert_eq!(check(filter, event).unwrap_err().to_string(), expected);
    }
}
