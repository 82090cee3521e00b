//! What providers publish, such as their keys, and the edge's fetches of it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use hookwait::base::http::Headers;

#[derive(Default)]
pub struct Providers {
    /// By URL. Any other fetch fails.
    pub documents: RefCell<BTreeMap<String, String>>,
    pub fetches: RefCell<Vec<Fetch>>,
    pub delay_ms: Cell<i64>,
}

pub struct Fetch {
    pub url: String,
    pub headers: Headers,
    pub body: Option<String>,
}

impl Providers {
    pub fn publish(&self, url: &str, document: impl ToString) {
        self.documents.borrow_mut().insert(url.to_owned(), document.to_string());
    }

    /// The URLs that were fetched since the last call.
    pub fn take_urls(&self) -> Vec<String> {
        self.fetches.take().into_iter().map(|fetch| fetch.url).collect()
    }
}
