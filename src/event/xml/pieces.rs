//! Going through XML once, within the limits. With no DTD, no text can expand and nothing is fetched.

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::base::limits::{EVENT_DEPTH, XML_NODES};

/// The longest that an XML declaration is looked for.
const DECLARATION_BYTES: usize = 128;

/// What comes next in a document. Names have no prefixes, and texts no escapes.
pub enum Piece<'a> {
    /// An element's name, and the offset of its first tag.
    Open(&'a str, usize),
    /// Of the element that has just been opened.
    Attribute(&'a str, &'a str),
    /// Some of an element's text.
    Text(&'a str),
    /// The offset after the element's last tag.
    Close(usize),
}

/// Whether paths can go into this text: it is one well-formed element, within the limits.
pub fn is_readable(text: &str) -> bool {
    each(text, |_| ()).is_some()
}

/// The encoding that the first line of these bytes names, if that is an XML declaration.
pub fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let start = bytes.get(..DECLARATION_BYTES).unwrap_or(bytes).utf8_chunks().next()?;
    match Reader::from_str(start.valid()).read_event().ok()? {
        Event::Decl(declaration) => Some(declaration.encoding()?.ok()?.into_owned()),
        _ => None,
    }
}

/// Calls `visit` with each piece. `None` if the text turns out not to be [readable](is_readable).
pub fn each(text: &str, mut visit: impl FnMut(Piece)) -> Option<()> {
    let unmarked = text.trim_start_matches('\u{feff}');
    let mut reader = Reader::from_str(unmarked);
    reader.config_mut().expand_empty_elements = true;
    let offset =
        |reader: &Reader<&[u8]>| text.len() - unmarked.len() + reader.buffer_position() as usize;
    let (mut depth, mut nodes) = (0, 0);
    loop {
        let start = offset(&reader);
        match reader.read_event().ok()? {
            Event::Start(_) if depth == EVENT_DEPTH || (depth == 0 && nodes > 0) => return None,
            Event::Start(tag) => {
                depth += 1;
                nodes += open(&tag, start, XML_NODES - nodes, &mut visit)?;
            }
            Event::End(_) => {
                depth = depth.checked_sub(1)?;
                visit(Piece::Close(offset(&reader)));
            }
            Event::Comment(_) | Event::Decl(_) | Event::PI(_) => {}
            Event::Eof => return (depth == 0 && nodes > 0).then_some(()),
            Event::Text(space) if depth == 0 && space.trim_ascii().is_empty() => {}
            _ if depth == 0 => return None,
            Event::Text(text) => visit(Piece::Text(&text.xml10_content())),
            Event::CData(text) => visit(Piece::Text(&text.xml10_content())),
            Event::GeneralRef(entity) => match entity.resolve_char_ref().ok()? {
                Some(c) => visit(Piece::Text(c.encode_utf8(&mut [0; 4]))),
                None => visit(Piece::Text(resolve_xml_entity(&entity)?)),
            },
            Event::DocType(_) | Event::Empty(_) => return None,
        }
    }
}

/// Says how many nodes the tag is, with its attributes. `None` if that is more than `room`.
fn open(
    tag: &BytesStart,
    start: usize,
    room: usize,
    visit: &mut impl FnMut(Piece),
) -> Option<usize> {
    visit(Piece::Open(tag.local_name().as_ref(), start));
    let mut nodes = 1;
    for attribute in tag.attributes().take(room) {
        let attribute = attribute.ok()?;
        nodes += 1;
        if attribute.key.as_namespace_binding().is_none() {
            let value = attribute.normalized_value(XmlVersion::Explicit1_0).ok()?;
            visit(Piece::Attribute(attribute.key.local_name().as_ref(), &value));
        }
    }
    (nodes <= room).then_some(nodes)
}
