//! What a waiter is looked up by.

use data_encoding::BASE64_NOPAD;

/// 144 bits: no sender can find two events with one key.
const HASH_BYTES: usize = 18;

/// A hash of a shape and of values for its paths. The paths are hashed in, since a shape's id
/// passes to another while overdue waiters may still carry it.
pub struct MatchKey {
    shape: i64,
    hash: [u8; HASH_BYTES],
}

impl MatchKey {
    pub(super) fn new(shape: i64, hash: &[u8; 32]) -> Self {
        Self { shape, hash: hash.first_chunk().copied().unwrap_or_default() }
    }

    /// As it is stored. It starts with the shape's id, so that its waiters are one range of the index.
    pub fn text(&self) -> String {
        let mut text = String::with_capacity(2 * HASH_BYTES);
        text.extend([itoa::Buffer::new().format(self.shape), ":"]);
        BASE64_NOPAD.encode_append(&self.hash, &mut text);
        text
    }

    /// `None` for text that no delivery could have as its key.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (shape, encoded) = text.split_once(':')?;
        let mut hash = [0; HASH_BYTES];
        (encoded.len() == BASE64_NOPAD.encode_len(HASH_BYTES)).then_some(())?;
        BASE64_NOPAD.decode_mut(encoded.as_bytes(), &mut hash).ok()?;
        Some(Self { shape: shape.parse().ok()?, hash })
    }

    /// Bits that are as good as random.
    pub(super) fn bits(&self) -> u64 {
        u64::from_le_bytes(self.hash.first_chunk().copied().unwrap_or_default())
    }
}
