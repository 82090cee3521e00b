//! How messages cross between the edge and the objects.
//!
//! A message is `payloads | JSON header | header length (4)`. The header names its payloads by
//! range, so an event crosses as the bytes that it is. A reply is JSON and then one byte that says
//! whether it is an answer or an [`Error`].

use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::base::error::{Error, Result};
use crate::base::runtime::Bytes;

const LENGTH_BYTES: usize = 4;
/// A large message grows by this much. Doubling it would leave WASM's memory that large for good.
const GROWTH_BYTES: usize = crate::base::limits::MIB;
const ANSWER: u8 = b'+';
const ERROR: u8 = b'-';

/// JSON that is kept and sent on as it was written.
pub type RawJson = Box<RawValue>;

/// Builds a message: its payloads first, and then the header that names them.
#[derive(Default)]
pub struct MessageWriter(Vec<u8>);

impl MessageWriter {
    /// Adds a payload, and returns the range by which the header can name it.
    pub fn push(&mut self, payload: Vec<u8>) -> Range<usize> {
        let start = self.0.len();
        if start == 0 {
            // The usual message has one payload, which is then never copied.
            self.0 = payload;
        } else {
            if self.0.spare_capacity_mut().len() < payload.len() {
                self.0.reserve_exact(payload.len() + start.min(GROWTH_BYTES));
            }
            self.0.extend(payload);
        }
        start..self.0.len()
    }

    /// The payloads' bytes so far.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Adds the header, and returns the message.
    pub fn finish(mut self, header: &impl Serialize) -> Result<Vec<u8>> {
        let header = serde_json::to_vec(header)?;
        let length = u32::try_from(header.len()).map_err(|_| malformed())?;
        self.0.reserve_exact(header.len() + LENGTH_BYTES);
        self.0.extend(header);
        self.0.extend(length.to_le_bytes());
        Ok(self.0)
    }
}

/// Reads a message's header, and copies none of its payloads.
pub fn header<T: DeserializeOwned>(message: &impl Bytes) -> Result<T> {
    let end = message.size().checked_sub(LENGTH_BYTES).ok_or_else(malformed)?;
    let length = message.read(end..message.size()).try_into().map_err(|_| malformed())?;
    let start = end.checked_sub(u32::from_le_bytes(length) as usize).ok_or_else(malformed)?;
    parse(&message.read(start..end))
}

/// Reads JSON that another object wrote. The parser's own message can quote it, so it is left out.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json)
        .map_err(|problem| if problem.is_data() { other_release() } else { malformed() })
}

/// An object's answer, which is JSON already, or its error, as a reply.
pub fn encode_reply(reply: Result<Vec<u8>>) -> Vec<u8> {
    let (mut json, tag) = match reply {
        Ok(json) => (json, ANSWER),
        Err(error) => (serde_json::to_vec(&error).unwrap_or_default(), ERROR),
    };
    json.reserve_exact(1);
    json.push(tag);
    json
}

/// The answer's JSON, or the error that the object sent.
pub fn decode_reply(mut reply: Vec<u8>) -> Result<Vec<u8>> {
    match reply.pop() {
        Some(ANSWER) => Ok(reply),
        Some(ERROR) => Err(parse(&reply)?),
        _ => Err(malformed()),
    }
}

/// The error for a message that this release cannot act on, and that the next one will.
pub fn other_release() -> Error {
    Error::unavailable("An internal message came from another release, as during a deploy")
}

fn malformed() -> Error {
    Error::unavailable("An internal message was cut short")
}
