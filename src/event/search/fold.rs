//! Folding: writing text so that two spellings which differ only in case, or in what JSON escapes,
//! have the same bytes.

use wide::u8x16;

/// `İ` is `i` and this in lower case, and should be found by `i`.
const DOT_ABOVE: char = '\u{307}';
/// Enough for the letters of most alphabets to have a place each.
const REMEMBERED_CHARS: usize = 256;

/// Folded text, in a buffer that is meant to be used again.
#[derive(Default)]
pub struct Folded {
    bytes: Vec<u8>,
    /// Recent characters and what each folds to, since Unicode's tables are slow to search.
    remembered: Vec<(char, char)>,
    /// How many characters were escaped or beyond ASCII, and so were folded one at a time.
    pub slow_chars: usize,
}

impl Folded {
    /// Folds text in which a backslash is only a backslash.
    pub fn text(&mut self, text: &str) -> &[u8] {
        self.fold(&[text], false)
    }

    /// Folds pieces of JSON, one after another. Each string in them comes out as its value would.
    pub fn json(&mut self, pieces: &[&str]) -> &[u8] {
        self.fold(pieces, true)
    }

    fn fold(&mut self, pieces: &[&str], has_escapes: bool) -> &[u8] {
        self.bytes.clear();
        self.bytes.reserve_exact(pieces.iter().map(|piece| piece.len()).sum());
        for piece in pieces {
            let mut rest = *piece;
            while let Some((plain, special)) = rest.split_at_checked(plain_length(rest.as_bytes()))
            {
                self.bytes.extend_from_slice(plain.as_bytes());
                let mut chars = special.chars();
                let Some(next) = chars.next() else { break };
                let is_escape = next == '\\' && has_escapes;
                self.push(if is_escape { unescape(&mut chars) } else { next });
                rest = chars.as_str();
            }
        }
        lower_ascii(&mut self.bytes);
        &self.bytes
    }

    fn push(&mut self, original: char) {
        self.slow_chars += 1;
        self.remembered.resize(REMEMBERED_CHARS, ('\0', '\0'));
        let Some(slot) = self.remembered.get_mut(original as usize % REMEMBERED_CHARS) else {
            return;
        };
        let mut write = |c: char| self.bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
        if slot.0 == original {
            return write(slot.1);
        }
        // By way of upper case, so that `ß` meets `SS`, and `ς` meets `σ`.
        let upper = original.to_lowercase().flat_map(char::to_uppercase);
        let folded = upper.flat_map(char::to_lowercase).filter(|c| *c != DOT_ABOVE);
        if let Some((0, only)) = folded.inspect(|c| write(*c)).enumerate().last() {
            *slot = (original, only);
        }
    }
}

/// How many bytes come before the first that is a backslash or beyond ASCII.
fn plain_length(bytes: &[u8]) -> usize {
    let (blocks, tail) = bytes.as_chunks();
    let mut length = 0;
    for block in blocks {
        let block = u8x16::from_array(*block);
        // The mask is of each byte's top bit, which those beyond ASCII have already.
        let special = (block | block.simd_eq(u8x16::splat(b'\\'))).to_bitmask();
        if special != 0 {
            return length + special.trailing_zeros() as usize;
        }
        length += 16;
    }
    length + tail.iter().take_while(|byte| byte.is_ascii() && **byte != b'\\').count()
}

/// `make_ascii_lowercase`, which a build for size would run a byte at a time.
fn lower_ascii(bytes: &mut [u8]) {
    let (blocks, tail) = bytes.as_chunks_mut();
    for block in blocks {
        let bytes = u8x16::from_array(*block);
        let is_upper = bytes.max(u8x16::splat(b'A')).min(u8x16::splat(b'Z')).simd_eq(bytes);
        *block = (bytes | (is_upper & u8x16::splat(b'a' - b'A'))).to_array();
    }
    tail.make_ascii_lowercase();
}

/// Takes what follows a backslash, and gives the character that it stands for.
fn unescape(chars: &mut std::str::Chars) -> char {
    match chars.next() {
        Some('b') => '\u{8}',
        Some('f') => '\u{c}',
        Some('n') => '\n',
        Some('r') => '\r',
        Some('t') => '\t',
        Some('u') => {
            let text = chars.as_str();
            let unit = |text: &str| u16::from_str_radix(text.get(..4)?, 16).ok();
            let second = text.get(4..).and_then(|it| it.strip_prefix("\\u")).and_then(unit);
            let decoded = char::decode_utf16(unit(text).into_iter().chain(second)).next();
            let decoded = decoded.and_then(Result::ok).unwrap_or(char::REPLACEMENT_CHARACTER);
            let length = if decoded.len_utf16() == 2 { r"d83d\ude00".len() } else { 4 };
            *chars = text.get(length..).unwrap_or_default().chars();
            decoded
        }
        other => other.unwrap_or('\\'),
    }
}
