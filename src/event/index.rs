//! An index of one large object or array: after one scan, a look-up reads a few hundred bytes.

use std::hash::{DefaultHasher, Hasher};

use super::json::{Items, Json, array_index};

/// Text this short is read again in less time than remembering it would take.
pub const SMALL_BYTES: usize = 512;

/// Where a container's members or elements are in its text.
pub struct Index<'a> {
    container: &'a str,
    /// Sorted. An object has one for each member. An array has one every [`SMALL_BYTES`], so that
    /// millions of tiny elements cost little memory.
    spans: Vec<Span>,
}

/// Offsets into the container. 32 bits hold any event's, at half the memory.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Span {
    /// The hash of a member's key, or an element's position.
    key: u32,
    start: u32,
    end: u32,
}

impl<'a> Index<'a> {
    pub fn new(json: Json<'a>) -> Self {
        let mut index = Self { container: json.text(), spans: Vec::new() };
        for (key, value) in json.raw_members().into_iter().flatten() {
            let hash = hash(&key.as_str().unwrap_or_default());
            index.spans.push(index.span(hash, key, value));
        }
        index.spans.sort_unstable();
        let mut covered = 0;
        for (position, element) in (0..).zip(json.elements().into_iter().flatten()) {
            let span = index.span(position, element, element);
            if position == 0 || (span.end - covered) as usize > SMALL_BYTES {
                covered = span.end;
                index.spans.push(span);
            }
        }
        index
    }

    /// The same answer as [`Json::get`].
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        if self.container.starts_with('{') {
            self.member(key)
        } else {
            self.element(array_index(key)?.try_into().ok()?)
        }
    }

    fn member(&self, key: &str) -> Option<Json<'a>> {
        let hash = hash(key);
        // Backwards, because the last of duplicate keys wins.
        self.up_to(hash).take_while(|span| span.key == hash).find_map(|span| {
            let mut member = Items(self.text(span)?);
            let is_wanted = member.next()?.as_str()? == key;
            is_wanted.then(|| Json::trusted(member.0.split_once(':').unwrap_or_default().1))
        })
    }

    fn element(&self, position: u32) -> Option<Json<'a>> {
        let nearest = self.up_to(position).next()?;
        match (position - nearest.key).checked_sub(1) {
            None => self.text(nearest).map(Json::trusted),
            Some(between) => {
                Items(self.container.get(nearest.end as usize..)?).nth(between as usize)
            }
        }
    }

    /// The spans whose key is at most `key`, last first.
    fn up_to(&self, key: u32) -> impl Iterator<Item = &Span> {
        self.spans.iter().take(self.spans.partition_point(|span| span.key <= key)).rev()
    }

    fn span(&self, key: u32, first: Json, last: Json) -> Span {
        let offset = |json: Json| json.text().as_ptr().addr() - self.container.as_ptr().addr();
        Span { key, start: offset(first) as u32, end: (offset(last) + last.text().len()) as u32 }
    }

    fn text(&self, span: &Span) -> Option<&'a str> {
        self.container.get(span.start as usize..span.end as usize)
    }
}

fn hash(key: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    hasher.write(key.as_bytes());
    hasher.finish() as u32
}
