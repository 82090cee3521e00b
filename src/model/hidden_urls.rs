//! Hiding the URLs that take deliveries, and approvals' links, from a key that may only look.
//!
//! Whoever has one may be able to resume a run with it. They are found by their form and not by
//! their field, since a provider can repeat one in its event, and a run in its context.

use std::ops::Range;

use memchr::memmem;

use super::ids::{INGEST_PATH, Kind};

const MASK: &[u8] = b"[hidden]";
/// A slash, in either case: plain, in JSON, in JSON within JSON, in a URL's query or in that of
/// a URL within one, and in XML or HTML.
const SLASHES: &[&[u8]] =
    &[b"/", br"\/", br"\u002f", br"\\/", br"\\\/", b"%2f", b"%252f", b"&#x2f;", b"&#47;"];

/// `text` with a mask in place of the end of each such URL, or `None` if it has none. JSON stays JSON.
pub fn hidden(text: &[u8]) -> Option<Vec<u8>> {
    let last_segment = INGEST_PATH.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let mut secrets: Vec<_> = secrets_after(text, last_segment, SLASHES)
        .chain(secrets_after(text, Kind::Approval.prefix(), &[b""]))
        .collect();
    secrets.sort_by_key(|secret| secret.start);
    secrets.first()?;
    let (mut masked, mut copied) = (Vec::with_capacity(text.len()), 0);
    for secret in secrets {
        masked.extend(text.get(copied..secret.start).unwrap_or_default());
        masked.extend(MASK);
        copied = secret.end;
    }
    masked.extend(text.get(copied..).unwrap_or_default());
    Some(masked)
}

/// The ids that follow `word` and one of the `separators`. One that is cut short counts too.
fn secrets_after<'a>(
    text: &'a [u8],
    word: &'a str,
    separators: &'a [&[u8]],
) -> impl Iterator<Item = Range<usize>> + 'a {
    memmem::find_iter(text, word).filter_map(move |at| {
        let rest = text.get(at + word.len()..)?;
        let rest = separators.iter().find_map(|separator| {
            let (start, rest) = rest.split_at_checked(separator.len())?;
            start.eq_ignore_ascii_case(separator).then_some(rest)
        })?;
        let length = rest.iter().take_while(|it| matches!(it, b'a'..=b'z' | b'2'..=b'7')).count();
        let start = text.len() - rest.len();
        (length > Kind::PLAIN_CHARS).then_some(start..start + length)
    })
}
