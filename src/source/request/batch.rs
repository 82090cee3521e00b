//! Bodies that hold several events. Each becomes a delivery, so that no match mixes two.

use std::borrow::Cow;

use super::edit::quote;
use super::meta;
use super::refusal::Refusal;
use crate::base::limits::BATCH_ELEMENTS;
use crate::event::{Json, xml};

/// How a sender packs several events into one body.
pub enum Batch {
    List(List),
    Meta,
}

/// An array of events, or an XML element that is repeated.
#[derive(Clone, Default)]
pub struct List {
    /// The array's dotted path. `None`: the body is the array.
    pub path: Option<String>,
    /// The one key under which each element holds its event.
    pub wrapper: Option<&'static str>,
}

impl Batch {
    /// Each event's JSON. `None` if the body is no batch, and so is one event.
    pub fn split<'a>(&self, body: Json<'a>) -> Result<Option<Vec<Cow<'a, str>>>, Refusal> {
        match self {
            Self::List(list) if body.text().starts_with('"') => list.xml_elements(body),
            Self::List(list) => {
                let texts = |elements: Vec<Json<'a>>| elements.into_iter().map(Json::text);
                Ok(list.elements(body)?.map(|elements| texts(elements).map(Cow::from).collect()))
            }
            Self::Meta => {
                let updates = meta::updates(body)?;
                Ok(Some(updates.into_iter().map(Cow::from).collect()))
            }
        }
    }
}

impl List {
    /// The events, unwrapped. `None` if there is no array at the path.
    pub fn elements<'a>(&self, body: Json<'a>) -> Result<Option<Vec<Json<'a>>>, Refusal> {
        let array = self.path.as_ref().map_or(Some(body), |path| body.at(path));
        let Some(elements) = array.and_then(Json::elements) else { return Ok(None) };
        let unwrap = |element: Json<'a>| self.wrapper.and_then(|key| element.get(key));
        let events: Vec<_> =
            elements.take(BATCH_ELEMENTS + 1).map(|it| unwrap(it).unwrap_or(it)).collect();
        if events.len() > BATCH_ELEMENTS { Err(Refusal::TooManyElements) } else { Ok(Some(events)) }
    }

    /// Each element's XML, as a JSON string. `None` if the body is not XML with one at the path.
    fn xml_elements(&self, body: Json) -> Result<Option<Vec<Cow<'static, str>>>, Refusal> {
        let Some((text, path)) = body.as_str().zip(self.path.as_ref()) else { return Ok(None) };
        match xml::elements(&text, path).unwrap_or_default() {
            elements if elements.is_empty() => Ok(None),
            elements if elements.len() > BATCH_ELEMENTS => Err(Refusal::TooManyElements),
            elements => Ok(Some(elements.into_iter().map(|it| quote(it).into()).collect())),
        }
    }
}
