//! A custom source's `challenges`: handshakes that want a part of their request back.

use serde::Deserialize;

use super::checks::{answer_header, fault, not_blank};
use super::template::ValueSource;
use crate::base::http::Response;
use crate::source::verify::{Handshake, Reply, Source, UnsignedHandshake};

const METHODS: [&str; 4] = ["GET", "HEAD", "OPTIONS", "POST"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Challenge {
    method: Option<String>,
    #[serde(default)]
    verified: bool,
    when: ValueSource,
    equals: Option<String>,
    echo: Option<ValueSource>,
    in_json: Option<String>,
    in_header: Option<String>,
}

impl Challenge {
    pub fn add_to(self, source: &mut Source) -> Result<(), String> {
        let echo = self.echo.map(|it| it.field("challenges.echo")).transpose()?;
        let reply = match (echo, self.in_json, self.in_header) {
            (None, None, None) => Reply::Fixed(Response::empty(200)),
            (Some(field), None, None) => Reply::Echo(field),
            (Some(field), Some(member), None) => {
                Reply::EchoInJson(field, not_blank("challenges.inJson", &member)?)
            }
            (Some(field), None, Some(name)) => {
                let name = answer_header("challenges.inHeader", &name)?;
                Reply::EchoInHeader(field, name, Response::empty(200))
            }
            _ => return Err(fault("challenges.echo", "must go with one of inJson and inHeader")),
        };
        let handshake =
            Handshake { when: self.when.field("challenges.when")?, equals: self.equals, reply };
        let known = |name: String| METHODS.into_iter().find(|it| it.eq_ignore_ascii_case(&name));
        match (self.method.map(known), self.verified) {
            (None, true) => source.handshakes.push(handshake),
            (Some(Some(method)), false) => {
                source.unsigned_handshakes.push(UnsignedHandshake::Open(method, handshake));
            }
            _ => {
                let problem = "give GET, HEAD, OPTIONS or POST for a request that is not signed, \
                               or in its place `verified: true` for one that is";
                return Err(fault("challenges.method", problem));
            }
        }
        Ok(())
    }
}
