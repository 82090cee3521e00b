//! Finds where things end in JSON that is already known to be valid.
//!
//! Nothing here validates. On other text the answers mean nothing, but every loop ends and no
//! offset is used unchecked.

use memchr::memchr2;
use wide::u8x16;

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
    find_depth(text.as_bytes(), |depth| depth > limit).is_some()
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
    find_depth(bytes, |depth| depth == 0).unwrap_or(bytes.len())
}

/// The offset just after the first bracket that brings the nesting to a wanted depth.
///
/// Passing over a large value is most of what a large event costs, so this looks at a block of
/// bytes at once. In each mask, bit `n` stands for the block's byte `n`.
fn find_depth(bytes: &[u8], wanted: impl Fn(usize) -> bool) -> Option<usize> {
    const BLOCK: u32 = 16;
    let (mut at, mut depth, mut was_in_string) = (0, 0_usize, false);
    while let Some(rest) = bytes.get(at..).filter(|rest| !rest.is_empty()) {
        let padded = || std::array::from_fn(|n| rest.get(n).copied().unwrap_or(0));
        let block = u8x16::from_array(rest.first_chunk().copied().unwrap_or_else(padded));
        let mask = |byte| block.simd_eq(u8x16::splat(byte)).to_bitmask();
        // A backslash ends the block, and the next one starts after the byte that it escapes.
        let length = mask(b'\\').trailing_zeros().min(BLOCK);
        let counted = (1 << length) - 1;
        // A byte is in a string if an odd number of quotes come up to it.
        let mut in_string = (mask(b'"') & counted) ^ u32::from(was_in_string);
        in_string ^= in_string << 1;
        in_string ^= in_string << 2;
        in_string ^= in_string << 4;
        in_string ^= in_string << 8;

        let opening = mask(b'[') | mask(b'{');
        let mut brackets = (opening | mask(b']') | mask(b'}')) & counted & !in_string;
        while brackets != 0 {
            let n = brackets.trailing_zeros();
            depth = if opening >> n & 1 == 1 { depth + 1 } else { depth.saturating_sub(1) };
            if wanted(depth) {
                return Some(at + n as usize + 1);
            }
            brackets &= brackets - 1;
        }
        was_in_string = in_string >> (BLOCK - 1) & 1 == 1;
        at += if length < BLOCK { length + 2 } else { BLOCK } as usize;
    }
    None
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
