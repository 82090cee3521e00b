//! What a sender adds to an ingest URL: a query, and more path.

use super::redact;
use super::source::Source;
use crate::source::request::{Refusal, Unverified, form};
use crate::source::scheme::Key;

/// What is made of the additions to one request's URL. The further path is never kept.
#[derive(Default)]
pub struct UrlExtras {
    /// The query's fields as a JSON object, without credentials. `None` if that leaves none.
    pub query: Option<String>,
    /// Equal for two requests that add the same. It may hold a credential, so it is only hashed.
    pub identity: Option<String>,
}

impl Source {
    /// Whether the query's field of this name is dropped, so that no waiter could match on it.
    pub fn removes_from_query(&self, name: &str) -> bool {
        redact::removes_from_query(&self.proofs, name)
    }

    /// Whether the whole query is dropped.
    pub fn ignores_query(&self) -> bool {
        self.ignores_query
    }

    pub(super) fn url_extras(
        &self,
        request: &Unverified,
        keys: &[Key],
    ) -> Result<UrlExtras, Refusal> {
        let query = if self.ignores_query { "" } else { request.query_text() };
        let path = request.further_path();
        if query.is_empty() && path.is_empty() {
            return Ok(UrlExtras::default());
        }
        let mut fields = form::url_encoded(query.as_bytes())?;
        // A retry may be signed afresh, or show a newer secret.
        fields.retain(|(name, value)| {
            !self.proofs.iter().any(|proof| proof.travels_in_query(name))
                && !redact::is_secret_in_query(keys, name)
                && !redact::is_secret_in_query(keys, value)
        });
        // Another's token stays in this, since it may be all that tells two events apart.
        let identity = (!fields.is_empty() || !path.is_empty())
            .then(|| format!("{path}?{}", form::to_json(&fields)));
        fields.retain(|(name, _)| !self.removes_from_query(name));
        Ok(UrlExtras { query: (!fields.is_empty()).then(|| form::to_json(&fields)), identity })
    }
}
