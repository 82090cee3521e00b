//! Which URLs hookwait is willing to call.

use url::{Host, Url};

use crate::base::limits::TARGET_FIELD_BYTES;

/// Names that only ever resolve inside a private network.
const PRIVATE_SUFFIXES: &[&str] =
    &[".localhost", ".local", ".localdomain", ".internal", ".lan", ".home", ".corp", ".arpa"];

/// Parses a URL, and refuses one that could lead into a private network. The error never quotes it.
pub fn public_url(text: &str, allow_loopback: bool) -> Result<Url, String> {
    if text.len() > TARGET_FIELD_BYTES {
        return Err(format!("must have at most {TARGET_FIELD_BYTES} bytes"));
    }
    let mut url = Url::parse(text).map_err(|problem| format!("is not a URL ({problem})"))?;
    url.set_fragment(None);
    let (is_loopback, is_public) = match url.host() {
        Some(Host::Domain(name)) => {
            let name = name.trim_end_matches('.');
            let is_private = PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix));
            (name == "localhost", name.contains('.') && !is_private)
        }
        Some(Host::Ipv4(address)) => (address.is_loopback(), false),
        Some(Host::Ipv6(address)) => (address.is_loopback(), false),
        None => (false, false),
    };
    let problem = match url.scheme() {
        _ if !url.username().is_empty() || url.password().is_some() => "must have no user info",
        "http" | "https" if is_loopback && allow_loopback => return Ok(url),
        "https" if is_public => return Ok(url),
        _ if is_loopback => "is on loopback, which needs ALLOW_LOOPBACK_CALLBACKS (local use only)",
        "https" => "must have a public host name, not an IP address or a private name",
        _ => "must start with https://",
    };
    Err(problem.into())
}
