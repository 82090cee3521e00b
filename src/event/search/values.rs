//! The values that a delivery has, for when it is not known which is wanted.

use super::walk::{self, Role};
use crate::event::view::EventView;

impl EventView<'_> {
    /// The first `count` values of up to `bytes` in the headers, the query and the event, each as
    /// its path and the text that `match` compares.
    pub fn first_values(&self, count: usize, bytes: usize) -> Vec<(String, String)> {
        let headers = self.headers().iter().filter(|(_, text)| text.len() <= bytes).take(count);
        let mut values: Vec<_> =
            headers.map(|(name, text)| (format!("header.{name}"), text.clone())).collect();
        for (root, json) in [("query", self.query()), ("event", Some(self.event()))] {
            let Some(json) = json else { continue };
            walk::texts(root, json, &mut |text| {
                if text.role == Role::Value
                    && values.len() < count
                    && let Some(plain) = text.plain.filter(|plain| plain.len() <= bytes)
                {
                    values.push(((text.at)(), plain.to_owned()));
                }
            });
        }
        values
    }
}
