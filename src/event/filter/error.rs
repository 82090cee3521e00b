//! What is wrong with a filter that does not parse.

use std::fmt;

/// Why text is not a filter, and where it goes wrong.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FilterError {
    /// Where the fault is, in characters from the start of the filter, counting from 1.
    pub column: usize,
    /// What was expected there, or the limit that was passed.
    pub message: String,
}

impl fmt::Display for FilterError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "column {}: {}", self.column, self.message)
    }
}

impl std::error::Error for FilterError {}
