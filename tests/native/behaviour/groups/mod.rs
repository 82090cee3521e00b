//! A group ends exactly once, as its members decide, wherever they are and whatever goes wrong.

mod faults;
mod keeping;
mod large;
mod rules;
mod support;
