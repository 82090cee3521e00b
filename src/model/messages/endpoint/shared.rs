//! Several requests' messages in one call, and their replies in one reply.

use std::ops::Range;

use super::command::{Command, Message};
use crate::base::codec::{self, MessageWriter};
use crate::base::error::Result;
use crate::base::runtime::Bytes;

/// Each part's own reply. `None` if the object did nothing about it, and it is to come alone.
pub type Replies = Vec<Option<Vec<u8>>>;

/// The message that carries these, each of which is a whole message itself.
pub fn message(parts: impl Iterator<Item = Vec<u8>>) -> Result<Vec<u8>> {
    let mut writer = MessageWriter::default();
    let parts = parts.map(|part| writer.push(part)).collect();
    writer.finish(&Message::between_objects(Command::Shared(parts)))
}

/// The object's answer to such a message.
pub fn answer(replies: Replies) -> Result<Vec<u8>> {
    let mut writer = MessageWriter::default();
    let places: Vec<_> = replies.into_iter().map(|it| it.map(|reply| writer.push(reply))).collect();
    writer.finish(&places)
}

/// There are none if the object refused the call as a whole, as 0.1.0 does: it then read no part.
pub fn replies(reply: Vec<u8>) -> Result<Replies> {
    let Ok(answer) = codec::decode_reply(reply) else { return Ok(Vec::new()) };
    let places: Vec<Option<Range<usize>>> = codec::header(&answer)?;
    Ok(places.into_iter().map(|place| place.map(|range| answer.read(range))).collect())
}
