//! Text and JSON that can hold a whole event. A buffer that grows by doubling would leave WASM's
//! memory several times the event's size for good, so the size is measured first.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

struct Counter(usize);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A value's JSON, in a buffer that is allocated once.
pub fn to_vec(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter as &mut dyn Write, value)?;
    // A little over, so that a message's header can follow without a copy.
    let mut bytes = Vec::with_capacity(counter.0 + counter.0 / 64 + 1);
    serde_json::to_writer(&mut bytes as &mut dyn Write, value)?;
    Ok(bytes)
}

/// The same as text, for values whose serialisation cannot fail.
pub fn to_string(value: &impl Serialize) -> String {
    to_vec(value).ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default()
}

/// The same text as `String::from_utf8_lossy` gives.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    let pieces = || {
        bytes.utf8_chunks().flat_map(|chunk| {
            [chunk.valid(), if chunk.invalid().is_empty() { "" } else { "\u{fffd}" }]
        })
    };
    let replaced = |_| {
        let mut text = String::with_capacity(pieces().map(str::len).sum());
        text.extend(pieces());
        text.into()
    };
    str::from_utf8(bytes).map_or_else(replaced, Cow::from)
}
