//! The `approval` of a create, and its checks.

use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::input::check_length;
use crate::base::limits::{CHOICE_CHARS, CHOICES, DESCRIPTION_CHARS, TITLE_CHARS};
use crate::model::api::Approval;

/// What to ask a person. All of it is shown as plain text to whoever has the link.
#[derive(Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ApprovalRequest {
    /// The page's heading, on one line.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(min = 1, max = TITLE_CHARS)))]
    title: String,
    /// Text under the heading. Its line breaks are kept.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(max = DESCRIPTION_CHARS)))]
    description: Option<String>,
    /// The person picks one, which is the event's `choice`. Each has up to 100 characters.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(min = 1, max = CHOICES)))]
    choices: Vec<String>,
    /// Adds a box for an optional comment.
    comment: Option<bool>,
}

impl ApprovalRequest {
    /// The approval to store.
    pub fn checked(self) -> Result<Approval> {
        let Self { title, description, choices, comment } = self;
        check_line("approval.title", &title, TITLE_CHARS)?;
        let description = description.filter(|it| !it.trim().is_empty());
        description
            .iter()
            .try_for_each(|it| check_length("approval.description", it, DESCRIPTION_CHARS))?;
        if !(1..=CHOICES).contains(&choices.len()) {
            return Err(Error::invalid("approval.choices", format!("give 1 to {CHOICES}")));
        }
        for (index, choice) in choices.iter().enumerate() {
            let field = format!("approval.choices[{index}]");
            check_line(&field, choice, CHOICE_CHARS)?;
            if choices.iter().take(index).any(|earlier| earlier.trim() == choice.trim()) {
                return Err(Error::invalid(&field, "repeats an earlier choice"));
            }
        }
        Ok(Approval { title, description, choices, comment: comment.unwrap_or(false) })
    }
}

/// A browser rewrites control characters in a form's values, so such a choice could not be picked.
fn check_line(field: &str, text: &str, most: usize) -> Result<()> {
    check_length(field, text, most)?;
    if text.trim().is_empty() || text.contains(char::is_control) {
        return Err(Error::invalid(field, "must be one line of visible text"));
    }
    Ok(())
}
