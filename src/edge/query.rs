//! Query strings. `filter[status]=a,b`, `status=a,b` and `status=a&status=b` all say the same.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};

pub struct Query(BTreeMap<&'static str, Vec<String>>);

/// How the docs write a parameter.
pub fn label(name: &str) -> String {
    match name {
        "wait" | "targetId" => name.to_owned(),
        "size" | "after" | "before" => format!("page[{name}]"),
        _ => format!("filter[{name}]"),
    }
}

impl Query {
    /// A misspelt filter is refused, since ignoring it would widen a list or a redelivery.
    pub fn parse(text: &str, known: &[&'static str]) -> Result<Self> {
        let mut query = Self(BTreeMap::new());
        for (written, value) in form_urlencoded::parse(text.as_bytes()) {
            let Some(name) = known.iter().find(|name| written == **name || written == label(name))
            else {
                let known: Vec<_> = known.iter().map(|name| label(name)).collect();
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                return Err(Error::invalid(
                    &written,
                    format!("unknown query parameter. This route takes {known}"),
                ));
            };
            query.extend(name, [value.into_owned()]);
        }
        Ok(query)
    }

    pub fn extend(&mut self, name: &'static str, values: impl IntoIterator<Item = String>) {
        self.0.entry(name).or_default().extend(values.into_iter().filter(|it| !it.is_empty()));
    }

    /// A list reads a blank filter as none. An action may not: it is often an unset variable.
    pub fn refuse_blanks(&self) -> Result<()> {
        let blank = self.0.iter().find(|(_, values)| values.is_empty());
        blank.map_or(Ok(()), |(name, _)| {
            Err(Error::invalid(name, "is empty. To take all, leave it out"))
        })
    }

    /// The values as they were given, commas and all.
    pub fn whole(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn one(&self, name: &str) -> Result<Option<&str>> {
        match self.whole(name) {
            [] => Ok(None),
            [value] => Ok(Some(value)),
            _ => Err(Error::invalid(&label(name), "may be given only once")),
        }
    }

    pub fn parsed<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let invalid = || Error::invalid(&label(name), format!("must be {expected}"));
        self.one(name)?.map(|text| parse(text).ok_or_else(invalid)).transpose()
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        self.whole(name)
            .iter()
            .flat_map(|value| value.split(','))
            .map(|it| it.trim().to_owned())
            .collect()
    }

    pub fn statuses(&self, known: &[&str]) -> Result<Vec<String>> {
        let statuses: Vec<_> =
            self.list("status").iter().map(|it| it.to_ascii_lowercase()).collect();
        if statuses.iter().all(|status| known.contains(&status.as_str())) {
            return Ok(statuses);
        }
        Err(Error::invalid(&label("status"), format!("must be among {}", known.join(", "))))
    }
}
