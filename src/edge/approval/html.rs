//! The document around an approval's page, the headers that confine it, and escaping.

use std::fmt::{self, Display, Formatter, Write};

use data_encoding::BASE64;

use crate::base::digest::sha256;
use crate::base::http::Response;
use crate::base::time::{format_date, format_date_in_words};

const STYLE: &str = include_str!("page.css");

/// Someone else's text, written so that it stays text in an element or a quoted attribute.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            other => f.write_char(other),
        })
    }
}

/// A `<time>` element.
pub fn time(epoch_ms: i64) -> String {
    format!(
        r#"<time datetime="{}">{}</time>"#,
        format_date(epoch_ms),
        format_date_in_words(epoch_ms)
    )
}

/// A whole page: a heading, and then `content`, which is HTML.
///
/// It may run no script, since the dashboard keeps its key in this origin's session storage.
pub fn document(status: u16, title: &str, content: &str) -> Response {
    // A browser hashes the style as it parsed it, which is without a checkout's carriage returns.
    let (title, style) = (Text(title), STYLE.replace('\r', ""));
    let html = format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<main>
<h1 dir="auto">{title}</h1>
{content}
</main>
</body>
</html>
"#
    );
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{}'; img-src data:; form-action 'self'; \
         base-uri 'none'; frame-ancestors 'none'",
        BASE64.encode(&sha256(&[style.as_bytes()]))
    );
    private(Response::with_body(status, "text/html; charset=utf-8", html))
        .header("content-security-policy", policy)
        .header("x-frame-options", "DENY")
        .header("x-content-type-options", "nosniff")
}

/// Sends the browser on from a POST to a GET.
pub fn see_other(location: String) -> Response {
    private(Response::empty(303)).header("location", location)
}

/// The link is a credential, so it goes into no referrer, cache or search index.
fn private(response: Response) -> Response {
    response
        .header("referrer-policy", "no-referrer")
        .header("cache-control", "no-store")
        .header("x-robots-tag", "noindex, nofollow")
}
