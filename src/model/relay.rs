//! Relays: destinations that have no URL, and whose listeners connect to us.

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::base::limits::TARGET_FIELD_BYTES;

/// What comes before a relay's name in its destination, which also names its sender's object.
pub const PREFIX: &str = "relay:";
/// Stands in for the origin that only a listener knows.
const NO_ORIGIN: &str = "https://hookwait.invalid";

/// The destination of the targets that name this relay.
pub fn destination(relay: &str) -> String {
    format!("{PREFIX}{relay}")
}

/// The last error of a callback that waits for a listener.
pub fn nobody_listening(relay: &str) -> String {
    format!("Nobody is listening to the relay {relay:?}")
}

/// A URL that has `path` in its one spelling. However a listener joins that path to its own URL,
/// the result has the same origin and lies under the same path.
pub fn url_with(path: &str) -> Result<Url, String> {
    let is_misread = |c: char| c == '\\' || c == '#' || c.is_control();
    let url = Url::parse(&format!("{NO_ORIGIN}{path}")).ok();
    let url = url.filter(|url| path.starts_with('/') && !url.path().starts_with("//"));
    match url.filter(|_| !path.contains(is_misread)) {
        Some(url) if hides_parent(url.path()) => {
            Err("must not have `..` beside an encoded slash or a `;`".into())
        }
        Some(url) if path_of(&url).len() <= TARGET_FIELD_BYTES => Ok(url),
        Some(_) => Err(format!("must have at most {TARGET_FIELD_BYTES} bytes")),
        None => Err("must start with one `/`, and hold no `\\`, `#` or control character".into()),
    }
}

/// Some servers decode a path, or drop its `;` parameters, before they resolve its `..`.
fn hides_parent(path: &str) -> bool {
    percent_decode_str(path).decode_utf8_lossy().split(['/', '\\', ';']).any(|part| part == "..")
}

/// All of the URL that a listener is told: its path and query.
pub fn path_of(url: &Url) -> &str {
    &url[Position::BeforePath..Position::AfterQuery]
}
