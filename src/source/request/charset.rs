//! From a body's bytes to text.

use std::borrow::Cow;

use encoding_rs::Encoding;

use crate::base::exact_alloc;
use crate::event::xml;

/// UTF-8 is read as that whatever it is called, since senders get the name wrong. Other bytes are
/// in the encoding that a byte order mark, the content type or an XML declaration names.
pub fn decode<'a>(bytes: &'a [u8], content_type: &str) -> Cow<'a, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let label =
        || charset(content_type).map(String::from).or_else(|| xml::declared_encoding(bytes));
    let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    match marked.or_else(|| Encoding::for_label_no_replacement(label()?.as_bytes())) {
        Some(encoding) if encoding != encoding_rs::UTF_8 => encoding.decode(bytes).0,
        _ => exact_alloc::lossy(bytes),
    }
}

fn charset(content_type: &str) -> Option<&str> {
    let mut parameters = content_type.split(';').filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))?;
    Some(label.trim().trim_matches('"'))
}
