//! The values that a delivery has, for when it is not known which is wanted.

use super::walk::{self, Role};
use crate::event::view::EventView;

impl EventView<'_> {
    /// The first `count` values of up to `bytes` in the headers and the event, each as its path and
    /// the text that `match` compares.
    pub fn first_values(&self, count: usize, bytes: usize) -> Vec<(String, String)> {
        let headers = self.headers().iter().filter(|(_, text)| text.len() <= bytes).take(count);
        let mut values: Vec<_> =
            headers.map(|(name, text)| (format!("header.{name}"), text.clone())).collect();
        walk::each(self.event(), |scalar, role, way| {
            if role == Role::Value
                && values.len() < count
                && let Some(text) = scalar.scalar().filter(|text| text.len() <= bytes)
            {
                values.push((walk::path("event", way), text.into_owned()));
            }
        });
        values
    }
}
