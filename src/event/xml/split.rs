//! Cutting elements out of a document, each as it was written.

use super::pieces::{self, Piece};

/// The text of every element at names joined by dots, from the root's on. `None` if the text is not
/// XML that paths can read.
pub fn elements<'a>(text: &'a str, dotted: &str) -> Option<Vec<&'a str>> {
    let wanted: Vec<_> = dotted.split('.').collect();
    // Of the open elements, the outermost `on_path` have the wanted names.
    let (mut depth, mut on_path, mut start, mut found) = (0, 0, 0, Vec::new());
    pieces::each(text, |piece| match piece {
        Piece::Open(name, at) => {
            if on_path == depth && wanted.get(depth) == Some(&name) {
                (on_path, start) = (on_path + 1, at);
            }
            depth += 1;
        }
        Piece::Close(end) => {
            if on_path == depth {
                found.extend(text.get(start..end).filter(|_| depth == wanted.len()));
                on_path -= 1;
            }
            depth -= 1;
        }
        Piece::Attribute(..) | Piece::Text(_) => {}
    })?;
    Some(found)
}
