//! Query strings. `filter[status]=a,b`, `status=a,b` and `status=a&status=b` all say the same.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};

/// A query parameter, which a route's row lists and its handler reads.
#[derive(Clone, Copy)]
pub struct Parameter {
    /// As the docs and errors write it, such as `filter[status]`.
    pub label: &'static str,
    /// What its value is.
    pub kind: ParameterKind,
    /// What it does, for the OpenAPI file.
    pub description: &'static str,
}

/// What a query parameter's value is.
#[derive(Clone, Copy)]
pub enum ParameterKind {
    /// Any text, which the description says more of.
    Text,
    /// A duration such as `1h30m`.
    Duration,
    /// A whole number from 1 to this.
    CountUpTo(usize),
}

impl Parameter {
    pub(super) const fn text(label: &'static str, description: &'static str) -> Self {
        Self { label, kind: ParameterKind::Text, description }
    }

    pub(super) const fn duration(label: &'static str, description: &'static str) -> Self {
        Self { label, kind: ParameterKind::Duration, description }
    }

    /// The short spelling: `status` for `filter[status]`.
    fn name(&self) -> &'static str {
        self.label.split_once('[').map_or(self.label, |(_, rest)| rest.trim_end_matches(']'))
    }
}

/// The values that a request gives its route's parameters.
pub struct Query(BTreeMap<&'static str, Vec<String>>);

impl Query {
    /// A misspelt filter is refused, since ignoring it would widen a list or a redelivery.
    pub fn parse(text: &str, known: &[Parameter]) -> Result<Self> {
        let mut query = Self(BTreeMap::new());
        for (written, value) in form_urlencoded::parse(text.as_bytes()) {
            let Some(parameter) =
                known.iter().find(|it| written == it.label || written == it.name())
            else {
                let known: Vec<_> = known.iter().map(|parameter| parameter.label).collect();
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                return Err(Error::invalid(
                    &written,
                    format!("unknown query parameter. This route takes {known}"),
                ));
            };
            query.extend(parameter, [value.into_owned()]);
        }
        Ok(query)
    }

    /// Adds values, as if the query string had them too.
    pub fn extend(&mut self, parameter: &Parameter, values: impl IntoIterator<Item = String>) {
        let values = values.into_iter().filter(|it| !it.is_empty());
        self.0.entry(parameter.name()).or_default().extend(values);
    }

    /// A list reads a blank filter as none. An action may not: it is often an unset variable.
    pub fn refuse_blanks(&self) -> Result<()> {
        let blank = self.0.iter().find(|(_, values)| values.is_empty());
        blank.map_or(Ok(()), |(name, _)| {
            Err(Error::invalid(name, "is empty. To take all, leave it out"))
        })
    }

    /// The values as they were given, commas and all.
    pub fn whole(&self, parameter: &Parameter) -> &[String] {
        self.0.get(parameter.name()).map_or(&[], Vec::as_slice)
    }

    /// The value of a parameter that takes only one.
    pub fn one(&self, parameter: &Parameter) -> Result<Option<&str>> {
        match self.whole(parameter) {
            [] => Ok(None),
            [value] => Ok(Some(value)),
            _ => Err(Error::invalid(parameter.label, "may be given only once")),
        }
    }

    /// The one value, parsed. `expected` says what it must be, for the error.
    pub fn parsed<T>(
        &self,
        parameter: &Parameter,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let invalid = || Error::invalid(parameter.label, format!("must be {expected}"));
        self.one(parameter)?.map(|text| parse(text).ok_or_else(invalid)).transpose()
    }

    /// Whether a parameter that takes `true` or `false` is given as true.
    pub fn flag(&self, parameter: &Parameter) -> Result<bool> {
        Ok(self.parsed(parameter, "true or false", |it| it.parse().ok())? == Some(true))
    }

    /// The values, split at their commas.
    pub fn list(&self, parameter: &Parameter) -> Vec<String> {
        let values = self.whole(parameter).iter().flat_map(|value| value.split(','));
        values.map(|it| it.trim().to_owned()).collect()
    }

    /// The statuses that [`STATUS`] names, each of which must be `known`.
    pub fn statuses(&self, known: &[&str]) -> Result<Vec<String>> {
        let statuses: Vec<_> =
            self.list(&STATUS).iter().map(|it| it.to_ascii_lowercase()).collect();
        if statuses.iter().all(|status| known.contains(&status.as_str())) {
            return Ok(statuses);
        }
        Err(Error::invalid(STATUS.label, format!("must be among {}", known.join(", "))))
    }
}

/// The filter that every list of waiters, deliveries or callbacks takes.
pub const STATUS: Parameter = Parameter::text("filter[status]", "Statuses, comma-separated.");
