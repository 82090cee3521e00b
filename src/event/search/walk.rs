//! Going through every name and scalar in JSON, and in the JSON or XML that its strings hold.

use std::fmt::Write;

use crate::event::json::Json;
use crate::event::layer::{Content, Layer};
use crate::event::scan;
use crate::event::value::shorten;
use crate::event::view::EventView;
use crate::event::xml::Siblings;

/// About how many comparisons take as long as folding and searching a short text.
const TEXT_STEPS: usize = 8;

/// Where the walk is in one of the containers around it.
enum Step<'a> {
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
    texts_under(&|| root.to_owned(), json, 0, visit);
}

/// `depth` is how many strings the JSON is inside.
fn texts_under(root: &dyn Fn() -> String, json: Json, depth: usize, visit: &mut impl FnMut(Text)) {
    each(json, |scalar, role, way| {
        let at = &|| path(&root(), way);
        if let Some(string) = scalar.as_str() {
            string_at(at, &string, role, depth, visit);
        } else if !scalar.is_null() {
            visit(Text { written: scalar.text(), plain: scalar.scalar().as_deref(), role, at });
        }
    });
}

/// What the string holds comes first, since its paths say more.
fn string_at(
    at: &dyn Fn() -> String,
    string: &str,
    role: Role,
    depth: usize,
    visit: &mut impl FnMut(Text),
) {
    if let Some(Layer { content, depth }) = Layer::parse(string.into(), depth) {
        match content {
            Content::Json(json) => texts_under(at, Json::trusted(&json), depth, visit),
            Content::Xml(document) => element_at(at, &document.top(), depth, visit),
        }
    }
    visit(Text { written: string, plain: Some(string), role, at });
}

fn element_at(
    at: &dyn Fn() -> String,
    element: &Siblings,
    depth: usize,
    visit: &mut impl FnMut(Text),
) {
    if let Some(text) = element.text() {
        string_at(at, text, Role::Value, depth, visit);
    }
    for namesakes in element.children() {
        for (position, child) in namesakes.each().enumerate() {
            let at = &|| match (shorten(child.name()), namesakes.range.len()) {
                (name, 1) => format!("{}.{name}", at()),
                (name, _) => format!("{}.{name}.{position}", at()),
            };
            element_at(at, &child, depth, visit);
        }
    }
}

/// Calls `visit` with each text in the event, the query and the headers, and counts that among the
/// view's steps.
pub fn delivery(view: &EventView, visit: &mut impl FnMut(Text)) {
    let mut count = view.headers().len();
    for (root, json) in [("event", Some(view.event())), ("query", view.query())] {
        let Some(json) = json else { continue };
        view.count_scan(json.text().len());
        texts(root, json, &mut |text| {
            count += 1;
            visit(text);
        });
    }
    for (name, value) in view.headers() {
        let at = &|| format!("header.{name}");
        visit(Text { written: value, plain: Some(value), role: Role::Value, at });
    }
    view.count_steps(count.saturating_mul(TEXT_STEPS));
}

/// Calls `visit` with each name and scalar, and the way to it.
fn each<'a>(json: Json<'a>, mut visit: impl FnMut(Json<'a>, Role, &[Step<'a>])) {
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
fn path(root: &str, way: &[Step]) -> String {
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
