//! An index of one large object or array: after one scan, a look-up reads a few hundred bytes.

use std::hash::{DefaultHasher, Hasher};

use super::json::{Items, Json, array_index};

/// Text this short is read again in less time than remembering it would take.
pub const SMALL_BYTES: usize = 512;

/// Where a container's members or elements are in its text.
pub struct Index {
    /// The most dots that any of an object's keys has.
    pub most_dots: usize,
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

impl Index {
    pub fn new(container: Json) -> Self {
        let mut index = Self { most_dots: 0, spans: Vec::new() };
        for (key, value) in container.raw_members().into_iter().flatten() {
            let name = key.as_str().unwrap_or_default();
            index.most_dots = index.most_dots.max(dots(&name));
            index.spans.push(Span::of(container, hash(&name), key, value));
        }
        index.spans.sort_unstable();
        let mut covered = 0;
        for (position, element) in (0..).zip(container.elements().into_iter().flatten()) {
            let span = Span::of(container, position, element, element);
            if position == 0 || (span.end - covered) as usize > SMALL_BYTES {
                covered = span.end;
                index.spans.push(span);
            }
        }
        index
    }

    /// The same answer as [`Json::get`], for the container that it was made from.
    pub fn get<'a>(&self, container: Json<'a>, key: &str) -> Option<Json<'a>> {
        if container.text().starts_with('{') {
            self.member(container, key)
        } else {
            self.element(container, array_index(key)?.try_into().ok()?)
        }
    }

    fn member<'a>(&self, object: Json<'a>, key: &str) -> Option<Json<'a>> {
        let hash = hash(key);
        // Backwards, because the last of duplicate keys wins.
        self.up_to(hash).take_while(|span| span.key == hash).find_map(|span| {
            let mut member = Items(span.text(object)?);
            let is_wanted = member.next()?.as_str()? == key;
            is_wanted.then(|| Json::trusted(member.0.split_once(':').unwrap_or_default().1))
        })
    }

    fn element<'a>(&self, array: Json<'a>, position: u32) -> Option<Json<'a>> {
        let nearest = self.up_to(position).next()?;
        match (position - nearest.key).checked_sub(1) {
            None => nearest.text(array).map(Json::trusted),
            Some(between) => Items(array.text().get(nearest.end as usize..)?).nth(between as usize),
        }
    }

    /// The spans whose key is at most `key`, last first.
    fn up_to(&self, key: u32) -> impl Iterator<Item = &Span> {
        self.spans.iter().take(self.spans.partition_point(|span| span.key <= key)).rev()
    }
}

impl Span {
    fn of(container: Json, key: u32, first: Json, last: Json) -> Self {
        let (start, end) = (first.range_in(container).start, last.range_in(container).end);
        Self { key, start: start as u32, end: end as u32 }
    }

    fn text<'a>(&self, container: Json<'a>) -> Option<&'a str> {
        container.text().get(self.start as usize..self.end as usize)
    }
}

/// How many dots a key has.
pub fn dots(key: &str) -> usize {
    key.bytes().filter(|byte| *byte == b'.').count()
}

fn hash(key: &str) -> u32 {
    let mut hasher = DefaultHasher::new();
    hasher.write(key.as_bytes());
    hasher.finish() as u32
}
