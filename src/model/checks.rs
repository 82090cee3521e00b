//! Checks on what people wrote that need to know about events and sources.

use serde_json::value::RawValue;

use crate::base::error::{Code, Error, Result};
use crate::base::limits::{EVENT_DEPTH, KIB};
use crate::event::filter::Filter;
use crate::event::{Json, Path};
use crate::source::Source;

/// Refuses a path to a header, or to a field of the query, that the source removes. It could never
/// be read, so the run would wait in vain.
pub fn check_paths_are_kept<'a>(
    source: &Source,
    field: &str,
    paths: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let problem = |path: &Path| {
        if path.query_keys().is_some() && source.ignores_query() {
            return Some(format!("{path} is never there, since the source has ignoreQuery"));
        }
        let is_removed = path.header_name().is_some_and(|name| source.removes_header(name))
            || path.query_keys().is_some_and(|name| source.removes_from_query(name));
        is_removed.then(|| format!("{path} holds a credential and is removed before matching"))
    };
    paths.into_iter().find_map(problem).map_or(Ok(()), |why| Err(Error::invalid(field, why)))
}

/// Parses the filter that was written in `field`.
pub fn filter(field: &str, text: &str) -> Result<Filter> {
    let invalid = |problem| Code::WebhookFilterInvalid.error(format!("{field}: {problem}"));
    let filter = Filter::parse(text).map_err(invalid)?;
    // It would never be equal, and so `!=` would always pass.
    if filter.paths().iter().any(|path| path.to_string() == "webhook.id") && text.contains("'wh_") {
        return Err(Error::invalid(field, "webhook.id is the declared id, not the `wh_` id"));
    }
    Ok(filter)
}

/// Refuses JSON that is too large or too deep to keep and send on as it was written.
pub fn check_json_size(field: &str, json: &RawValue, most_bytes: usize) -> Result<()> {
    if json.get().len() > most_bytes {
        return Err(Error::invalid(
            field,
            format!("must be at most {} KiB of JSON", most_bytes / KIB),
        ));
    }
    let too_deep = |_| Error::invalid(field, format!("must be nested at most {EVENT_DEPTH} deep"));
    Json::parse(json.get()).map(drop).map_err(too_deep)
}

/// Refuses a secret that the source could never use, which would only show as refused deliveries.
pub fn check_secret(source: &Source, secret: &str) -> Result<()> {
    if !source.needs_secret() {
        return Err(Error::invalid("secret", format!("the source {} takes none", source.name())));
    }
    let explained = |problem| Error::invalid("secret", source.slip_in(secret).unwrap_or(problem));
    source.key(secret).map(drop).map_err(explained)
}
