use fastrand::Rng;
use hookwait::base::limits::{FILTER_BYTES, FILTER_CLAUSES, FILTER_DEPTH};
use hookwait::event::filter::Filter;

use crate::json_paths::with_view;
use crate::number::spell;

#[track_caller]
fn assert_refused(text: &str, column: usize, words: &str) {
    let error = Filter::parse(text).unwrap_err();
    assert_eq!(error.column, column, "{text}: {error}");
    let shown = error.to_string();
    assert!(
        shown.contains(words) && shown.contains(&format!("column {column}")),
        "{text}: {shown}"
    );
}

#[test]
fn spellings_of_one_filter_are_equal_and_print_alike() {
    for (text, canonical) in [
        ("\tevent.a\r\n==\u{a0}4.2e1 ", "event.a == 42"),
        ("header.X-Kind not\n in['a b',true,null]", "header.x-kind not in ['a b', true, null]"),
        (
            "event.a>=-1&&(event.b<2&&((event.c!=3)))",
            "event.a >= -1 && event.b < 2 && event.c != 3",
        ),
        ("(event.a==1&&event.b==2)||event.c==3", "event.a == 1 && event.b == 2 || event.c == 3"),
        ("(event.a==1||event.b==2)&&event.c==3", "(event.a == 1 || event.b == 2) && event.c == 3"),
        ("event any( type contains'&& )' )", "event any (type contains '&& )')"),
        (r"event.data[id]=='C:\dir\'s'", r"event.data[id] == 'C:\\dir\'s'"),
    ] {
        let filter = Filter::parse(text).unwrap();
        assert_eq!(filter.to_string(), canonical);
        assert_eq!(filter, Filter::parse(canonical).unwrap());
    }
    assert_ne!(Filter::parse("event.a == 1.0"), Filter::parse("event.a == '1'"));
}

#[test]
fn an_error_gives_its_column_and_cause() {
    for (text, column, words) in [
        ("", 1, "expected a path, but the filter ends"),
        ("type == 'a'", 1, "starts with `event.`"),
        ("event == 'a'", 1, "starts with `event.`"),
        ("!(event.a == 1)", 1, "expected a path, found `!`"),
        ("event.a", 8, "expected an operator"),
        ("event.a = 1", 9, "found `=`"),
        ("event.a === 1", 9, "found `===`"),
        ("event.a not ['a']", 13, "expected `in`"),
        ("event.a == paid", 12, "single quotes"),
        ("event.a == \"paid\"", 12, "single quotes"),
        ("event.a == 042", 12, "found `042`"),
        ("event.a == 1e400", 12, "400 plain digits"),
        (r"event.a == 'it\'", 12, "no closing quote"),
        ("event.a == webhook.nope", 12, "`webhook.` fields"),
        ("event.é == '😀' and event.b == 1", 16, "found `and`"),
        ("event.a == 1 &&", 16, "expected a path"),
        ("event.a == 1)", 13, "found `)`"),
        ("(event.a == 1", 14, "or `)`"),
        ("event.a any (b..c == 1)", 14, "empty segment"),
        ("event.a any (b == 1 && c == 2)", 21, "take one clause"),
    ] {
        assert_refused(text, column, words);
    }
}

#[test]
fn an_operand_must_fit_its_operator() {
    for (text, column, words) in [
        ("event.a > '5'", 11, "expected a number, found a string"),
        ("event.a <= null", 12, "expected a number"),
        ("event.a == [1]", 12, "expected a value"),
        ("event.a contains null", 18, "expected a string"),
        ("event.a endsWith 5", 18, "expected a string"),
        ("event.a endsWith event.b", 18, "expected a string"),
        ("event.a in 'a'", 12, "expected a list"),
        ("event.a not in []", 17, "expected a value"),
        ("event.a in [1, event.b]", 16, "expected a value"),
        ("event.a in [1 2]", 15, "expected `,` or `]`"),
        ("event.a all (b == event.c)", 19, "expected a value"),
        ("header.a any (b == 1)", 1, "need an array"),
    ] {
        assert_refused(text, column, words);
    }
}

#[test]
fn each_limit_is_exact() {
    let clauses = |count| vec!["event.a == 1"; count].join(" || ");
    assert!(Filter::parse(&clauses(FILTER_CLAUSES)).is_ok());
    assert_refused(&clauses(FILTER_CLAUSES + 1), 16 * FILTER_CLAUSES + 1, "50 clauses");

    let nested = |depth| format!("{}event.a == 1{}", "(".repeat(depth), ")".repeat(depth));
    assert!(Filter::parse(&format!("{0} && {0}", nested(FILTER_DEPTH))).is_ok());
    assert_refused(&nested(FILTER_DEPTH + 1), FILTER_DEPTH + 1, "16 deep");

    let sized = |bytes: usize| format!("event.a == '{}'", "x".repeat(bytes - 13));
    assert!(Filter::parse(&sized(FILTER_BYTES)).is_ok());
    assert_refused(&sized(FILTER_BYTES + 1), FILTER_BYTES + 1, "8192 bytes");
}

#[test]
fn a_filter_that_would_outgrow_the_limit_when_printed_still_parses_back() {
    for list in [vec!["1"; 4_000], vec!["1e399"; 30]] {
        let filter = Filter::parse(&format!("event.a in [{}]", list.join(","))).unwrap();
        assert_eq!(Filter::parse(&filter.to_string()), Ok(filter));
    }
}

#[test]
fn lists_the_paths_on_both_sides() {
    let text =
        "event.a == header.B && (event any (c == 1) || event.d all (e == 1)) || webhook.id > 1";
    let paths: Vec<_> =
        Filter::parse(text).unwrap().paths().iter().map(|p| p.to_string()).collect();
    assert_eq!(paths, ["event.a", "header.b", "event.d", "webhook.id"]);
}

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    random.choice(choices).unwrap()
}

fn random_string(random: &mut Rng) -> String {
    let pieces = ["a", " ", r"\'", r"\\", r"\n", "\n", "\"", "é😀", "&&", ")", "]", ",", "event.a"];
    format!("'{}'", (0..random.u8(0..4)).map(|_| pick(random, &pieces)).collect::<String>())
}

fn random_number(random: &mut Rng) -> String {
    let millionths = random.i128(-4..5) * 500_000;
    spell(random, millionths)
}

fn random_literal(random: &mut Rng) -> String {
    match random.u8(0..3) {
        0 => random_string(random),
        1 => random_number(random),
        _ => pick(random, &["true", "false", "null"]).to_owned(),
    }
}

/// In generated text, `~` stands for optional space.
fn random_test(random: &mut Rng) -> String {
    match random.u8(0..4) {
        0 => format!("~{}~{}", pick(random, &["==", "!="]), random_literal(random)),
        1 => format!("~{}~{}", pick(random, &["<", "<=", ">", ">="]), random_number(random)),
        2 => {
            let operator = pick(random, &["startsWith", "endsWith", "contains"]);
            format!(" {operator}~{}", random_string(random))
        }
        _ => {
            let list: Vec<_> = (0..random.u8(1..4)).map(|_| random_literal(random)).collect();
            format!(" {}~[~{}~]", pick(random, &["in", "not ~in"]), list.join("~,~"))
        }
    }
}

fn random_filter(random: &mut Rng, depth: u8) -> String {
    let paths = ["event.a", "event.b.0.in", "event.é[x]", "header.X-Attempt", "webhook.tenantId"];
    match random.u8(0..if depth == 0 { 3 } else { 8 }) {
        0 => format!("{}{}", pick(random, &paths), random_test(random)),
        1 => {
            [&paths[..], &["~==~", "~!=~", "~<~", "~>=~"], &paths].map(|c| pick(random, c)).concat()
        }
        2 => {
            let head = pick(random, &["event any", "event.b any", "event.b all"]);
            format!("{head}~(~{}{}~)", pick(random, &["in", "any", "event.a"]), random_test(random))
        }
        3 | 4 => format!("(~{}~)", random_filter(random, depth - 1)),
        _ => {
            let parts = [random_filter(random, depth - 1), random_filter(random, depth - 1)];
            parts.join(pick(random, &["~&&~", "~||~"]))
        }
    }
}

#[test]
fn a_printed_filter_parses_back_to_itself() {
    let event = r#"{"a":1,"b":[{"in":"a"},{"in":0.5,"any":true}],"é[x]":null}"#;
    for seed in 0..2_000 {
        let random = &mut Rng::with_seed(seed);
        let text: String = random_filter(random, 5)
            .split('~')
            .flat_map(|piece| [piece, pick(random, &["", "", " ", "\n\t"])])
            .collect();
        let filter = Filter::parse(&text).unwrap_or_else(|e| panic!("seed {seed}: {text}: {e}"));
        let reparsed = Filter::parse(&filter.to_string()).unwrap();
        assert_eq!(reparsed, filter, "seed {seed}: {text}");
        assert_eq!(reparsed.to_string(), filter.to_string(), "seed {seed}: {text}");
        with_view(event, |view| assert_eq!(reparsed.check(view), filter.check(view)));
    }
}
