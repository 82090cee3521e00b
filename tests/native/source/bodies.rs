//! Bodies as they really arrive.

use std::io::Write;

use hookwait::base::limits::{BODY_BYTES, EVENT_DEPTH, FORM_FIELDS};

use super::*;

fn text(request: Request) -> String {
    any_source().event(&request).json
}

#[test]
fn json_keeps_its_text() {
    for body in
        [r#"{"id":1152921506151679042,"x":1.10}"#, r#"{"a":"\u001B", "t":"\ud83d"}"#, "[]", "7"]
    {
        assert_eq!(text(post(body)), body);
    }
}

#[test]
fn json_is_json_under_any_content_type() {
    for label in
        ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data; boundary=a"]
    {
        assert_eq!(
            text(post(r#"{"a":"b=c&d"}"#).header("content-type", label)),
            r#"{"a":"b=c&d"}"#
        );
    }
}

#[test]
fn a_byte_order_mark_is_verified_and_then_dropped() {
    let receiver = endpoint(custom(json!({})));
    let marked = post("\u{feff}{\"a\":1}").signed_in("x-sig", "");
    assert_eq!(receiver.json(&marked), json!({"a": 1}));
    assert_eq!(receiver.refusal(&marked.body("{\"a\":1}")), Some(Refusal::SignatureMismatch));
    assert_eq!(text(form("\u{feff}a=1")), r#"{"a":"1"}"#);
}

#[test]
fn bytes_that_are_not_utf_8_spoil_only_their_own_field() {
    let expected = json!({"id": "a", "name": "Jos\u{fffd}"});
    assert_eq!(any_source().json(&post(b"{\"id\":\"a\",\"name\":\"Jos\xe9\"}")), expected);
    assert_eq!(any_source().json(&form("id=a&name=Jos%E9")), expected);
}

#[test]
fn a_form_is_an_object_of_its_fields() {
    let request = post("a=b+c%2B&n=1&n=2&empty=&bare&q%22=%00")
        .header("content-type", "Application/X-WWW-Form-Urlencoded; charset=UTF-8");
    let expected = json!({"a": "b c+", "n": ["1", "2"], "empty": "", "bare": "", "q\"": "\0"});
    assert_eq!(any_source().json(&request), expected);

    let request = multipart("x", &[("a", "line\r\n--y"), ("n", "1"), ("n", "é")]);
    assert_eq!(any_source().json(&request), json!({"a": "line\r\n--y", "n": ["1", "é"]}));
}

#[test]
fn a_payload_field_is_unwrapped_with_or_without_its_content_type() {
    let body = "payload=%7B%22a%22%3A%22b+c%22%7D";
    let github = |request: Request| {
        endpoint("github").json(&request.signed_in("x-hub-signature-256", "sha256="))
    };
    assert_eq!(github(form(body)), json!({"a": "b c"}));
    assert_eq!(github(post(body)), json!({"a": "b c"}));
    assert_eq!(github(form("payload=not+json")), json!({"payload": "not json"}));
    assert_eq!(any_source().json(&form(body)), json!({"payload": r#"{"a":"b c"}"#}));
}

#[test]
fn anything_else_is_kept_as_text() {
    for body in ["", "<a b=\"c\"/>", "{\"cut\":", "a=1"] {
        assert_eq!(any_source().json(&post(body)), json!(body));
    }
    let cut_short = multipart("x", &[("a", "1")]).body("--x\r\nContent-Disposition: form");
    assert_eq!(any_source().json(&cut_short), json!("--x\r\nContent-Disposition: form"));
}

#[test]
fn a_compressed_body_is_verified_as_sent_and_then_inflated() {
    let receiver = endpoint(custom(json!({})));
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(b"{\"a\":1}").unwrap();
    let two_members = [gzip("{\"a\""), gzip(":1}")].concat();
    let bodies = [
        ("gzip", gzip("{\"a\":1}")),
        ("GZIP", gzip("\u{feff}{\"a\":1}")),
        ("x-gzip", two_members),
        ("deflate", zlib.finish().unwrap()),
        ("gzip", b"{\"a\":1}".to_vec()),
        ("utf-8", b"{\"a\":1}".to_vec()),
    ];
    for (encoding, body) in bodies {
        let request = post(body).header("content-encoding", encoding).signed_in("x-sig", "");
        assert_eq!(receiver.json(&request), json!({"a": 1}), "{encoding}");
    }
}

#[test]
fn a_body_that_cannot_be_inflated_is_refused_rather_than_stored_as_noise() {
    let whole = gzip("{\"a\":1}");
    for (encoding, body) in [("gzip", &whole[..whole.len() - 4]), ("br", &[0x8b, 0x03, 0x80][..])] {
        let request = post(body).header("content-encoding", encoding);
        assert_eq!(any_source().refusal(&request), Some(Refusal::BadEncoding));
    }
}

#[test]
fn inflating_stops_at_the_limit_and_never_starts_for_a_forgery() {
    let receiver = endpoint(custom(json!({})));
    let packed = |bytes| post(gzip(vec![b'a'; bytes])).header("content-encoding", "gzip");
    assert_eq!(
        receiver.event(&packed(BODY_BYTES).signed_in("x-sig", "")).json.len(),
        BODY_BYTES + 2
    );
    let too_large = packed(BODY_BYTES + 1);
    assert_eq!(
        receiver.refusal(&too_large.clone().signed_in("x-sig", "")),
        Some(Refusal::TooLarge)
    );
    assert_eq!(
        receiver.refusal(&too_large.header("x-sig", "00")),
        Some(Refusal::SignatureMismatch)
    );
}

#[test]
fn depth_fields_and_growth_are_bounded() {
    let refusal = |request| any_source().refusal(&request);
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(refusal(post(nested(EVENT_DEPTH))), None);
    assert_eq!(refusal(post(nested(EVENT_DEPTH + 1))), Some(Refusal::TooDeep));
    assert_eq!(refusal(form("a&".repeat(FORM_FIELDS))), None);
    assert_eq!(refusal(form("a&".repeat(FORM_FIELDS + 1))), Some(Refusal::TooManyElements));
    let parts = vec![("a", ""); FORM_FIELDS + 1];
    assert_eq!(refusal(multipart("x", &parts)), Some(Refusal::TooManyElements));
    assert_eq!(refusal(post(vec![0; BODY_BYTES])), Some(Refusal::TooLarge));
}

#[test]
fn only_methods_that_carry_a_body_deliver() {
    for method in ["POST", "PUT", "PATCH"] {
        assert_eq!(text(post("1").method(method)), "1");
    }
    for method in ["TRACE", "DELETE"] {
        assert_eq!(any_source().refusal(&post("").method(method)), Some(Refusal::MethodNotAllowed));
    }
}

#[test]
fn the_line_end_after_a_form_is_no_part_of_its_last_value() {
    assert_eq!(
        any_source().json(&form("a=1&b=paid+%0A \r\n")),
        json!({ "a": "1", "b": "paid \n" })
    );
}

#[test]
fn xml_that_is_called_a_form_stays_its_text() {
    let xml = r#"<a b="1">x+y&amp;z</a>"#;
    assert_eq!(any_source().json(&form(xml)), xml);
    assert_eq!(any_source().json(&form("<a>=1")), json!({ "<a>": "1" }));
}

#[test]
fn bytes_that_are_not_utf_8_are_read_in_the_encoding_that_they_name() {
    let read = |bytes: &[u8], content_type: &str| {
        any_source().json(&post(bytes).header("content-type", content_type))
    };
    let utf_16 = "\u{feff}[\"Zoë\"]".encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(read(&Vec::from_iter(utf_16), "application/json"), json!(["Zoë"]));
    assert_eq!(
        read(b"[\"Zo\xEB \x80\"]", "text/plain; Charset=\"Windows-1252\""),
        json!(["Zoë €"])
    );
    let declared = r#"<?xml version="1.0" encoding="ISO-8859-1"?>"#;
    let xml = [declared.as_bytes(), b"<a>Zo\xEB</a>"].concat();
    assert_eq!(read(&xml, "text/xml"), format!("{declared}<a>Zoë</a>"));
    assert_eq!(read("[\"Zoë\"]".as_bytes(), "text/plain; charset=latin1"), json!(["Zoë"]));
    assert_eq!(read(b"[\"Zo\xEB\"]", "text/plain; charset=unknown"), json!(["Zo\u{fffd}"]));
}
