//! What a check comes to, and how others' text goes into its words.

use crate::event::shorten;

pub enum Finding {
    Trouble {
        /// What is wrong and what to do. It follows the endpoint's name in a sentence.
        text: String,
        /// When it last did harm. An alert that is firing is repeated only for harm done since.
        harmed_at: Option<i64>,
    },
    Fine,
    /// It is too soon to say that the trouble has begun, or has ended.
    Unsure,
}

/// Text that a user or a sender chose, as Slack shows it unchanged: it can mention nobody, hide no
/// link, and format nothing after it.
pub fn quoted(text: &str) -> String {
    let plain = shorten(text).replace(|c: char| c == '`' || c.is_control(), "\u{fffd}");
    format!("`{}`", plain.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}

/// A count with its noun, as `1 callback` or `2 callbacks`.
pub fn counted(count: i64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
