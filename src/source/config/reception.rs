//! The options that every source takes, preset or custom: what it makes of a GET and of a query.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::checks::{fault, read};
use crate::source::verify::Source;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reception {
    accept_get: Option<bool>,
    ignore_query: Option<bool>,
}

impl Reception {
    /// Takes its options out of a config's `fields`.
    pub fn take_from(fields: &mut Map<String, Value>) -> Result<Self, String> {
        let names = ["acceptGet", "ignoreQuery"];
        read(names.into_iter().filter_map(|name| fields.remove_entry(name)).collect())
    }

    pub fn apply(self, mut source: Source) -> Result<Source, String> {
        source.accepts_get = self.accept_get.unwrap_or(source.accepts_get);
        source.ignores_query = self.ignore_query.unwrap_or(source.ignores_query);
        if source.accepts_get && source.is_approval() {
            return Err(fault("acceptGet", "opening an approval's link never answers it"));
        }
        if source.accepts_get && source.ignores_query {
            let why = "cannot go with acceptGet, since the event of a GET is its query";
            return Err(fault("ignoreQuery", why));
        }
        Ok(source)
    }
}
