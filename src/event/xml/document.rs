//! A document in two flat buffers. An element's children lie side by side in the order of their
//! names, so a look-up is a binary search and a repeated element is one range.

use std::ops::Range;

use super::pieces::{self, Piece};

/// 32 bits hold any event's offsets, at half the memory.
type Span = Range<u32>;

/// XML that paths can read.
#[derive(Default)]
pub struct Document {
    /// Every name and text, one after another.
    texts: String,
    /// The last stands for the document, and its one child is the root.
    entries: Vec<Entry>,
    most_dots: usize,
}

/// An element, or an attribute, whose name starts with `@`.
struct Entry {
    name: Span,
    /// Without the space around it. `None` if there are elements inside.
    text: Option<Span>,
    children: Span,
}

/// One or more elements that have the same parent and name, in the order written.
#[derive(Clone)]
pub struct Siblings<'d> {
    document: &'d Document,
    /// Where they are among the document's entries.
    pub range: Range<usize>,
}

impl Document {
    /// `None` if the text is not [readable](pieces::is_readable).
    pub fn parse(source: &str) -> Option<Self> {
        let mut document = Self::default();
        // `unplaced` has the children so far of each open element, which knows where its own start.
        let (mut open, mut unplaced) = (Vec::new(), Vec::new());
        let mut text = None::<String>;
        pieces::each(source, |piece| match piece {
            Piece::Open(name, _) => {
                open.push((document.push_name("", name), unplaced.len()));
                text.get_or_insert_default().clear();
            }
            Piece::Attribute(name, value) => {
                let (name, text) = (document.push_name("@", name), document.push(&[value]));
                unplaced.push(Entry { name, text: Some(text), children: 0..0 });
            }
            Piece::Text(more) => text.iter_mut().for_each(|text| text.push_str(more)),
            Piece::Close(_) => {
                let (name, first_child) = open.pop().unwrap_or_default();
                let text = text.take().map(|text| document.push(&[text.trim_ascii()]));
                let children = document.place(&mut unplaced, first_child);
                unplaced.push(Entry { name, text, children });
            }
        })?;
        let children = document.place(&mut unplaced, 0);
        document.entries.push(Entry { name: 0..0, text: None, children });
        document.entries.shrink_to_fit();
        document.texts.shrink_to_fit();
        Some(document)
    }

    /// What a path starts from: the root's parent.
    pub fn top(&self) -> Siblings<'_> {
        self.at(self.entries.len().saturating_sub(1)..self.entries.len())
    }

    /// The siblings that have this [`range`](Siblings::range).
    pub fn at(&self, range: Range<usize>) -> Siblings<'_> {
        Siblings { document: self, range }
    }

    fn push(&mut self, pieces: &[&str]) -> Span {
        let start = self.texts.len() as u32;
        self.texts.extend(pieces.iter().copied());
        start..self.texts.len() as u32
    }

    fn push_name(&mut self, mark: &str, name: &str) -> Span {
        self.most_dots = self.most_dots.max(name.matches('.').count());
        self.push(&[mark, name])
    }

    fn place(&mut self, unplaced: &mut Vec<Entry>, first: usize) -> Span {
        let children = unplaced.get_mut(first..).unwrap_or_default();
        // Names were stored as they came, so their offsets keep namesakes in order.
        children.sort_unstable_by_key(|child| (self.text(&child.name), child.name.start));
        let start = self.entries.len() as u32;
        self.entries.extend(unplaced.drain(first..));
        start..self.entries.len() as u32
    }

    fn text(&self, span: &Span) -> &str {
        self.texts.get(span.start as usize..span.end as usize).unwrap_or_default()
    }
}

impl<'d> Siblings<'d> {
    pub fn name(&self) -> &'d str {
        self.first().map_or("", |first| self.document.text(&first.name))
    }

    /// No name in their document has more dots than this.
    pub fn most_dots(&self) -> usize {
        self.document.most_dots
    }

    /// The first one's text, unless it has elements inside.
    pub fn text(&self) -> Option<&'d str> {
        Some(self.document.text(self.first()?.text.as_ref()?))
    }

    /// The one at this position, alone.
    pub fn nth(&self, position: usize) -> Option<Self> {
        self.range.clone().nth(position).map(|at| self.document.at(at..at + 1))
    }

    /// Each of them, alone.
    pub fn each(&self) -> impl Iterator<Item = Self> + use<'d> {
        let document = self.document;
        self.range.clone().map(move |at| document.at(at..at + 1))
    }

    /// The first one's children of this name.
    pub fn children_named(&self, name: &str) -> Option<Self> {
        let (offset, children) = self.child_entries();
        let name_of = |child: &Entry| self.document.text(&child.name);
        let start = children.partition_point(|child| name_of(child) < name);
        let end = children.partition_point(|child| name_of(child) <= name);
        (start < end).then(|| self.document.at(offset + start..offset + end))
    }

    /// The first one's children, a name at a time.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<'d> {
        let (document, (mut next, children)) = (self.document, self.child_entries());
        let namesakes = children.chunk_by(|a, b| document.text(&a.name) == document.text(&b.name));
        namesakes.map(move |namesakes| {
            next += namesakes.len();
            document.at(next - namesakes.len()..next)
        })
    }

    fn first(&self) -> Option<&'d Entry> {
        self.document.entries.get(self.range.start)
    }

    fn child_entries(&self) -> (usize, &'d [Entry]) {
        let Range { start, end } = self.first().map_or(0..0, |first| first.children.clone());
        let entries = self.document.entries.get(start as usize..end as usize);
        (start as usize, entries.unwrap_or_default())
    }
}
