//! An index of one large object or array: after one scan, a look-up reads a few hundred bytes.

use std::hash::{DefaultHasher, Hasher};

use super::json::{Items, Json, array_index};
use super::scan;

/// Text this short is read again in less time than remembering it would take.
pub const SMALL_BYTES: usize = 512;

/// Where a container's members or elements are in its text.
#[derive(Default)]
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

/// Takes a large object that is inside the container, and its index.
type Keep<'k, 'a> = &'k mut dyn FnMut(Json<'a>, Index);

impl Index {
    /// The same scan indexes the objects that `keys` pass through, which are about to be needed.
    pub fn new<'a>(container: Json<'a>, keys: &str, keep: Keep<'_, 'a>) -> Self {
        match container.elements() {
            Some(elements) => Self::of_array(container, elements),
            None => Self::of_object(container.text(), keys, keep).unwrap_or_default().0,
        }
    }

    fn of_array<'a>(array: Json<'a>, elements: impl Iterator<Item = Json<'a>>) -> Self {
        let (mut spans, mut covered) = (Vec::new(), 0);
        for (position, element) in (0..).zip(elements) {
            let span = Span::of(array.text(), position, element, element);
            if position == 0 || (span.end - covered) as usize > SMALL_BYTES {
                covered = span.end;
                spans.push(span);
            }
        }
        Self { most_dots: 0, spans }
    }

    /// That of the object which `text` starts with, if it does, and the object's length.
    fn of_object<'a>(text: &'a str, keys: &str, keep: Keep<'_, 'a>) -> Option<(Self, usize)> {
        let (mut index, mut items) = (Self::default(), Items(text.strip_prefix('{')?));
        let onward = keys.split_once('.');
        while let Some(key) = items.next() {
            let name = key.as_str().unwrap_or_default();
            let keys = onward.filter(|(first, _)| *first == name).map(|(_, keys)| keys);
            let value = keys.and_then(|keys| Self::next_object(&mut items, keys, keep));
            index.most_dots = index.most_dots.max(dots(&name));
            index.spans.push(Span::of(text, hash(&name), key, value.or_else(|| items.next())?));
        }
        index.spans.sort_unstable();
        let rest = scan::from_next_item(items.0)?.strip_prefix('}')?;
        Some((index, text.len() - rest.len()))
    }

    /// Takes the next item if it is an object, and indexes it on the way.
    fn next_object<'a>(items: &mut Items<'a>, keys: &str, keep: Keep<'_, 'a>) -> Option<Json<'a>> {
        let text = scan::from_next_item(items.0)?;
        let (index, length) = Self::of_object(text, keys, keep)?;
        let object;
        (object, items.0) = text.split_at_checked(length)?;
        if length > SMALL_BYTES {
            keep(Json::trusted(object), index);
        }
        Some(Json::trusted(object))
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
    /// `container` may go on past its end.
    fn of(container: &str, key: u32, first: Json, last: Json) -> Self {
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
