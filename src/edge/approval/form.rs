//! Reading a posted form, and telling whether the visitor meant to post it.

use crate::base::error::Result;
use crate::base::http::Headers;
use crate::edge::context::RequestContext;
use crate::edge::runtime::EdgeRuntime;
use crate::model::messages::endpoint::Answer;
use crate::source::form;

/// A body that is not a form has no choice in it.
pub fn answer(headers: &Headers, body: &[u8], email: Option<String>) -> Answer {
    let content_type = headers.get("content-type").map_or("", String::as_str);
    let fields = form::parse(content_type, body).ok().flatten().unwrap_or_default();
    let only = |wanted: &str| {
        let mut values = fields.iter().filter(|(name, _)| name == wanted);
        values.next().filter(|_| values.next().is_none()).map(|(_, value)| value.as_ref())
    };
    // Browsers send every line break as two characters, and count it as one.
    let comment = only("comment").map(|text| text.trim().replace("\r\n", "\n"));
    Answer {
        choice: only("choice").map(str::to_owned),
        comment: comment.filter(|text| !text.is_empty()),
        email,
    }
}

/// Whether another site may have made the browser post this. Its cookies would take it through
/// Access, and put the visitor's name to a decision that they never saw.
pub fn may_be_forged(cx: &RequestContext<'_, impl EdgeRuntime>, answer: &Answer) -> Result<bool> {
    let header = |name: &str| cx.request.headers.get(name).map(String::as_str);
    Ok(match (header("sec-fetch-site"), header("origin")) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        // No browser, and so nobody's cookies but the sender's own.
        (None, None) => false,
        // An old browser. Our own page sends no referrer, so its posts look like this too.
        (None, Some("null")) => answer.email.is_some(),
        (None, Some(origin)) => origin != cx.origin()?,
    })
}
