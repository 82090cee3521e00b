//! Going through every name and scalar in JSON, in one pass however deeply it is nested.

use std::fmt::Write;

use crate::event::json::Json;
use crate::event::scan;
use crate::event::value::shorten;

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
