//! A target: the place to call when a waiter settles or a subscriber takes a delivery.
//!
//! The API takes a [`TargetRequest`] and vets it into a [`Target`], which is what objects send to
//! each other and, with its URL or task token sealed, store. Both are the same flat object in JSON.

mod request;
mod vetted;

pub use self::request::TargetRequest;
pub use self::vetted::{Run, SealedUrl, Target, TaskToken};
