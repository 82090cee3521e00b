//! Going through every name and scalar in JSON, in one pass however deeply it is nested.

use std::fmt::Write;

use crate::event::json::Json;
use crate::event::scan;
use crate::event::value::shorten;
use crate::event::view::EventView;

/// About how many comparisons take as long as folding and searching a short text.
const TEXT_STEPS: usize = 8;

/// Where the walk is in one of the containers around it.
pub enum Step<'a> {
    /// In the member with this name. `None`: a name comes next.
    Member(Option<Json<'a>>),
    Element(usize),
}

/// What the walk has come to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Name,
    Value,
}

/// A name, or a value that is not null.
pub struct Text<'a> {
    /// A string's content, or a number as it was written.
    pub written: &'a str,
    /// What `match` compares.
    pub plain: Option<&'a str>,
    pub role: Role,
    /// Works out its path.
    pub at: &'a dyn Fn() -> String,
}

/// Calls `visit` with each text in JSON whose path is `root`.
pub fn texts(root: &str, json: Json, visit: &mut impl FnMut(Text)) {
    texts_under(&|| root.to_owned(), json, false, visit);
}

/// A string may hold JSON, as a queue's message does. That is walked too, one level deep.
fn texts_under(
    root: &dyn Fn() -> String,
    json: Json,
    is_in_string: bool,
    visit: &mut impl FnMut(Text),
) {
    each(json, |scalar, role, way| {
        let at = &|| path(&root(), way);
        if let Some(string) = scalar.as_str() {
            let may_be_json = !is_in_string && string.trim_start().starts_with(['{', '[']);
            if may_be_json && let Ok(inner) = Json::parse(&string) {
                texts_under(at, inner, true, visit);
            }
            visit(Text { written: &string, plain: Some(&string), role, at });
        } else if !scalar.is_null() {
            visit(Text { written: scalar.text(), plain: scalar.scalar().as_deref(), role, at });
        }
    });
}

/// Calls `visit` with each text in the event and the headers, and counts that among the view's steps.
pub fn delivery(view: &EventView, visit: &mut impl FnMut(Text)) {
    let mut count = view.headers().len();
    texts("event", view.event(), &mut |text| {
        count += 1;
        visit(text);
    });
    for (name, value) in view.headers() {
        let at = &|| format!("header.{name}");
        visit(Text { written: value, plain: Some(value), role: Role::Value, at });
    }
    view.count_scan(view.event().text().len());
    view.count_steps(count.saturating_mul(TEXT_STEPS));
}

/// Calls `visit` with each name and scalar, and the way to it.
pub fn each<'a>(json: Json<'a>, mut visit: impl FnMut(Json<'a>, Role, &[Step<'a>])) {
    let (mut rest, mut way) = (json.text(), Vec::new());
    while let Some(text) = scan::from_next_item(rest) {
        rest = text.get(1..).unwrap_or_default();
        match text.as_bytes().first() {
            Some(b'{') => way.push(Step::Member(None)),
            Some(b'[') => way.push(Step::Element(0)),
            Some(b'}' | b']') => {
                way.pop();
                pass_value(&mut way);
            }
            _ => {
                let Some((scalar, after)) = scan::split_item(text) else { return };
                let scalar = Json::trusted(scalar);
                rest = after;
                if let Some(Step::Member(name @ None)) = way.last_mut() {
                    *name = Some(scalar);
                    visit(scalar, Role::Name, &way);
                } else {
                    visit(scalar, Role::Value, &way);
                    pass_value(&mut way);
                }
            }
        }
    }
}

fn pass_value(way: &mut [Step]) {
    match way.last_mut() {
        Some(Step::Member(name)) => *name = None,
        Some(Step::Element(index)) => *index += 1,
        None => {}
    }
}

/// The way as a path that starts with `root`.
pub fn path(root: &str, way: &[Step]) -> String {
    let mut path = root.to_owned();
    for step in way {
        let _infallible = match step {
            Step::Member(name) => {
                write!(path, ".{}", shorten(&name.and_then(Json::as_str).unwrap_or_default()))
            }
            Step::Element(index) => write!(path, ".{index}"),
        };
    }
    path
}
