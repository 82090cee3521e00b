//! Redelivering or cancelling callbacks by a filter, one slice in each message.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::listing::CallbackFilter;
use crate::base::error::{Error, Result};

/// The callbacks to change, of which one slice is.
#[derive(Serialize, Deserialize)]
pub struct CallbackSelection {
    /// What they have in common.
    #[serde(flatten)]
    pub filter: CallbackFilter,
    /// The rows that earlier slices have left. `None` from a 0.1.0 edge, which asks only once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seqs: Option<Range<i64>>,
}

/// What came of a [`CallbackSelection`], or of a slice of other work that counts in a `T`.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum Changed<T = usize> {
    /// This many, and none is left. A 0.1.0 object always answers so.
    All(T),
    /// A slice of them.
    Some {
        /// How many.
        count: T,
        /// The `seqs` to ask with next.
        left: Range<i64>,
    },
}

impl CallbackSelection {
    /// Its rows, up to the newest callback. Later ones are left alone, so that the work has an end.
    pub fn seqs_through(&self, last_callback: i64) -> Range<i64> {
        let all = 0..last_callback + 1;
        self.seqs
            .as_ref()
            .map_or(all.clone(), |it| it.start.clamp(0, all.end)..it.end.clamp(0, all.end))
    }

    /// The answer to it. An edge that would take a slice for the whole gets an error.
    pub fn answer(&self, count: usize, left: Option<Range<i64>>) -> Result<Changed> {
        match left {
            None => Ok(Changed::All(count)),
            Some(left) if self.seqs.is_some() => Ok(Changed::Some { count, left }),
            Some(_) => {
                Err(Error::unavailable("A deploy is under way, and there are too many callbacks"))
            }
        }
    }
}
