//! Finds where things end in JSON that is already known to be valid.
//!
//! Nothing here validates. On other text the answers mean nothing, but every loop ends and no
//! offset is used unchecked.

use memchr::memchr2;
use wide::u8x16;

const BLOCK: usize = 64;

/// Whether JSON allows `c` as space between values.
pub fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

/// The text from its next key, value or closing bracket on.
pub fn from_next_item(text: &str) -> Option<&str> {
    text.get(text.bytes().position(|byte| byte > b' ' && byte != b',' && byte != b':')?..)
}

/// Splits off the next key or value in a container, passing over the punctuation before it. `None`
/// at the container's end.
pub fn split_item(text: &str) -> Option<(&str, &str)> {
    let text = from_next_item(text)?;
    let bytes = text.as_bytes();
    let end = match bytes.first()? {
        b']' | b'}' => return None,
        b'"' => string_end(bytes, 0),
        b'[' | b'{' => container_end(bytes),
        _ => word_end(bytes, 0),
    };
    text.split_at_checked(end)
}

/// Whether arrays and objects are nested more than `limit` deep.
pub fn nests_deeper_than(text: &str, limit: usize) -> bool {
    // Most events do not hold that many brackets in all, and counting them is faster than scanning.
    if memchr::memchr2_iter(b'[', b'{', text.as_bytes()).nth(limit).is_none() {
        return false;
    }
    find_depth(text.as_bytes(), limit + 1).is_some()
}

/// Every number in `text`, at any depth.
pub fn numbers(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = find_unquoted(bytes, at, |byte| byte == b'-' || byte.is_ascii_digit())?;
        at = word_end(bytes, start);
        text.get(start..at)
    })
}

fn container_end(bytes: &[u8]) -> usize {
    find_depth(bytes, 0).unwrap_or(bytes.len())
}

/// The offset just after the first bracket that brings the nesting to the `wanted` depth.
///
/// Passing over a large value is most of what a large event costs, so this looks at a block of
/// bytes at once, and at single brackets only where the block has enough to get there.
fn find_depth(bytes: &[u8], wanted: usize) -> Option<usize> {
    let (blocks, rest) = bytes.as_chunks::<BLOCK>();
    let (mut depth, mut strings) = (0_usize, Strings::default());
    let mut search = |block: &[u8; BLOCK]| {
        let (opening, closing) = strings.brackets_outside(block);
        let (opened, closed) = (opening.count_ones() as usize, closing.count_ones() as usize);
        if !(depth.saturating_sub(closed)..=depth + opened).contains(&wanted) {
            depth = (depth + opened).saturating_sub(closed);
            return None;
        }
        let mut brackets = opening | closing;
        while brackets != 0 {
            let n = brackets.trailing_zeros();
            depth = if opening >> n & 1 == 1 { depth + 1 } else { depth.saturating_sub(1) };
            if depth == wanted {
                return Some(n as usize + 1);
            }
            brackets &= brackets - 1;
        }
        None
    };
    let mut padded = [0; BLOCK];
    for index in 0..=blocks.len() {
        let block = blocks.get(index).unwrap_or_else(|| {
            padded.iter_mut().zip(rest).for_each(|(place, byte)| *place = *byte);
            &padded
        });
        if let Some(end) = search(block) {
            return Some(index * BLOCK + end);
        }
    }
    None
}

/// What one block leaves to the next. In each mask, bit `n` stands for a block's byte `n`.
#[derive(Default)]
struct Strings {
    is_open: bool,
    is_escaping: bool,
}

impl Strings {
    /// The block's opening and closing brackets that are in no string.
    #[inline(always)]
    fn brackets_outside(&mut self, block: &[u8; BLOCK]) -> (u64, u64) {
        let (mut quotes, mut backslashes, mut opening, mut closing) = (0, 0, 0, 0);
        for (index, lanes) in block.as_chunks().0.iter().enumerate() {
            let lanes = u8x16::from_array(*lanes);
            let mask = |lanes: u8x16, byte| {
                u64::from(lanes.simd_eq(u8x16::splat(byte)).to_bitmask()) << (16 * index)
            };
            // A square bracket differs from a curly one by this bit alone.
            let curled = lanes | u8x16::splat(0x20);
            quotes |= mask(lanes, b'"');
            backslashes |= mask(lanes, b'\\');
            opening |= mask(curled, b'{');
            closing |= mask(curled, b'}');
        }
        let mut escaped = u64::from(std::mem::take(&mut self.is_escaping));
        backslashes &= !escaped;
        while backslashes != 0 {
            let first = 1 << backslashes.trailing_zeros();
            self.is_escaping = first << 1 == 0;
            escaped |= first << 1;
            backslashes &= !(first | first << 1);
        }
        // A byte is in a string if an odd number of quotes come up to it.
        let quotes = (quotes & !escaped) ^ u64::from(self.is_open);
        let in_string = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |sum, by| sum ^ sum << by);
        self.is_open = in_string >> (BLOCK - 1) == 1;
        (opening & !in_string, closing & !in_string)
    }
}

/// The first wanted byte from `at` on that is outside every string.
fn find_unquoted(bytes: &[u8], mut at: usize, wanted: impl Fn(u8) -> bool) -> Option<usize> {
    loop {
        match *bytes.get(at)? {
            b'"' => at = string_end(bytes, at),
            byte if wanted(byte) => return Some(at),
            _ => at += 1,
        }
    }
}

fn string_end(bytes: &[u8], opening_quote: usize) -> usize {
    let mut at = opening_quote + 1;
    while let Some(distance) = bytes.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        at += distance;
        if bytes.get(at) == Some(&b'"') {
            return at + 1;
        }
        at += 2;
    }
    bytes.len()
}

/// The end of a number, `true`, `false` or `null`.
fn word_end(bytes: &[u8], start: usize) -> usize {
    let ends_word = |byte: &u8| *byte <= b' ' || matches!(byte, b',' | b']' | b'}');
    bytes.iter().skip(start).position(ends_word).map_or(bytes.len(), |length| start + length)
}
